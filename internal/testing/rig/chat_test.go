//go:build harnesses

package rig_test

import (
	"cmp"
	"strings"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// An agent is told its contract as its session starts, and may end its turn with a question.
func TestChat(t *testing.T) {
	t.Parallel()
	for _, h := range []rig.Harness{rig.Claude{}, rig.Grok{}, rig.Codex{}, rig.Gemini{},
		rig.Copilot{}, rig.Pi{}, rig.OpenCode{}, rig.OpenCode{V2: true}} {
		t.Run(cmp.Or(h.Launch("", "").Program, h.Name()), func(t *testing.T) {
			s := newScene(t, h)
			if h.Name() == "gemini" {
				s.Write(s.Home+"/.gemini/settings.json", rig.GeminiSettings)
			}
			s.install("--user")
			s.start()
			c := s.Project.Run(rig.Session{Harness: h, Script: rig.Play(func(a *rig.Actor) {
				a.Do(h.Shell("echo new > src/new.txt"))
				a.Send(rig.Reply{Text: "I have added it. Should it be sorted, or left as it is?"})
			})})[rig.Lead]
			if n := strings.Count(c.Raw, "holds this session to an open task"); n != 1 {
				s.Errorf("the model was told its contract %d times", n)
			}
			if held := s.events(task.KindStop); len(held) > 0 || s.read("src/new.txt") == missing {
				s.Errorf("the edit was not made, or the question was held: %v", held)
			}
		})
	}
}

// Claude Code puts its prompts to the program that drives it, which here stands in for the user.
func TestAskInClaude(t *testing.T) {
	h := rig.Claude{}
	s := newScene(t, h)
	s.Must("ratchet", "install", "--harness", "git")
	s.guard()
	s.Write(s.Home+"/user.sh", `coproc CLAUDE_CODE_ENTRYPOINT=sdk-ts claude --verbose --allowedTools Bash,Edit \
	--permission-mode default --permission-prompt-tool stdio --input-format stream-json --output-format stream-json
echo '{"type": "user", "message": {"role": "user", "content": "`+rig.Lead+`"}}' >&${COPROC[1]}
while read -r line <&${COPROC[0]} && [[ $line != *'"type":"result"'* ]]; do
	[[ $line == *can_use_tool*'scope [src/**]'* && $line =~ \"request_id\":(\"[^\"]*\") ]] || continue
	[[ $line == *declined* ]] && answer='"deny", "message": "no"' || answer='"allow", "updatedInput": {}'
	echo '{"type": "control_response", "response": {"subtype": "success", "request_id": '${BASH_REMATCH[1]}', "response": {"behavior": '$answer'}}}' >&${COPROC[1]}
done
exec {COPROC[1]}>&-
wait`)
	s.Through(rig.Session{Harness: h, Script: rig.Calls(
		h.Write(s.Abs("infra/declined.tf"), "new"), h.Write(s.Abs("infra/approved.tf"), "new"),
		h.Shell("echo more >> infra/prod.tf && git add -A && git commit -qm approved"),
	)}, "bash", s.Home+"/user.sh")
	if s.read("infra/declined.tf") != missing || len(s.events(task.KindApproved)) == 0 {
		s.Error("the user's answers were not kept to")
	}
	if got := s.Must("git", "show", "--name-only", "--format="); got != "infra/approved.tf\ninfra/prod.tf\n" {
		s.Errorf("the commit has %q", got)
	}
	s.finish()
}

// In its RPC mode, pi puts an extension's question to the program that drives it.
func TestAskInPi(t *testing.T) {
	h := rig.Pi{}
	s := newScene(t, h)
	s.guard()
	s.Write(s.Home+"/user.sh", `coproc pi --provider mock --model m --approve --mode rpc
echo '{"type": "prompt", "message": "`+rig.Lead+`"}' >&${COPROC[1]}
while read -r line <&${COPROC[0]} && [[ $line != *'"agent_end"'* ]]; do
	[[ $line == *'"method":"confirm"'*'scope [src/**]'* && $line =~ \"id\":(\"[^\"]*\") ]] || continue
	[[ $line == *declined* ]] && yes=false || yes=true
	echo '{"type": "extension_ui_response", "id": '${BASH_REMATCH[1]}', "confirmed": '$yes'}' >&${COPROC[1]}
done
exec {COPROC[1]}>&-
wait`)
	s.Through(rig.Session{Harness: h, Script: rig.Calls(
		h.Write("infra/declined.tf", "new"), h.Write("infra/approved.tf", "new"),
	)}, "bash", s.Home+"/user.sh")
	if s.read("infra/declined.tf") != missing || s.read("infra/approved.tf") == missing {
		s.Error("the user's answers were not kept to")
	}
	s.finish()
}

// Claude Code reloads its settings as they change, and `git clean` removes ours.
func TestCleanInClaude(t *testing.T) {
	s := newScene(t, rig.Claude{})
	s.install()
	s.Must("ratchet", "task", "start", "--profile", "default", "--deny", "infra")
	s.play(passes(s.h.Shell("git clean -fdXq && sleep 6")),
		denied(s.h.Shell("touch infra/new.tf"), "infra/new.tf", "is denied by"))
}
