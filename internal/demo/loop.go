package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
)

// Loop plays a whole run on a tier, with drive.sh and the real commands. If dir
// is given, the repository is made there and kept.
func Loop(ctx context.Context, out io.Writer, tier, dir string) error {
	if tier != "duel" {
		return fmt.Errorf("there is no tier %.40q; use duel", tier)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give a new folder", dir)
	}
	if dir != "" {
		var err error
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	return perform(ctx, out, dir, LoopFiles(), func(s *stage) {
		s.print("A run that builds a recipe scaler. The commands and drive.sh are real. The agents are\n" +
			"scripted stand-ins, not models: each goes by its packet and its own folder alone.\n\n")
		s.show("you", "ratchet loop init brief/BRIEF.toml", 0)
		s.stream("you", "sh gauntlet/drive.sh")
		s.show("you", "ratchet verify", 0)
		s.show("you", "printf '250 g flour\\n2 cup buttermilk\\n' | sh scale.sh 1.5", 0)
		if dir != "" {
			s.print("\nThe repository is kept, at %s.\n", dir)
		}
	})
}

// LoopFiles returns the repository that the loop demo starts from.
func LoopFiles() map[string]string {
	brief := `version = 1
goal = "A command that scales a recipe by a factor, and prints a list that a cook can use."

[bar]
name = "a finished recipe scaler"
path = "bar"
measure = "Meets all 4 criteria on a recipe of three lines"

[cap]
rounds = 6

[[checks]]
name = "halves"
path = "halves.sh"
`
	for _, name := range []string{"maker", "keen", "careless", "steady"} {
		brief += fmt.Sprintf("\n[[models]]\nname = %q\nvendor = \"%s-labs\"\ncommand = \"ratchet demo agent\"\n", name, name)
	}
	for _, g := range gauges {
		brief += fmt.Sprintf("\n[[criteria]]\nid = %q\ntext = %q\nmeasure = \"What %s shows\"\n", g.id, g.text, g.file)
	}
	content := map[string]string{
		"README.md": "# scale\n\nScales a recipe.\n", ".gitignore": "/brief/\n", "brief/BRIEF.toml": brief, "brief/halves.sh": sealedCheck,
		"brief/halves.toml": "binding = true\nmeasure = \"Small amounts are never rounded down\"\n",
	}
	bar := maps.Clone(firstVersion)
	maps.Copy(bar, map[string]string{"layout.awk": goodLayout, "amounts.awk": goodAmounts, "errors.awk": goodErrors, "heading.awk": goodHeading})
	for name, text := range bar {
		content["brief/bar/"+name] = text
	}
	return content
}
