package install

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"ratchet/adapters"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// This file adds and removes our hooks and permission rules in a settings file.

// A handler is one hook, in either of the forms that harnesses use.
type handler struct {
	Type       string `json:"type"`
	Command    string `json:"command,omitempty"`
	Bash       string `json:"bash,omitempty"`
	Timeout    int    `json:"timeout,omitempty"`
	TimeoutSec int    `json:"timeoutSec,omitempty"`
	OnFailure  string `json:"onFailure,omitempty"` // Claude Code then denies on a time-out too
}

func (d *document) command(program, event string) string {
	return adapters.Harness(d.harness.ID).Command(program, adapters.Moment(event))
}

// addHooks runs program at those of the harness's events where it does not run yet.
func (d *document) addHooks(program string) error {
	h := d.harness
	present, _ := adapters.Harness(h.ID).ReadHooks([]byte(d.text)) // it has been parsed
	if h.Flat && !d.get("version").Exists() {
		d.add("", "version", []byte("1"))
	}
	for _, event := range h.Hooked() {
		if present.Programs[adapters.Moment(event)] == program {
			continue
		}
		if err := d.ensureList("hooks", h.NameOf(event)); err != nil {
			return err
		}
		k := handler{Type: "command", Command: d.command(program, event), Timeout: h.Timeout}
		if h.OnFailure && event == string(adapters.Before) {
			k.OnFailure = "block"
		}
		item := jsonx.EncodeLine(map[string][]handler{"hooks": {k}})
		if h.Flat {
			item = jsonx.EncodeLine(handler{Type: k.Type, Bash: k.Command, TimeoutSec: k.Timeout})
		}
		d.add("hooks."+h.NameOf(event), "", item)
	}
	return nil
}

// removeHooks takes out the handlers that run program, and whatever that leaves empty that the
// original did not have.
func (d *document) removeHooks(program string, original []byte) {
	for _, event := range d.harness.Hooked() {
		path, ours := "hooks."+d.harness.NameOf(event), d.command(program, event)
		for i, g := range slices.Backward(d.get(path).Array()) {
			handlers := g.Get("hooks").Array()
			left := len(handlers)
			for j, k := range slices.Backward(handlers) {
				if k.Get("command").Str == ours {
					d.delete(fmt.Sprintf("%s.%d.hooks.%d", path, i, j))
					left--
				}
			}
			if left == 0 && len(handlers) > 0 || g.Get("bash").Str == ours {
				d.delete(fmt.Sprintf("%s.%d", path, i))
			}
		}
		d.prune(path, original)
	}
	d.prune("hooks", original)
	if d.harness.Flat && original == nil && !d.get("hooks").Exists() {
		d.delete("version")
	}
}

// parseStrict is parse, and also refuses a file that a strict harness would drop whole.
func parseStrict(h *harness.Facts, data []byte) (*document, error) {
	d, err := parse(h, data)
	if err != nil || !h.Strict {
		return d, err
	}
	if d.bom != "" {
		return nil, fmt.Errorf("it starts with a byte order mark, which %s does not take", h.Title)
	}
	for _, key := range d.get("@keys").Array() {
		if key.Str != "hooks" && key.Str != "description" {
			return nil, fmt.Errorf(`it has the key %q, and %s drops a file with any but `+
				`"hooks" and "description"`, plain.Clip(key.Str, 40), h.Title)
		}
	}
	return d, nil
}

const allowPath = "permissions.allow"

func (d *document) findRule(rule string) int {
	isRule := func(r gjson.Result) bool { return r.Str == rule }
	return slices.IndexFunc(d.get(allowPath).Array(), isRule)
}

// addRules allows those of the rules that are not allowed yet, and returns them.
func (d *document) addRules(rules []string) (added []string, err error) {
	if err := d.ensureList("permissions", "allow"); err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if d.findRule(rule) < 0 {
			d.add(allowPath, "", jsonx.EncodeLine(rule))
			added = append(added, rule)
		}
	}
	return added, nil
}

func (d *document) removeRules(rules []string, original []byte) {
	for _, rule := range slices.Backward(rules) {
		if i := d.findRule(rule); i >= 0 {
			d.delete(fmt.Sprintf("%s.%d", allowPath, i))
		}
	}
	if len(rules) > 0 {
		d.prune(allowPath, original)
		d.prune("permissions", original)
	}
}
