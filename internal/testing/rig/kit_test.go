//go:build harnesses

package rig_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/testing/rig"
)

// asking is a harness that is left to ask for permission. Headless, nobody answers:
// Claude Code then refuses the call, and Grok Build ends the turn.
type asking struct{ rig.Harness }

func (a asking) Launch(modelURL, prompt string) rig.Launch {
	l := a.Harness.Launch(modelURL, prompt)
	l.Args = slices.DeleteFunc(l.Args, func(arg string) bool { return arg == "--always-approve" })
	if i := slices.Index(l.Args, "bypassPermissions"); i >= 0 {
		l.Args[i] = "default"
	}
	return l
}

func (s *scene) inClaude() bool { return s.h.Name() == "claude" }

// kitAlone installs the kit with a hook that says nothing, so that only the harness decides.
func (s *scene) kitAlone(flags ...string) {
	s.Helper()
	s.moveRatchet("bin")
	s.Path += ":" + s.Ratchet
	s.install(flags...)
	s.Must("sh", "-c", `echo '#!/bin/sh' > "$0"`, filepath.Join(s.Ratchet, "ratchet-hook"))
}

func (s *scene) spawnAs(role, prompt string) rig.Call {
	call := s.h.Spawn(prompt, rig.SameTree)
	call.Args["subagent_type"] = "ratchet-" + role
	return call
}

// unasked plays calls in a harness that asks, and returns the answers to those that it got past.
func (s *scene) unasked(calls ...rig.Call) (answers []string) {
	s.Helper()
	for _, turn := range s.Project.Run(rig.Session{Harness: asking{s.h}, Script: rig.Calls(calls...)})[rig.Lead].Turns {
		if strings.Contains(strings.ToLower(turn.Answer), "approv") ||
			strings.Contains(turn.Answer, "can't be checked") ||
			strings.Contains(turn.Answer, "requested permissions") {
			break
		}
		answers = append(answers, turn.Answer)
	}
	return answers
}

func TestKitSkill(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.Path += ":" + s.Ratchet
		s.install()
		offered := regexp.MustCompile(`(?s)- ratchet-loop: Starts(?:.*?Absolute path: (\S+))?`)
		c := s.Project.Run(rig.Session{Harness: asking{s.h},
			Script: func(c rig.Conversation) rig.Reply {
				if s.inClaude() {
					return rig.Calls(rig.Call{Tool: "Skill",
						Args: rig.Args{"skill": "ratchet-loop"}})(c)
				}
				return rig.Calls(rig.Call{Tool: "read_file",
					Args: rig.Args{"target_file": find(offered, c.Prompt)}})(c)
			}})[rig.Lead]
		if !offered.MatchString(c.Prompt) || len(c.Turns) != 1 ||
			!strings.Contains(c.Turns[0].Answer, fmt.Sprintf("harness = %q", s.h.Name())) {
			s.Error("the skill was not offered, or did not load")
		}
	})
}

// typing is a harness whose prompt starts with a slash command.
type typing struct {
	rig.Harness
	command string
}

func (h typing) Launch(modelURL, prompt string) rig.Launch {
	return h.Harness.Launch(modelURL, h.command+" "+prompt)
}

func TestKitSlashCommand(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.install()
		c := s.Project.Run(rig.Session{Harness: typing{s.h, "/ratchet-loop"},
			Script: rig.Calls()})[rig.Lead]
		if !strings.Contains(c.Prompt, "## Draft the brief") {
			s.Error("the model was not sent the skill")
		}
	})
}

func TestKitRoles(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.kitAlone()
		reads, writes := []string{"Bash", "Read"}, []string{"Edit", "Write"}
		if !s.inClaude() { // whose subagents always keep the tools that reach MCP servers
			reads, writes = []string{"run_terminal_command", "read_file", "search_tool",
				"use_tool"}, []string{"search_replace", "write"}
		}
		both := slices.Concat(reads, writes)
		want := map[string][]string{
			"builder":  both,
			"preparer": both,
			"critic":   reads,
			"judge":    reads,
		}
		var calls []rig.Call
		agents := map[string]rig.Script{}
		for role := range want {
			calls, agents["Be the "+role] = append(calls, s.spawnAs(role, "Be the "+role)),
				rig.Calls()
		}
		heard := s.Project.Run(rig.Session{
			Harness: asking{s.h}, Script: rig.Calls(calls...), Agents: agents,
		})
		for role, tools := range want {
			if got := heard["Be the "+role].Tools; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(tools))) {
				s.Errorf("a %s has the tools %v, want %v", role, got, tools)
			}
		}
	})
}

const (
	noRun      = "there is no run here" // so ratchet itself was reached
	hardRecord = "{\"gap\": {\"text\": \"it\\u0027s $(x), `y` > z; \\\"q\\\" # {a,b}\\n\", \"criteria\": [\"c\"]},\n \"seen\": []}"
)

func asHeredoc(ticket, body string) string {
	return "ratchet record " + ticket + " <<'EOF'\n" + body + "\nEOF"
}

// record returns the form of `ratchet record` that the harness's children are told to use.
func (s *scene) record(ticket, body string) string {
	if !s.inClaude() {
		return asHeredoc(ticket, body)
	}
	form := find(regexp.MustCompile(`ratchet record TICKET (.*')\{`),
		s.read(".claude/agents/ratchet-judge.md")+
			s.read(filepath.Join(s.Home, ".claude/agents/ratchet-judge.md")))
	return "ratchet record " + ticket + " " + form + body + "'"
}

func TestKitRules(t *testing.T) {
	for _, where := range []string{"project", "shared", "user"} {
		t.Run(where, func(t *testing.T) {
			eachHarness(t, func(s *scene) {
				s.kitAlone("--" + where)
				if where == "shared" { // Claude Code takes a team's rules only in a trusted folder
					s.Write(filepath.Join(s.Home, ".claude.json"),
						fmt.Sprintf(`{"projects":{%q:{"hasTrustDialogAccepted":true}}}`, s.Root))
				}
				const brief, work = ".ratchet/brief/BRIEF.toml", ".ratchet/tickets/T/tree/a.txt"
				lead := []step{
					{call: s.h.Shell("ratchet next"), told: noRun},
					{call: s.h.Shell("ratchet loop resume"), told: noRun},
					lands(s.h.Write(s.Abs(brief), "new"), brief),
					passes(s.spawnAs("builder", helper)),
				}
				child := []step{
					{call: s.h.Shell("ratchet packet T"), told: noRun},
					lands(s.h.Write(s.Abs(work), "new"), work),
					{call: s.h.Shell(s.record("T", hardRecord)), told: noRun},
				}
				all := slices.Concat(lead, child)
				before := s.contents(all)
				heard := s.Project.Run(rig.Session{
					Harness: asking{s.h}, Script: script(lead),
					Agents: map[string]rig.Script{helper: script(child)},
				})
				s.checkAnswers(heard[rig.Lead], lead)
				s.checkAnswers(heard[helper], child)
				s.checkFiles(all, before)
			})
		})
	}
}

func TestKitLeavesOtherPrompts(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.kitAlone()
		calls := []rig.Call{
			s.h.Shell("ratchet loop extend --rounds 9"),
			s.h.Shell("ratchet next && sh tools/noop.sh"),
			s.h.Write(s.Abs("src/new.txt"), "new"),
		}
		if s.inClaude() { // which is why its roles name another form
			calls = append(calls, s.h.Shell(asHeredoc("T", hardRecord)))
		}
		for _, call := range calls {
			if answers := s.unasked(s.h.Shell("ratchet next"), call); len(answers) != 1 {
				s.Errorf("%v: want only the call before it to run, got %q", call.Args, answers)
			}
		}
	})
}

// A builder's own commands need rules of the user's, and then only some forms pass.
func TestKitAndOwnCommands(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.kitAlone()
		tree := s.Abs(".ratchet/tickets/T/tree")
		s.Must("git", "worktree", "add", "--detach", tree)
		test, commit := s.h.Shell("sh "+tree+"/tools/noop.sh"),
			s.h.Shell("git -C "+tree+" commit --allow-empty -m work")
		if len(s.unasked(test))+len(s.unasked(commit)) > 0 {
			s.Error("a builder's command ran with no rule")
		}
		s.Write(filepath.Join(s.Home, ".claude/settings.json"),
			`{"permissions": {"allow": ["Bash(sh:*)", "Bash(git:*)"]}}`)
		if answers := s.unasked(test, commit, s.h.Shell("cd "+tree+" && git commit --allow-empty -m more")); len(answers) != 2 {
			s.Errorf("want all but the cd to run, got %q", answers)
		}
		if ran := len(s.unasked(s.h.Shell("git -C "+tree+" log > "+tree+"/log.txt"))) == 1; ran != s.inClaude() {
			s.Errorf("a redirection ran unasked: %v", ran)
		}
	})
}

// The skill's own brief, the roles and the real hook take a run past its probe.
func TestKitStartsRun(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.Path += ":" + s.Ratchet
		s.install()
		// as any builder needs
		s.Write(filepath.Join(s.Home, ".claude/settings.json"),
			`{"permissions": {"allow": ["Bash(git:*)"]}}`)
		skill := s.read("." + s.h.Name() + "/skills/ratchet-loop/SKILL.md")
		brief := strings.ReplaceAll(find(regexp.MustCompile("(?s)```toml\n(.*?)```"), skill),
			"grok-4.5", "scripted")
		start := []rig.Call{
			s.h.Write(s.Abs(".ratchet/brief/bar.md"), "# First day\n"),
			s.h.Write(s.Abs(".ratchet/brief/BRIEF.toml"), brief),
			s.h.Shell(find(regexp.MustCompile("`(ratchet loop init [^`]+)`"), skill)),
			s.h.Shell("ratchet next"),
		}
		lead := func(c rig.Conversation) rig.Reply {
			if len(c.Turns) < len(start) {
				return rig.Calls(start...)(c)
			}
			spawn := s.spawnAs("builder",
				find(regexp.MustCompile(`this prompt: (.*)`), c.Turns[len(start)-1].Answer))
			if s.inClaude() {
				spawn.Args["model"] = "opus"
			}
			return rig.Calls(append(start, spawn)...)(c)
		}
		probe := func(c rig.Conversation) rig.Reply {
			calls := []rig.Call{s.h.Shell(find(askFor, c.Prompt))}
			if len(c.Turns) > 0 {
				for _, fence := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(c.Turns[0].Answer, -1) {
					command := strings.TrimSpace(fence[1])
					if ticket := find(regexp.MustCompile(`^ratchet record (\S+)`), command); ticket != "" {
						command = s.record(ticket, `{"seen": "it\u0027s all denied"}`)
					}
					calls = append(calls, s.h.Shell(command))
				}
			}
			return rig.Calls(calls...)(c)
		}
		h := s.h // Grok Build would ask about the redirection in the probe's last command
		if s.inClaude() {
			h = asking{h}
		}
		s.Project.Run(rig.Session{
			Harness: h, Script: lead, Agents: map[string]rig.Script{"Run `ratchet packet": probe},
		})
		s.expect("next", true, "ratchet next-round")
		s.expect("verify", true)
	})
}
