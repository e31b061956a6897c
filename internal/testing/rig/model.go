package rig

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// A model serves scripts over HTTP, and keeps what each agent was last sent.
type model struct {
	scripts map[string]Script // by a cue that only that agent's prompt holds
	others  Script            // for an agent with no cue; may be nil
	aside   func(Conversation) bool
	kill    func() // the harness

	mu      sync.Mutex
	heard   Transcript
	replies int
	faults  []error
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	read, write := readMessages, writeMessage
	switch {
	case r.URL.Path == "/v1/chat/completions":
		read, write = readChat, writeChat
	case r.URL.Path == "/v1/responses":
		read, write = readResponses, writeResponse
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		read, write = readGemini, writeGemini
	case r.Method != http.MethodPost || r.URL.Path != "/v1/messages":
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the harness has hung up
	}
	c, err := read(body)
	m.mu.Lock()
	m.replies++
	serial := m.replies
	if err != nil {
		m.faults = append(m.faults, err)
	}
	m.mu.Unlock()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply := m.reply(c)
	if reply.Kill {
		m.kill()
		<-r.Context().Done()
		return
	}
	if reply.Status != 0 {
		write = writeError
	}
	write(w, serial, reply)
}

// writeError answers in a form that every protocol here accepts.
func writeError(w http.ResponseWriter, _ int, r Reply) {
	w.Header().Set("Content-Type", "application/json")
	if !r.Reset.IsZero() {
		const prefix = "anthropic-ratelimit-unified-"
		w.Header().Set(prefix+"status", "rejected")
		w.Header().Set(prefix+"reset", strconv.FormatInt(r.Reset.Unix(), 10))
		w.Header().Set(prefix+"representative-claim", "five_hour")
	}
	kind := map[int]string{
		401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error",
	}[r.Status]
	w.WriteHeader(r.Status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"code":%d,"message":%q}}`,
		kind, r.Status, r.Text)
}

// reply holds no lock while a script runs, so one agent's may wait for another's.
func (m *model) reply(c Conversation) Reply {
	key, script := c.Prompt, m.others
	for cue, cued := range m.scripts {
		if strings.Contains(c.Prompt, cue) {
			key, script = cue, cued
		}
	}
	if script == nil || m.aside(c) {
		return Reply{Text: "Nothing to add."}
	}
	m.mu.Lock()
	m.heard[key] = c
	m.mu.Unlock()
	return script(c)
}
