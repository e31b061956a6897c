package kit

import (
	"bytes"
	"strings"
	"text/template"
)

// Skill is the name of the skill that starts and drives a run.
const Skill = "ratchet-loop"

// ForHarness returns the skill and the role definitions for "claude" or "grok",
// by their paths in that harness's folder.
func ForHarness(harness string) (map[string][]byte, error) {
	t, err := template.ParseFS(Files, "skill/SKILL.md", "roles/*")
	if err != nil {
		return nil, err
	}
	all := map[string][]byte{}
	for _, file := range t.Templates() {
		folder := "agents/"
		switch {
		case file.Name() == "SKILL.md":
			folder = "skills/" + Skill + "/"
		case !strings.HasSuffix(file.Name(), ".md"):
			continue
		}
		var text bytes.Buffer
		if err := file.Execute(&text, struct{ Harness string }{harness}); err != nil {
			return nil, err
		}
		all[folder+file.Name()] = text.Bytes()
	}
	return all, nil
}
