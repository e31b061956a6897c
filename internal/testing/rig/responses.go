package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// This file speaks OpenAI's responses protocol, as far as Codex needs it.

// freeText is the one key in the [Args] of a tool that takes text in place of JSON.
const freeText = "(text)"

func readResponses(body []byte) (Conversation, error) {
	var request struct {
		Model string
		Tools []struct{ Name string }
		Input []struct {
			Type, Role, Name, Arguments, Input string
			Content, Output                    content
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Conversation{}, fmt.Errorf("the model cannot read a request: %w", err)
	}
	c := Conversation{Model: request.Model, Raw: string(body)}
	for _, tool := range request.Tools {
		c.Tools = append(c.Tools, tool.Name)
	}
	replying := false // a reply is a run of items, one for its text and one for each call
	for _, item := range request.Input {
		own := item.Role == "assistant" || item.Type == "function_call" ||
			item.Type == "custom_tool_call"
		if own && !replying {
			c.Turns = append(c.Turns, Turn{})
		}
		if replying = own; len(c.Turns) == 0 {
			c.Prompt += item.Content.text()
			continue
		}
		switch turn := &c.Turns[len(c.Turns)-1]; {
		case item.Type == "custom_tool_call":
			turn.Calls = append(turn.Calls, Call{item.Name, Args{freeText: item.Input}})
		case item.Type == "function_call":
			call := Call{Tool: item.Name}
			if err := json.Unmarshal([]byte(item.Arguments), &call.Args); err != nil {
				return c, fmt.Errorf("the model cannot read its own call: %w", err)
			}
			turn.Calls = append(turn.Calls, call)
		case own:
			turn.Text = strings.TrimSpace(item.Content.text())
		default:
			turn.Answer += item.Content.text() + item.Output.text()
		}
	}
	return c, nil
}

// writeResponse streams a reply. The serial number keeps its ids apart from others'.
func writeResponse(w http.ResponseWriter, serial int, r Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(kind, fields string) {
		// a harness may hang up
		_, _ = fmt.Fprintf(w, "event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n",
			kind, fields)
	}
	item := func(fields string) { event("output_item.done", `"item":{`+fields+`}`) }
	event("created", fmt.Sprintf(`"response":{"id":"resp_%d"}`, serial))
	if r.Text != "" {
		item(fmt.Sprintf(`"type":"message","role":"assistant","id":"msg_%d","content":[{"type":"output_text","text":%s}]`, serial, encode(r.Text)))
	}
	for i, call := range r.Calls {
		head := fmt.Sprintf(`"call_id":"call_%d_%d","name":%q,`, serial, i, call.Tool)
		if text, free := call.Args[freeText].(string); free {
			item(head + `"type":"custom_tool_call","input":` + encode(text))
		} else {
			item(head + `"type":"function_call","arguments":` + encode(encode(call.Args)))
		}
	}
	tokens := max(r.Tokens, 1)
	event("completed", fmt.Sprintf(`"response":{"id":"resp_%d","usage":{"input_tokens":%d,"output_tokens":1,"total_tokens":%d}}`, serial, tokens, tokens+1))
}
