package harness

import (
	"encoding/json"
	"strings"

	"ratchet/internal/plain"
)

// PluginHost is the harness that our plugin is for.
const PluginHost = "claude"

// PluginVar has the plugin's folder, for a hook that it runs.
const PluginVar = "RATCHET_PLUGIN"

// PluginName is that plugin's name. Claude Code puts it, with a colon, before those of its subagents.
const PluginName = "ratchet"

// HasPlugin reports whether Claude Code's settings files turn that plugin on, from any marketplace.
// A later file overrides an earlier one.
func HasPlugin(settings ...[]byte) bool {
	var all struct{ EnabledPlugins map[string]bool }
	for _, data := range settings {
		_ = json.Unmarshal(plain.TrimBOM(data), &all) // Claude Code skips a broken file too
	}
	for name, on := range all.EnabledPlugins {
		if on && strings.HasPrefix(name, PluginName+"@") {
			return true
		}
	}
	return false
}
