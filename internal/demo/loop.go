package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ratchet/internal/loop/state"
)

// Loop plays a whole run on a tier, with drive.sh and the real commands. If dir
// is given, the repository is made there and kept.
func Loop(ctx context.Context, out io.Writer, tier state.Name, dir string) error {
	if !slices.Contains(state.Tiers(), tier) {
		return fmt.Errorf("there is no tier %.40q; use one of %v", tier, state.Tiers())
	}
	return playLoop(ctx, out, dir, "a recipe scaler", LoopFiles(tier), "printf '250 g flour\\n2 cup buttermilk\\n' | sh scale.sh 1.5")
}

// playLoop plays a run that builds what from content, and then the line use, if any.
func playLoop(ctx context.Context, out io.Writer, dir, what string, content map[string]string, use string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give a new folder", dir)
	}
	if dir != "" {
		var err error
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	return perform(ctx, out, dir, content, func(s *stage) {
		s.print("A run that builds %s.\nThe commands and drive.sh are real. The agents are scripted stand-ins, not models:\n"+
			"each goes by its packet and its own folder alone.\n\n", what)
		s.show("you", "ratchet loop init brief/BRIEF.toml", 0)
		s.stream("you", "sh gauntlet/drive.sh")
		s.show("you", "ratchet verify", 0)
		if use != "" {
			s.show("you", use, 0)
		}
		if dir != "" {
			s.print("\nThe repository is kept, at %s. Open gauntlet/progress.html there to see how the run went.\n", dir)
		} else {
			s.print("\nWith --dir FOLDER the run is kept, with its progress page, gauntlet/progress.html.\n")
		}
	})
}

const briefHead = `version = 1
tier = %q
goal = "A command that scales a recipe by a factor, and prints a list that a cook can use."

[bar]
name = "a finished recipe scaler"
path = "bar"
measure = "Meets every criterion on a recipe of three lines"

[cap]
rounds = 6

[[checks]]
name = "halves"
path = "halves.sh"
`

// LoopFiles returns the repository that a tier's demo starts from. The duel has
// one piece, and the others one for each criterion. The gauntlet's starts from a
// first version, and has two criteria.
func LoopFiles(tier state.Name) map[string]string {
	content := map[string]string{
		"README.md": "# scale\n\nScales a recipe.\n", ".gitignore": "/brief/\n", "brief/halves.sh": fmt.Sprintf(sealedCheck, "0.25|0.3"),
		"brief/halves.toml": "binding = true\nmeasure = \"Small amounts come out right\"\n",
	}
	brief, criteria := fmt.Sprintf(briefHead, tier), gauges
	if tier == state.Gauntlet {
		maps.Copy(content, firstVersion)
		brief, criteria, content["brief/halves.sh"] = brief+"pieces = [\"amounts\"]\n", gauges[:2], fmt.Sprintf(sealedCheck, "0.3")
	}
	brief += models("ratchet demo agent")
	for _, g := range criteria {
		brief += g.criterion()
		if tier != state.Duel {
			brief += fmt.Sprintf("pieces = [%q]\n\n[[pieces]]\nname = %q\ngoal = %q\n", g.id, g.id, g.text)
		}
		if tier == state.Gauntlet {
			brief += "compare = \"Scale one recipe with both\"\nrounds = 3\ncapture = '''\n" + captureScript + "'''\n"
		}
	}
	content["brief/BRIEF.toml"] = brief
	for name, text := range with(map[string]string{"layout.awk": goodLayout, "amounts.awk": goodAmounts, "errors.awk": goodErrors, "heading.awk": ruledHeading}) {
		content["brief/bar/"+name] = text
	}
	return content
}

// models returns a brief's models, all played by one command.
func models(command string) (toml string) {
	for _, name := range []string{"maker", "keen", "careless", "steady"} {
		toml += fmt.Sprintf("\n[[models]]\nname = %q\nvendor = \"%s-labs\"\ncommand = %q\n", name, name, command)
	}
	return toml
}

// criterion returns a gauge's entry in a brief.
func (g gauge) criterion() string {
	return fmt.Sprintf("\n[[criteria]]\nid = %q\ntext = %q\nmeasure = \"What %s shows\"\n", g.id, g.text, g.file)
}
