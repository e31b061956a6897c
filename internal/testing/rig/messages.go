package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// This file speaks Anthropic's messages protocol, as far as a harness needs it.

type block struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Name    string  `json:"name"`
	Input   Args    `json:"input"`
	Content content `json:"content"` // of a tool's result
}

// content is a list of blocks, which may be sent as a bare string.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var b strings.Builder
	for _, part := range c {
		if part.Text != "" {
			b.WriteString(part.Text + "\n")
		}
		b.WriteString(part.Content.text())
	}
	return b.String()
}

func readMessages(body []byte) (Conversation, error) {
	var request struct {
		Model    string
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content content
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Conversation{}, fmt.Errorf("the model cannot read a request: %w", err)
	}
	c := Conversation{Model: request.Model, Raw: string(body)}
	for _, tool := range request.Tools {
		c.Tools = append(c.Tools, tool.Name)
	}
	for _, m := range request.Messages {
		switch {
		case m.Role == "assistant":
			reply := Reply{Text: strings.TrimSpace(m.Content.text())}
			for _, part := range m.Content {
				if part.Type == "tool_use" {
					reply.Calls = append(reply.Calls, Call{part.Name, part.Input})
				}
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

// writeMessage streams a reply. The serial number keeps its ids apart from others'.
func writeMessage(w http.ResponseWriter, serial int, r Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(kind, fields string) {
		// a harness may hang up
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fields)
	}
	index, stop := 0, "end_turn"
	part := func(start, delta string) {
		at := fmt.Sprintf(`,"index":%d`, index)
		event("content_block_start", at+`,"content_block":`+start)
		event("content_block_delta", at+`,"delta":`+delta)
		event("content_block_stop", at)
		index++
	}
	event("message_start",
		fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"scripted",`+
			`"content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`, serial, max(r.Tokens, 1)))
	if r.Text != "" {
		part(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+encode(r.Text)+`}`)
	}
	for _, call := range r.Calls {
		part(fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":%q,"input":{}}`, serial,
			index, call.Tool),
			`{"type":"input_json_delta","partial_json":`+encode(encode(call.Args))+`}`)
		stop = "tool_use"
	}
	event("message_delta",
		fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, stop))
	event("message_stop", "")
}

func encode[T string | Args](v T) string { return strings.TrimSpace(string(jsonx.EncodeLine(v))) }

func clip(s string) string { return plain.Clip(strings.TrimSpace(s), 600) }
