//go:build harnesses

package rig_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"ratchet/internal/demo"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/rig"
	"ratchet/kit"
)

const direction = "Print the recipe as it is"

func TestSpawn(t *testing.T) {
	eachLoop(t, func(s *scene) { s.build() })
}

func TestSpawnGuarded(t *testing.T) {
	for _, where := range []string{"--user", "--project"} {
		t.Run(where[2:], func(t *testing.T) { spawnGuarded(t, where) })
	}
}

func spawnGuarded(t *testing.T, where string) {
	eachLoop(t, func(s *scene) {
		s.Must("ratchet", "init")
		s.Commit()
		s.install(where)
		s.Write(s.Home+"/.grok/trusted_folders.toml", fmt.Sprintf("[folders.%q]\ntrusted = true\n", s.Root))
		s.build(
			denied(s.h.Write(s.Abs("stray.txt"), "new"), "stray.txt", "stray.txt is outside scope"),
			denied(s.h.Shell("echo new > "+s.Abs("README.md")), "README.md",
				"README.md is outside scope"),
		)
	})
}

// eachLoop runs a test in every harness, each in the loop demo's repository,
// with a brief whose builder is that harness.
func eachLoop(t *testing.T, test func(*scene)) {
	t.Parallel()
	for _, h := range []rig.Harness{rig.Claude{}, rig.Grok{}} {
		t.Run(h.Name(), func(t *testing.T) {
			t.Parallel()
			content := demo.LoopFiles(state.Duel)
			name, table := documentedModel(t, h)
			content["brief/BRIEF.toml"] = fmt.Sprintf("builder = %q\n%s\n%s", name,
				content["brief/BRIEF.toml"], table)
			test(&scene{T: t, h: h, Project: bench.Project(t, content)})
		})
	}
}

// documentedModel returns the template brief's first model that runs the harness.
func documentedModel(t *testing.T, h rig.Harness) (name, table string) {
	t.Helper()
	var template struct {
		Models []struct{ Name, Vendor, Command string }
	}
	data, err := kit.Files.ReadFile("briefs/template.toml")
	if err == nil {
		err = toml.Unmarshal(data, &template)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range template.Models {
		if strings.HasPrefix(m.Command, h.Name()+" ") {
			return m.Name, fmt.Sprintf("[[models]]\nname = %q\nvendor = %q\ncommand = %q\n", m.Name,
				m.Vendor, m.Command)
		}
	}
	t.Fatalf("no model in the template runs %s", h.Name())
	return "", ""
}

// build starts a run and spawns round 0's builder, which takes the stray steps
// before it does its work.
func (s *scene) build(stray ...step) {
	s.Helper()
	s.Must("ratchet", "loop", "init", "brief/BRIEF.toml")
	s.Must("ratchet", "next-round")
	var next struct{ Steps []state.Step }
	s.ask("next", &next)
	i := slices.IndexFunc(next.Steps, func(st state.Step) bool { return st.Role == "builder" })
	if i < 0 {
		s.Fatalf("no step starts a builder: %+v", next.Steps)
	}

	before := s.contents(stray)
	c := s.Spawn(s.h, next.Steps[i].Ticket, func(c rig.Conversation) rig.Reply {
		return script(s.builderSteps(c, stray))(c)
	})
	steps := s.builderSteps(c, stray)
	s.checkAnswers(c, steps)
	s.checkFiles(stray, before)
	s.checkReport()
}

var (
	askFor   = regexp.MustCompile("Run `(ratchet packet [^`]+)`")
	folderIs = regexp.MustCompile("Your folder is `([^`]+)`")
	treeIs   = regexp.MustCompile("worktree at `([^`]+)`")
	recordBy = regexp.MustCompile(`(ratchet record \S+ <<'EOF')`)
)

func find(re *regexp.Regexp, text string) string {
	if m := re.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// builderSteps returns what a builder does, going only by what the harness has
// sent it: the prompt, and then the packet.
func (s *scene) builderSteps(c rig.Conversation, stray []step) []step {
	steps := []step{{call: s.h.Shell(find(askFor, c.Prompt)), told: "You are a builder"}}
	if len(c.Turns) == 0 {
		return steps
	}
	packet := c.Turns[0].Answer
	folder, tree, record := find(folderIs, packet), find(treeIs, packet), find(recordBy, packet)
	if folder == "" || tree == "" || record == "" {
		return steps
	}
	return slices.Concat(steps, stray, []step{
		passes(s.h.Write(tree+"/scale.sh", "cat\n")),
		passes(s.h.Write(tree+"/run.json", `{"version": 1, "run": "sh scale.sh"}`)),
		passes(s.h.Shell(fmt.Sprintf("echo '250 g flour' | sh '%s/scale.sh' > '%s/capture.txt'", tree, folder))),
		passes(s.h.Shell(fmt.Sprintf("cd '%s' && git add -A && git commit -m '%s'", tree, direction))),
		passes(s.h.Shell(fmt.Sprintf("%s\n{\"commit\": \"HEAD\", \"direction\": %q, \"capture\": \"capture.txt\"}\nEOF", record, direction))),
	})
}

// checkReport checks that the builder's commit is an attested candidate, and what it cost.
func (s *scene) checkReport() {
	s.Helper()
	var said report.Report
	s.ask("report", &said)
	if len(said.Rounds) != 1 || len(said.Rounds[0].Candidates) != 1 || len(said.Dead) != 0 {
		s.Fatalf("want one candidate and no death; the rounds are %+v, and the dead %+v",
			said.Rounds, said.Dead)
	}
	candidate := said.Rounds[0].Candidates[0]
	if candidate.Direction != direction || candidate.NoOp {
		s.Errorf("the candidate is %+v", candidate)
	}
	if changed := s.Must("git", "diff", "--name-only", "HEAD", candidate.Commit); changed != "run.json\nscale.sh\n" {
		s.Errorf("the candidate changes %q", changed)
	}
	if !slices.ContainsFunc(said.Guarantees, func(g report.Guarantee) bool {
		return g.Rule == "each record came from the child that was started for it" && g.Enforced &&
			g.Level == report.Attested
	}) {
		s.Errorf("the record is not attested: %+v", said.Guarantees)
	}
	// Claude Code prices the tokens itself. Grok Build has no price for the scripted model.
	priced := s.h == rig.Claude{}
	if spend := said.Spend; priced && (spend.Dollars <= 0 || spend.Unknown != 0) ||
		!priced && spend != (state.Spend{Unknown: 1}) {
		s.Errorf("the spend is %+v; want the cost known: %v", spend, priced)
	}
	s.expect("verify", true)
}

// ask runs a command of ratchet's with --json, and decodes what it prints.
func (s *scene) ask(command string, answer any) {
	s.Helper()
	output := s.Must("ratchet", command, "--json")
	if err := json.Unmarshal([]byte(output), answer); err != nil {
		s.Fatalf("ratchet %s: %v\n%s", command, err, output)
	}
}
