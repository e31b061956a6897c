package install

import (
	"flag"
	"os"
	"slices"
	"testing"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/kit"
)

var writePlugin = flag.Bool("write-plugin", false, "write the Claude Code plugin's generated files")

// The plugin has the hooks, the skill and the roles that `ratchet install` writes.
func TestPluginIsUpToDate(t *testing.T) {
	h := harness.Get(adapters.Claude)
	want, err := kit.ForHarness(h.ID)
	if err != nil {
		t.Fatal(err)
	}
	type hook struct {
		Type      string `json:"type"`
		Command   string `json:"command"`
		Timeout   int    `json:"timeout"`
		OnFailure string `json:"onFailure,omitempty"`
	}
	events := map[string][]map[string][]hook{}
	for _, event := range slices.Concat(h.Events, h.LoopEvents, h.RouteEvents, h.EndEvents, h.StartEvents) {
		k := hook{"command", `sh "${CLAUDE_PLUGIN_ROOT}/hooks/run.sh" ` + event, h.Timeout, ""}
		if event == harness.Before {
			k.Command, k.OnFailure = k.Command+" || exit 2", "block"
		}
		events[event] = []map[string][]hook{{"hooks": {k}}}
	}
	want["hooks/hooks.json"] = jsonx.Encode(map[string]any{"hooks": events})
	for name, data := range want {
		path := "../../plugin/" + name
		if *writePlugin {
			err = files.Write(path, data, 0o644)
		}
		if got, _ := os.ReadFile(path); err != nil || !sameText(got, data) {
			t.Errorf("plugin/%s is out of date (%v); run this test with -write-plugin", name, err)
		}
	}
}
