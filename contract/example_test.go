package contract_test

import (
	"fmt"
	"time"

	"ratchet/contract"
)

func Example() {
	cfg, now := contract.NewConfig([]string{"go test ./..."}, nil), time.Now()
	draft := func(scope string) *contract.Contract {
		limits := contract.Limits{Scope: contract.Globs{scope}}
		c, err := cfg.Draft(contract.Request{Goal: "Fix the parser", Limits: limits}, now)
		if err != nil {
			panic(err)
		}
		return c
	}
	task := draft("src/**")
	fmt.Println(task.Scope.Match("src/parser/lex.go"), task.Verify)
	fmt.Printf("%q\n", draft("src/parser").Widens(task))
	fmt.Printf("%q\n", draft("docs").Widens(task))
	// Output:
	// true [go test ./...]
	// ""
	// "its scope [docs] is not inside [src/**]"
}
