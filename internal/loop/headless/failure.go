package headless

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// A report is an error in a harness's JSON.
type report struct {
	message string
	status  int64 // of HTTP, or 0
	// ofCall says that a call to the model failed. Unless it says more, that may well pass.
	ofCall bool
}

// readEvent returns the error that one JSON value reports, which is empty if it reports a success.
// It returns false for a value that does neither.
func readEvent(v gjson.Result) (report, bool) {
	first := func(paths string) gjson.Result { return v.Get("[" + paths + "].0") }
	switch kind := v.Get("type").Str; {
	case kind == "result" && v.Get("is_error").Bool(): // Claude Code
		message := cmp.Or(v.Get("result").Str, first("errors.0,subtype").Str, "an error")
		return report{message, v.Get("api_error_status").Int(),
			v.Get("terminal_reason").Str == "api_error"}, true
	case kind == "system" && v.Get("subtype").Str == "api_retry":
		return report{"API Error: " + v.Get("error").Str, v.Get("error_status").Int(), true}, true
	case kind == "message_end" && v.Get("message.stopReason").Str == "error": // pi
		return report{v.Get("message.errorMessage").Str, 0, true}, true
	case kind == "session.error": // Copilot CLI
		message := first("data.message,data.errorType").Str
		return report{message, v.Get("data.statusCode").Int(), true}, true
	case kind == "error" || kind == "turn.failed" ||
		(kind == "" || kind == "result") && v.Get("error").IsObject(): // all the others
		message := first("error.data.message,error.message,message,error.type,error.name,error")
		status := first("error.data.statusCode,error.status,error.code")
		return report{message.String(), status.Int(), kind == "error" || kind == "turn.failed"}, true
	case kind == "result" && v.Get("exitCode").Int() != 0: // it follows Copilot CLI's error
		return report{}, false
	case kind == "message_end":
		return report{}, v.Get("message.role").Str == "assistant"
	case kind == "assistant":
		return report{}, !v.Get("error").Exists()
	default:
		return report{}, slices.Contains([]string{"result", "turn.completed", "step_finish"}, kind)
	}
}

// Ending says why a harness ended, from its output and its exit code. No harness's exit code tells
// a limit from a broken set-up, and pi's is 0 for both.
func Ending(stdout, stderr []byte, code int, now time.Time) (e state.Ending) {
	values, printed := split(stdout)
	moreValues, complaints := split(stderr)
	var last report
	for _, v := range append(values, moreValues...) {
		if r, ok := readEvent(v); ok {
			last = r
		}
		if after := v.Get("error.retryAfterMs"); after.Num > 0 {
			e.Reset = now.Add(time.Duration(min(after.Num, 1e9)) * time.Millisecond)
		}
		if limit := v.Get("rate_limit_info"); limit.Get("status").Str == "rejected" {
			e.Reset = time.Unix(limit.Get("resetsAt").Int(), 0)
		}
	}
	// Only the last lines count as an error: a transcript may quote anything.
	const lastComplaints, lastPrinted = 12, 2
	lines := slices.Concat(printed[max(len(printed)-lastPrinted, 0):],
		complaints[max(len(complaints)-lastComplaints, 0):])
	switch {
	case last != report{}:
		e.Kind, e.Message = last.kind(), last.message
		status := fmt.Sprint(last.status)
		if last.status > 0 && !strings.Contains(e.Message, status) {
			e.Message += " (status " + status + ")"
		}
	case code == 0 || len(lines) == 0:
	default:
		e.Kind, e.Message = state.Unknown, lines[len(lines)-1]
		for _, line := range lines {
			if kind := (report{message: line}).kind(); kind != state.Unknown {
				e.Kind, e.Message = kind, line
			}
		}
	}
	if (code == 126 || code == 127) && e.Kind <= state.Unknown {
		e.Kind = state.BadCommand
	}
	if e.Reset.Before(now) {
		e.Reset = resetTime(e.Message, now)
	}
	if e.Kind == state.BadAccount && !e.Reset.IsZero() { // a limit, with advice to change accounts
		e.Kind = state.Temporary
	}
	e.Message = plain.Clip(plain.Squeeze(e.Message), 300)
	return e
}

// Quoted is [Ending] for an error that a harness gave its own agent, about a subagent.
func Quoted(text string, now time.Time) state.Ending { return Ending(nil, []byte(text), 1, now) }

// A phrase is what an error of one kind says. The first that matches counts.
type phrase struct {
	kind    state.ErrorKind
	pattern *regexp.Regexp
}

var phrases = sync.OnceValue(func() []phrase {
	anyOf := func(patterns ...string) *regexp.Regexp {
		return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
	}
	status := func(codes string) string {
		return `(^|\(|(status|http|error|code)\W{0,3})(` + codes + `)\b`
	}
	return []phrase{
		// These are the child's own doing, though they come from its provider.
		{state.Unknown, anyOf(`prompt is too long`, `context.(window|length)`, `output token max`,
			`error_max_`, `max(imum)?.(number.of.)?(turns|budget)`)},
		{state.BadAccount, anyOf(status("401|402|403"), `unauthori[sz]ed`, `provider\.auth`,
			`not logged in`, `run /login`, `authentication(.(error|failed|required)|$)`,
			`(invalid|incorrect|missing|no|bad|expired).(x-)?api.?key`,
			`api.?key\b.{0,20}(invalid|not )`, `credit balance`,
			`insufficient.(quota|credit|funds)`,
			`(unknown|invalid).model`, `model.{0,60}(not.found|not exist)`)},
		{state.Temporary, anyOf(status("408|5[0-9][0-9]"), `\b(429|529)\b`, `^API Error(: [^4]|$)`,
			`\brate.?limit`, `(usage|session|weekly|hour).limit`, `hit your.{0,30}limit`,
			`limit reached`, `quota`, `too many requests`, `resource.exhausted`,
			`overload`, `at capacity`, `provider\.internal`, `internal server error`,
			`(service|temporarily) unavailable`, `bad gateway`, `gateway time`,
			`\bE(CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH|PIPE)\b`,
			`connection.(error|failed|reset|refused|closed|lost|dropped|timed)`,
			`dropped connection`, `unable to connect`, `socket hang up`, `fetch failed`,
			`stream (disconnected|closed)`, `network.(error|is (down|unreachable))`,
			`could not resolve`, `request timed out`)},
		{state.BadCommand, anyOf(`command not found`, `: not found$`,
			// The script that sh, Python or Node.js was given is missing.
			`^\S*sh: (\d+: )?can(no|')t open `, `: can't open file `, `^Error: Cannot find module `,
			`(unknown|unrecognized|unexpected|invalid) (option|flag|argument|command)`)},
	}
})

var badRequest = regexp.MustCompile(`\b4\d\d\b|invalid_request`)

func (r report) kind() state.ErrorKind {
	all := phrases()
	i := slices.IndexFunc(all, func(p phrase) bool { return p.pattern.MatchString(r.message) })
	noCredit := i >= 0 && strings.Contains(strings.ToLower(r.message), "insufficient")
	switch {
	case !noCredit && (r.status == 408 || r.status == 429 || r.status >= 500):
		return state.Temporary
	case i >= 0 && (all[i].kind != state.BadCommand || r.status == 0):
		return all[i].kind
	case r.status >= 401 && r.status <= 404:
		return state.BadAccount
	case r.ofCall && r.status == 0 && !badRequest.MatchString(r.message):
		return state.Temporary
	}
	return state.Unknown
}
