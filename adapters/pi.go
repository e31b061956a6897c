package adapters

import (
	"errors"
	"path/filepath"
	"strings"
	"unicode"

	"ratchet/guard"
	"ratchet/internal/jsonx"
)

// Pi is the pi coding agent.
const Pi Harness = "pi"

func init() {
	registered = append(registered, adapter{harness: Pi, decode: (*Event).pi, plugin: true})
}

var piTools = []tool{
	{"write edit", guard.WriteFile, "path"},
	{"read ls find", guard.ReadFile, "path"},
	{"grep", guard.Search, "path"},
	{"bash", guard.Shell, "command"},
	{"codemode", guard.Indirect, ""}, // a denial of an inner call may never reach the model
}

// pi reads what the extension sends: an event, with its folder and session.
func (ev *Event) pi(sent *payload) error {
	var p struct {
		Event struct {
			Type, ToolName, ToolCallID           string
			Input                                input
			Prompt, MessageType, Outcome, Reason string
			LastMessage                          string
		}
		Ctx struct {
			Cwd, SessionID string
			HasUI          bool
		}
	}
	if err := jsonx.Skim(sent.data, &p); err != nil {
		return err
	}
	e := p.Event
	ev.Home, ev.Call.Dir = p.Ctx.Cwd, p.Ctx.Cwd
	ev.Session, ev.CallID, ev.CanAsk = p.Ctx.SessionID, e.ToolCallID, p.Ctx.HasUI
	switch {
	case e.Type == "":
		return errors.New("it names no event of pi; run `ratchet install` to renew the plugin")
	case e.Type == "tool_call" || e.Type == "tool_result":
		if e.Type == "tool_result" {
			ev.Moment = After
		}
		ev.fill(piTools, e.ToolName, e.Input)
		if ev.Flaw == nil && namesPath(ev.Call.Action) && ev.Call.Input != "" {
			ev.Call.Input, ev.Flaw = piPath(ev.Call.Input, ev.Call.Dir, sent.Env)
		}
	// custom: an extension sent it
	case e.Type == "before_agent_start" && e.MessageType != "custom":
		ev.Moment, ev.Text = Prompt, e.Prompt
	case e.Type == "agent_before_settle":
		ev.Moment, ev.Leaving, ev.Text = Stop, e.Outcome != "completed", e.LastMessage
	case e.Type == "session_start" && e.Reason != "reload", e.Type == "session_compact":
		ev.Moment, ev.Compacted = Start, e.Type == "session_compact"
	case e.Type == "session_shutdown" && e.Reason != "reload":
		ev.Moment = End
	default:
		ev.Moment = Moment(e.Type)
	}
	return nil
}

// piPath changes a path as pi's file tools do after the hook has seen it. They remove ".." together
// with the name before it, even if that is a link.
func piPath(path, dir string, env Env) (string, error) {
	path = strings.Map(func(r rune) rune {
		if r == 0xA0 || 0x2000 <= r && r <= 0x200A || r == 0x202F || r == 0x205F || r == 0x3000 {
			return ' '
		}
		return r
	}, path)
	path = expandHome(strings.TrimPrefix(path, "@"), env)
	if address, isURL := strings.CutPrefix(path, "file://"); isURL {
		// Node drops or rewrites a backslash, a control character and a trailing space.
		odd := strings.Contains(path, `\`) || strings.ContainsFunc(path, unicode.IsControl) ||
			strings.HasSuffix(path, " ")
		address = strings.TrimPrefix(address[:strings.IndexAny(address+"?", "?#")], "localhost")
		decoded, ok := percentDecode(address)
		if odd || !ok || !strings.HasPrefix(address, "/") {
			return "", errors.New("cannot tell which file that URL names; give a plain path")
		}
		path = decoded
	}
	return filepath.Clean(absolute(dir, path)), nil
}
