package headless

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ratchet/internal/loop/state"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(500)
	os.Exit(m.Run())
}

func captured(t *testing.T, name string) string {
	data, err := os.ReadFile("../../../testdata/payloads/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func cost(output string, price *state.Price) string {
	if c := Whole([]byte(output)).Cost("", price); c != nil {
		return fmt.Sprintf("%.4g", c.Dollars)
	}
	return "unknown"
}

const (
	stepFinish = `{"type":"step_finish","sessionID":"s","part":{"cost":0.25,"tokens":{"input":1}}}` + "\n"
	piMessage  = `"message":{"role":"assistant","usage":{"input":1,"cost":{"total":0.5}}}}` + "\n"
	codexTurn  = `{"type":"turn.completed","usage":{"input_tokens":3000000,` +
		`"cached_input_tokens":2000000,"output_tokens":100000}}`
	geminiEnd = "{\n \"stats\": {\"models\": {\"gemini-2.5-pro\": {\"tokens\":\n" +
		`{"prompt":3000000,"cached":2000000,"candidates":60000,"thoughts":40000}},` +
		`"b":{"tokens":{"prompt":1000000}}}}` + "\n}\n"
)

func TestCost(t *testing.T) {
	price := &state.Price{Input: 2, Cached: new(0.5), Output: 10}
	for _, c := range []struct {
		output string
		price  *state.Price
		want   string
	}{
		{captured(t, "claude/headless-result"), price, "0.15"},
		{captured(t, "grok/headless-result"), nil, "unknown"}, // unless every call was priced
		{"noise {\n{\n  \"total_cost_usd\": 1.5\n}\n", nil, "1.5"},
		{`[{"type":"system"},{"total_cost_usd":2}]`, nil, "2"},
		{"{\"total_cost_usd\":1}\n{broken\n{\"total_cost_usd\":3}", nil, "3"},
		{`{"result":"{\"total_cost_usd\": 9}","total_cost_usd":null}`, nil, "unknown"},
		{"{\"usage\":\n{\"total_cost_usd\": 9}\n}\n{\"total_cost_usd\": -1}", nil, "unknown"},
		{"\ufeff" + stepFinish + strings.ReplaceAll(stepFinish, "\n", "\r\n"), price, "0.5"},
		{strings.ReplaceAll(stepFinish, "0.25", "0"), nil, "unknown"},
		{strings.ReplaceAll(stepFinish, "0.25", "0"), price, "2e-06"},
		{`{"type":"message_end",` + piMessage + `{"type":"turn_end",` + piMessage, nil, "0.5"},
		{codexTurn, nil, "unknown"},
		{codexTurn, price, "4"},
		{codexTurn, &state.Price{Input: 2, Output: 10}, "7"},
		{geminiEnd, price, "6"},
		{"no usage", price, "unknown"},
	} {
		if got := cost(c.output, c.price); got != c.want {
			t.Errorf("%.200q: got %s, want %s", c.output, got, c.want)
		}
	}
}

func TestCostAddsUpHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.IntRange(1, 20).Draw(t, "steps")
		var o Output
		for rest := strings.Repeat(stepFinish+"other\n", steps); rest != ""; {
			n := rapid.IntRange(1, min(len(rest), 200)).Draw(t, "n")
			_, _ = o.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		if c := o.Cost("", nil); c == nil || c.Dollars != 0.25*float64(steps) {
			t.Fatalf("%d steps cost %+v", steps, c)
		}
	})
	var long Output
	_, _ = long.Write([]byte(stepFinish + strings.Repeat("a long transcript\n", 200_000) + stepFinish))
	if c := long.Cost("", nil); c == nil || c.Dollars != 0.5 {
		t.Errorf("past the part that is kept, it costs %+v", c)
	}
}

var now = time.Date(2026, 12, 27, 11, 0, 0, 0, time.UTC)

func TestEnding(t *testing.T) {
	const claude = `{"type":"result","subtype":"success","is_error":true,`
	for want, outputs := range map[state.ErrorKind][]string{
		state.Temporary: {
			captured(t, "claude/headless-result-429"), captured(t, "claude/headless-result-usage-limit"),
			claude + `"api_error_status":529,"result":"API Error: 529 Overloaded"}`,
			claude + `"result":"API Error: Connection error."}`,
			`{"type":"error","message":"rate_limit_error: slow down"}`,
			`{"type":"turn.failed","error":{"message":"Selected model is at capacity."}}`,
			`{"type":"turn.failed","error":{"message":"You’ve hit your usage limit."}}`,
			`{"type":"error","error":{"name":"APIError","data":{"message":"no","statusCode":503}}}`,
			`{"type":"error","error":{"type":"provider.internal","status":529}}`,
			`{"type":"message_end","message":{"role":"assistant","stopReason":"error",` +
				`"errorMessage":"503 no"}}` + "\n" + `{"type":"agent_end"}`,
			"    at x (y.js:1)\n{\n \"error\": {\"message\": \"You have exhausted your daily quota\"}\n}",
			`{"type":"session.error","data":{"errorType":"query","statusCode":503}}` + "\n" +
				`{"type":"result","exitCode":1}`,
			`{"type":"error","message":"error sending request for url (…)"}`,
			`{"type":"turn.failed","error":{"message":"We're currently experiencing high demand"}}`,
			claude + `"api_error_status":429,"result":"too large for this context window a minute"}`,
			"You've hit your limit · resets 1pm (UTC) · run /login to switch accounts",
			"API Error: 529", "Error: read ECONNRESET\n    at TCP.onRead\n\nNode.js v22",
		},
		state.BadAccount: {
			captured(t, "claude/headless-result-401"), claude + `"result":"Not logged in"}`,
			claude + `"api_error_status":400,"result":"Credit balance is too low"}`,
			`{"type":"error","message":"Unauthorized (401)"}`,
			`{"type":"turn.failed","error":{"message":"unexpected status 401 no"}}`,
			`{"type":"error","error":{"type":"provider.auth"}}`,
			`{"error":{"message":"no","code":401}}`,
		},
		state.BadCommand: {
			"error: unknown option '--modle'", "sh: 1: cluade: not found",
			"sh: 0: cannot open agnet.sh: No such file", "sh: 0: Can't open agnet.sh",
			"python3: can't open file '/p/agnet.py': [Errno 2] No such file or directory",
			"Error: Cannot find module '/p/agnet.js'\n    at node:internal/main\n\nNode.js v22",
		},
		state.Unknown: {
			claude + `"api_error_status":400,"result":"Prompt is too long"}`,
			`{"type":"result","subtype":"error_max_turns","is_error":true}`,
			"FAIL authentication_test.go", "expected 500 rows", "FAIL: TestRateLimit",
			`{"type":"turn.failed","error":{"message":"unexpected status 400 Bad Request"}}`,
			"I added a rate limit.\n" + strings.Repeat("and more\n", 20),
		},
		state.Unexplained: {
			"", captured(t, "claude/headless-result"),
			`{"type":"error","message":"429, retrying"}` + "\n" + codexTurn,
			`{"type":"user","message":{"content":"API Error: 529 Overloaded"}}`,
		},
	} {
		for _, output := range outputs {
			out, errs := Ending([]byte(output), nil, 1, now), Ending(nil, []byte(output), 1, now)
			if out.Kind != want && !strings.Contains(output, "Node.js") || errs.Kind != want ||
				(errs.Message == "") != (want == state.Unexplained) {
				t.Errorf("%.150q: got %+v and %+v, want kind %d", output, out, errs, want)
			}
		}
	}
	if e := Ending([]byte("I fixed the 429 handling"), nil, 0, now); e.Kind != state.Unexplained {
		t.Errorf("the words of a command that succeeded give %+v", e)
	}
}

func TestResetTime(t *testing.T) {
	local := func(hour, minute int) string { // today or tomorrow, whichever is next
		y, m, d := now.Add(-2 * time.Hour).Local().Date()
		when := time.Date(y, m, d, hour, minute, 0, 0, time.Local)
		if when.Before(now.Add(-2 * time.Hour)) {
			when = when.AddDate(0, 0, 1)
		}
		return map[bool]string{true: when.UTC().Format("01-02 15:04:05")}[when.After(now)]
	}
	for output, want := range map[string]string{
		captured(t, "claude/headless-result-usage-limit"):                "12-27 13:09:00",
		captured(t, "claude/rate-limit-event") + "usage limit":           "12-27 13:01:55",
		"You've hit your limit · resets 2am (UTC)":                       "12-28 02:00:00",
		"You've hit your limit · resets 11am (UTC)":                      "",
		"You've hit your limit · resets 9PM (Asia/Tokyo)":                "12-27 12:00:00",
		"You've hit your weekly limit · resets Jan 2, 9am (UTC)":         "01-02 09:00:00",
		"You've hit your limit · resets 19pm (UTC)":                      "",
		"You’ve hit your usage limit. Upgrade, or try again at 1:01 PM.": local(13, 1),
		"Usage limit. Try again in 2 days 3 hours 1 minute.":             "12-29 14:01:00",
		`{"type":"error","error":{"status":429,"retryAfterMs":90000}}`:   "12-27 11:01:30",
		"Rate limit reached. Please try again in 1.5s.":                  "12-27 11:00:01",
		fmt.Sprint("Claude AI usage limit reached|", now.Unix()+60):      "12-27 11:01:00",
	} {
		got := ""
		if when := Ending([]byte(output), nil, 1, now).Reset; !when.IsZero() {
			got = when.UTC().Format("01-02 15:04:05")
		}
		if got != want {
			t.Errorf("%.100q: got %q, want %q", output, got, want)
		}
	}
}

func TestAnyOutputCanBeRead(t *testing.T) {
	pieces := []string{
		"{", "}", "[", "]", "\n", `"type":`, `"error"`, `"result"`, ",", ":", "resets 1", "pm", "\xff",
		stepFinish, codexTurn, "429", "1e999", `"total_cost_usd":`,
	}
	rapid.Check(t, func(t *rapid.T) {
		output := []byte(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "output"), ""))
		e, c := Ending(output, output, 1, now), Whole(output).Cost("", nil)
		if len(e.Message) > 310 || !e.Reset.IsZero() && !e.Reset.After(now) ||
			c != nil && !(c.Dollars >= 0 && c.Dollars < 1e12) {
			t.Fatalf("got %+v and %+v", e, c)
		}
	})
}
