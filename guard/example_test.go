package guard_test

import (
	"fmt"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
)

func Example() {
	const root = "/home/me/project"
	cfg, now := contract.NewConfig(nil, nil), time.Now()
	limits := contract.Limits{Scope: contract.Globs{"**"}, Deny: contract.Globs{"**/migrations"}}
	task, err := cfg.Draft(contract.Request{Goal: "Fix the parser", Limits: limits}, now)
	if err != nil {
		panic(err)
	}
	decide := func(command string, at time.Time) {
		call := guard.Call{Action: guard.Shell, Input: command, Dir: root}
		reading, err := guard.Read(shell.Local(), call)
		if err != nil {
			panic(err) // a hook would deny the call
		}
		d := guard.NewPolicy(root, cfg, task, at).Decide(reading)
		fmt.Println(d.Allow, d.Rule)
	}
	decide("echo x > src/parser.go", now)
	decide("echo x > src/migrations/1.sql", now)
	decide("echo x > .git/hooks/pre-commit", now)
	decide("echo x > src/parser.go", task.Expires)
	// Output:
	// true in-scope
	// false denied
	// false protected
	// false no-contract
}
