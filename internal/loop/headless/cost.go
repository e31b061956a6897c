package headless

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// A Result is the last thing that `claude -p` or `grok -p` prints, in any of their JSON formats.
type Result struct{ v gjson.Result }

func isResult(v gjson.Result) bool {
	kind := v.Get("type").Str
	// Gemini CLI and Copilot CLI end with a "result" too, which has no cost in dollars.
	other := v.Get("stats").Exists() || v.Get("exitCode").Exists()
	return v.Get("total_cost_usd").Type == gjson.Number || kind == "result" && !other ||
		v.Get("sessionId").Str != "" && slices.Contains([]string{"", "end", "error"}, kind)
}

// Results returns the results in the output.
func (o *Output) Results() (all []Result) {
	values, _ := split(o.Bytes())
	for _, v := range values {
		if isResult(v) {
			all = append(all, Result{v})
		}
	}
	return all
}

// Session returns the id of the result's session.
func (r Result) Session() string {
	return cmp.Or(r.v.Get("sessionId").Str, r.v.Get("session_id").Str)
}

// Reading says what a result means: a session's total, or one prompt's cost. From names the
// harness that printed it, or is "" if that is not known.
func (r Result) Reading(from state.Name) state.Reading {
	e := state.Reading{Session: r.Session()}
	if cost := r.v.Get("total_cost_usd"); cost.Type == gjson.Number && !math.IsInf(cost.Num, 0) {
		e.Dollars = &cost.Num
	}
	// Grok Build can copy Claude Code's format, but leaves out the denials.
	grok, uuid := r.v.Get("sessionId").Str != "", r.v.Get("uuid").Str
	copied := !grok && (harness.Get(from).CostPerPrompt ||
		from == "" && uuid != "" && !r.v.Get("permission_denials").Exists())
	if grok || copied {
		e.Prompt = cmp.Or(r.v.Get("requestId").Str, uuid, files.Hash([]byte(r.v.Raw)))
	}
	if copied && e.Dollars != nil && *e.Dollars == 0 { // in the copied format, 0 means unknown
		e.Dollars = nil
	}
	return e
}

// usage is what the other harnesses report, step by step.
type usage struct {
	session               string
	seen                  bool
	dollars               float64
	input, cached, output float64 // tokens; input leaves out the cached ones
}

// A meter says where one harness's JSON has its usage, as gjson paths.
type meter struct {
	event, dollars        string
	input, cached, output string
	inputHasCached        bool
}

var (
	meters = []meter{
		{ // OpenCode
			event: "step_finish", dollars: "part.cost",
			input: "part.tokens.[input,cache.write]", cached: "part.tokens.cache.read",
			output: "part.tokens.[output,reasoning]",
		},
		{ // pi, whose other events repeat the same message
			event: "message_end", dollars: "message.usage.cost.total",
			input: "message.usage.[input,cacheWrite]", cached: "message.usage.cacheRead",
			output: "message.usage.output",
		},
		{ // Codex
			event: "turn.completed", inputHasCached: true, input: "usage.input_tokens",
			cached: "usage.cached_input_tokens", output: "usage.output_tokens",
		},
		{ // Gemini CLI, as a stream
			event: "result", inputHasCached: true,
			input: "stats.input_tokens", cached: "stats.cached", output: "stats.output_tokens",
		},
	}
	// geminiModel is for each model in the one value that Gemini CLI prints at its end.
	geminiModel = meter{
		inputHasCached: true, input: "tokens.[prompt,tool]", cached: "tokens.cached",
		output: "tokens.[candidates,thoughts]",
	}
)

func (u *usage) addEvent(line []byte) {
	if line = bytes.TrimSpace(plain.TrimBOM(line)); !bytes.HasPrefix(line, []byte("{")) {
		return
	}
	v := gjson.ParseBytes(line)
	kind := v.Get("type").Str
	if kind == "session" {
		u.session = cmp.Or(u.session, v.Get("id").Str)
	}
	u.session = cmp.Or(u.session, v.Get("sessionID").Str, v.Get("thread_id").Str)
	for _, m := range meters {
		if m.event == kind && gjson.ValidBytes(line) {
			u.add(m, v)
		}
	}
}

func (u *usage) add(m meter, v gjson.Result) {
	sum := func(path string) (total float64) {
		for _, n := range v.Get(path).Array() {
			total, u.seen = total+max(n.Num, 0), u.seen || n.Type == gjson.Number
		}
		return total
	}
	input, cached := sum(m.input), sum(m.cached)
	if m.inputHasCached {
		input = max(input-cached, 0)
	}
	u.input, u.cached, u.output = u.input+input, u.cached+cached, u.output+sum(m.output)
	if m.dollars != "" {
		u.dollars += sum(m.dollars)
	}
}

// Usage returns what a harness that prints no [Result] has cost, as one prompt of its session. It
// reports whether the output has any usage. Price may be nil.
func (o *Output) Usage(price *state.Price) (e state.Reading, found bool) {
	output := o.Bytes()
	o.mu.Lock()
	u := o.usage
	u.addEvent(o.line)
	o.mu.Unlock()
	values, _ := split(output)
	for _, v := range values {
		if v.Get("type").Exists() {
			continue
		}
		for _, model := range v.Get("stats.models.@values").Array() {
			u.add(geminiModel, model)
			u.session = cmp.Or(u.session, v.Get("session_id").Str)
		}
	}
	e.Prompt = files.Hash(output)
	e.Session = cmp.Or(u.session, e.Prompt[:12])
	switch {
	case u.dollars > 0: // 0 is what a harness prints for a model that it has no price for
		e.Dollars = &u.dollars
	case u.seen && price != nil:
		cached := *cmp.Or(price.Cached, &price.Input)
		e.Dollars = new((u.input*price.Input + u.cached*cached + u.output*price.Output) / 1e6)
	}
	return e, u.seen
}

// Cost returns what a child's session cost, or nil if that is not known.
func (o *Output) Cost(ticket string, price *state.Price) *state.Cost {
	for _, r := range slices.Backward(o.Results()) {
		if e := r.Reading(""); e.Dollars != nil && *e.Dollars >= 0 {
			return &state.Cost{Ticket: ticket, Dollars: *e.Dollars, Session: e.Session}
		}
	}
	if e, _ := o.Usage(price); e.Dollars != nil && e.Check() == nil {
		return &state.Cost{Ticket: ticket, Dollars: *e.Dollars, Session: e.Session}
	}
	return nil
}
