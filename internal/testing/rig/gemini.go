package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Gemini is Gemini CLI, with the folder trusted. It needs [GeminiSettings].
type Gemini struct{}

// GeminiSettings go in .gemini/settings.json in the home. Launch leaves that file alone, since
// `ratchet install --user` adds to it.
const GeminiSettings = `{
  // Take the key from the environment.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}
}`

// Name implements [Harness].
func (Gemini) Name() string { return "gemini" }

// Launch implements [Harness].
func (Gemini) Launch(modelURL, prompt string) Launch {
	return Launch{
		Args: []string{"-m", "gemini-2.5-pro", "-p", prompt, "--yolo", "--output-format", "json"},
		Env: []string{
			"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + modelURL,
			"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
		},
	}
}

// Aside implements [Harness].
func (Gemini) Aside(c Conversation) bool { return len(c.Tools) == 0 }

// Denied implements [Harness].
func (Gemini) Denied(answer string) bool {
	return strings.Contains(answer, "Tool execution blocked")
}

// Read implements [Harness].
func (Gemini) Read(path string) Call { return Call{"read_file", Args{"file_path": path}} }

// Write implements [Harness].
func (Gemini) Write(path, content string) Call {
	return Call{"write_file", Args{"file_path": path, "content": content}}
}

// Shell implements [Harness].
func (Gemini) Shell(command string) Call {
	return Call{"run_shell_command", Args{"command": command}}
}

// Spawn implements [Harness]. Its subagents always share the tree.
func (Gemini) Spawn(prompt string, _ Isolation) Call {
	return Call{"invoke_agent", Args{"agent_name": "generalist", "prompt": prompt}}
}

// A geminiPart is one part of a message, in Google's generateContent protocol.
type geminiPart struct {
	Text string `json:"text,omitempty"`
	Call struct {
		Name string `json:"name"`
		Args Args   `json:"args"`
	} `json:"functionCall,omitzero"`
	Result struct {
		Response struct{ Output, Error string }
	} `json:"functionResponse,omitzero"`
}

func readGemini(body []byte) (Conversation, error) {
	var request struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Role  string
			Parts []geminiPart
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Conversation{}, fmt.Errorf("the model cannot read a request: %w", err)
	}
	c := Conversation{Raw: string(body)}
	for _, group := range request.Tools {
		for _, tool := range group.FunctionDeclarations {
			c.Tools = append(c.Tools, tool.Name)
		}
	}
	for _, m := range request.Contents {
		var said Reply
		for _, part := range m.Parts {
			said.Text += part.Text + part.Result.Response.Output + part.Result.Response.Error
			if part.Call.Name != "" {
				said.Calls = append(said.Calls, Call{part.Call.Name, part.Call.Args})
			}
		}
		switch {
		case m.Role == "model":
			c.Turns = append(c.Turns, Turn{Reply: said})
		case len(c.Turns) == 0:
			c.Prompt += said.Text
		default:
			c.Turns[len(c.Turns)-1].Answer += said.Text
		}
	}
	return c, nil
}

func writeGemini(w http.ResponseWriter, _ int, r Reply) {
	var parts []geminiPart
	if r.Text != "" {
		parts = append(parts, geminiPart{Text: r.Text})
	}
	for _, call := range r.Calls {
		var part geminiPart
		part.Call.Name, part.Call.Args = call.Tool, call.Args
		parts = append(parts, part)
	}
	list, _ := json.Marshal(parts) // they came from JSON, or from a test's literals
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":%s},`+
		`"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":1,"totalTokenCount":2}}`+
		"\n\n", list) // a harness may hang up
}
