package rig

import (
	"net/http"
	"strings"
	"sync"
)

// A model serves scripts over HTTP, and keeps what each agent was last sent.
type model struct {
	scripts map[string]Script // by a cue that only that agent's prompt holds
	aside   func(Conversation) bool

	mu      sync.Mutex
	heard   map[string]Conversation // by cue
	replies int
	faults  []error
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	c, err := readMessages(r.Body)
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
	writeMessage(w, serial, m.reply(c))
}

// reply holds no lock while a script runs, so one agent's may wait for another's.
func (m *model) reply(c Conversation) Reply {
	for cue, script := range m.scripts {
		if strings.Contains(c.Prompt, cue) && !m.aside(c) {
			m.mu.Lock()
			m.heard[cue] = c
			m.mu.Unlock()
			return script(c)
		}
	}
	return Reply{Text: "Nothing to add."}
}
