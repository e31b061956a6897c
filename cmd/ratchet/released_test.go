package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/testing/fixture"

	"github.com/tidwall/gjson"
)

var release = flag.String("release", "", "rewrite "+released+" from the programs in this folder")

const released = "../../testdata/released/interface.txt"

// surveyed has the commands whose exit codes and JSON are compared, in order, by the stored
// sample that they are run in.
var surveyed = map[string][]string{
	"task": {
		"init", "status", "prompt", "log", "audit", "route fix", "explain 'rm src/x; make'",
		"explain 'touch infra/x'", "check", "done", "gate --staged", "gate --base HEAD~",
		"install --harness codex --dry-run", "uninstall --dry-run", "task amend --scope infra",
		"task start --goal g --scope src", "done", "task abandon", "next",
	},
	"duel-half": {
		"next", "report", "verify", "cost", "measure .", "note hello", "loop pause", "loop resume",
		"loop repair", "loop extend --rounds 9", "promote", "land",
	},
	"ratchet-finished":  {"report", "next-round"},
	"gauntlet-finished": {"report"},
}

// TestReleasedInterface requires every command, flag, exit code and JSON key of the last release.
// See testdata/released/README.md.
func TestReleasedInterface(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	var facts []string
	for sample, commands := range surveyed {
		s := unpackSample(t, "../../testdata/formats/7180290/"+sample+".tar.xz")
		if sample == "task" {
			facts = append(facts, commandsIn(s, "ratchet")...)
		}
		for i, command := range commands {
			out, code := s.bash("ratchet " + command + " --json 2> /dev/null")
			where := fmt.Sprintf("%s %d, %s:", sample, i+1, command)
			facts = append(facts, fmt.Sprint(where, " exits ", code))
			gjson.ForEachLine(out, func(v gjson.Result) bool {
				facts = append(facts, keysIn(where+" ", v)...)
				return true
			})
		}
	}
	slices.Sort(facts)
	if facts = slices.Compact(facts); *release != "" {
		if err := os.WriteFile(released, []byte(strings.Join(facts, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	promised, err := os.ReadFile(released)
	if err != nil || len(promised) == 0 {
		t.Fatalf("nothing is promised: %v", err)
	}
	for fact := range strings.Lines(string(promised)) {
		if _, kept := slices.BinarySearch(facts, strings.TrimSpace(fact)); !kept {
			t.Errorf("no longer so: %s", fact)
		}
	}
}

var (
	helpFlag    = regexp.MustCompile(`(?m)^ {3}(--[a-z-]+)( \S)?`)
	helpCommand = regexp.MustCompile(`(?m)^ {3,5}([a-z-]+)  `)
)

// commandsIn lists a command and its flags, and those below it, from their help.
func commandsIn(s sandbox, command string) []string {
	help, facts := s.must(command+" --help"), []string{command}
	for _, m := range helpFlag.FindAllStringSubmatch(help, -1) {
		if facts = append(facts, command+" "+m[1]); m[2] != "" {
			facts[len(facts)-1] += " VALUE"
		}
	}
	_, list, _ := strings.Cut(help, "COMMANDS:")
	for _, m := range helpCommand.FindAllStringSubmatch(list, -1) {
		facts = append(facts, commandsIn(s, command+" "+m[1])...)
	}
	return facts
}

// keysIn lists the path and the type of each value in v.
func keysIn(path string, v gjson.Result) (facts []string) {
	switch {
	case v.IsBool():
		return []string{path + " Bool"}
	case v.Type != gjson.JSON:
		return []string{path + " " + v.Type.String()}
	}
	v.ForEach(func(key, item gjson.Result) bool {
		step := "." + key.Str
		if v.IsArray() {
			step = "[]"
		}
		facts = append(facts, keysIn(path+step, item)...)
		return true
	})
	return facts
}
