package install

import (
	"os/exec"

	"ratchet/internal/command"
	"ratchet/internal/harness"
)

// This file checks a Claude Code that has our plugin, and no hook in its settings.

func (d *doctor) hasPlugin(h *harness.Facts) bool {
	if h.ID != harness.PluginHost {
		return false
	}
	var settings [][]byte
	for _, s := range newDoctor(d.root).sources(h) { // so that no finding is added twice
		settings = append(settings, s.data)
	}
	return harness.HasPlugin(settings...)
}

func (d *doctor) checkClaudePlugin(h *harness.Facts) bool {
	if !d.hasPlugin(h) {
		return false
	}
	for _, s := range d.sources(h) {
		if key := h.TurnedOff(s.data); key != "" {
			d.add(Fail, s.file+" sets "+key, "take that out")
		}
	}
	if _, err := exec.LookPath(command.Program); err != nil {
		d.add(Fail, "the plugin is on, and ratchet is not on PATH, where it looks",
			"add its folder to PATH before you start "+h.Title)
		return true
	}
	d.try(h, source{file: "the plugin", program: command.Program}, command.Program+" guard")
	d.add(Warn, "a plugin cannot add permission rules, so a run stops to ask at each step",
		"before a run, "+runInstall(h.ID)+", which does no harm beside the plugin")
	return true
}
