package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// This file speaks the chat-completions protocol, as far as a harness needs it.

func readChat(body []byte) (Conversation, error) {
	type named struct {
		Function struct{ Name, Arguments string }
	}
	var request struct {
		Model    string
		Tools    []named
		Messages []struct {
			Role    string
			Content content
			Calls   []named `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Conversation{}, fmt.Errorf("the model cannot read a request: %w", err)
	}
	c := Conversation{Model: request.Model, Raw: string(body)}
	for _, tool := range request.Tools {
		c.Tools = append(c.Tools, tool.Function.Name)
	}
	for _, m := range request.Messages {
		switch {
		case m.Role == "system" || m.Role == "developer":
		case m.Role == "assistant":
			reply := Reply{Text: strings.TrimSpace(m.Content.text())}
			for _, made := range m.Calls {
				call := Call{Tool: made.Function.Name}
				if err := json.Unmarshal([]byte(made.Function.Arguments), &call.Args); err != nil {
					return c, fmt.Errorf("the model cannot read its own call: %w", err)
				}
				reply.Calls = append(reply.Calls, call)
			}
			c.Turns = append(c.Turns, Turn{Reply: reply})
		case len(c.Turns) == 0:
			c.Prompt += m.Content.text()
		default:
			c.Turns[len(c.Turns)-1].Answer += m.Content.text()
		}
	}
	return c, nil
}

// writeChat streams a reply. The serial number keeps its ids apart from others'.
func writeChat(w http.ResponseWriter, serial int, r Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	chunk := func(delta, finish, more string) {
		_, _ = fmt.Fprintf(w,
			`data: {"id":"chat_%d","object":"chat.completion.chunk","created":1,"model":"scripted",`+
				// a harness may hang up
				`"choices":[{"index":0,"delta":{%s},"finish_reason":%s}]%s}`+"\n\n", serial, delta,
			finish, more)
	}
	finish := `"stop"`
	if r.Text != "" {
		chunk(`"role":"assistant","content":`+encode(r.Text), "null", "")
	}
	for i, call := range r.Calls {
		chunk(fmt.Sprintf(`"role":"assistant","tool_calls":[{"index":%d,"id":"call_%d_%[1]d","type":"function","function":{"name":%[3]q,"arguments":%s}}]`,
			i, serial, call.Tool, encode(encode(call.Args))), "null", "")
		finish = `"tool_calls"`
	}
	tokens := max(r.Tokens, 1)
	chunk("", finish, fmt.Sprintf(`,"usage":{"prompt_tokens":%d,"completion_tokens":1,"total_tokens":%d}`, tokens, tokens+1))
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}
