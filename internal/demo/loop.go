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
	if tier == state.ByMetric {
		return playLoop(ctx, out, dir, "speeds up a word lister, under real timing noise", "",
			metricFiles())
	}
	const use = `printf '250 g flour\n2 cup buttermilk\n' | sh scale.sh 1.5`
	return playLoop(ctx, out, dir, "builds a recipe scaler", use, LoopFiles(tier))
}

// playLoop plays a run that starts from content and does what. Then it runs the line use, if any.
func playLoop(ctx context.Context, out io.Writer, dir, what, use string, content fileSet) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give a new folder", dir)
	}
	if dir != "" {
		var err error
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	return inSandbox(ctx, out, dir, content, func(s *sandbox) {
		s.print("A run that %s.\n", what)
		s.print("The commands and drive.sh are real. The agents are scripted stand-ins, not " +
			"models:\neach goes by its packet and its own folder alone.\n\n")
		s.show("you", "ratchet loop init brief/BRIEF.toml", 0)
		s.stream("you", "sh gauntlet/drive.sh")
		s.show("you", "ratchet verify", 0)
		if use != "" {
			s.show("you", use, 0)
		}
		if dir != "" {
			s.print("\nThe repository is kept, at %s. "+
				"Open gauntlet/progress.html there to see how the run went.\n", dir)
		} else {
			s.print("\nWith --dir FOLDER the run is kept, with its progress page, " +
				"gauntlet/progress.html.\n")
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
	content := fileSet{
		"README.md":         "# scale\n\nScales a recipe.\n",
		".gitignore":        "/brief/\n",
		"brief/halves.sh":   fmt.Sprintf(sealedCheck, "0.25|0.3"),
		"brief/halves.toml": "binding = true\nmeasure = \"Small amounts come out right\"\n",
	}
	brief, criteria := fmt.Sprintf(briefHead, tier), recipeCriteria
	if tier == state.Gauntlet {
		maps.Copy(content, firstVersion)
		content["brief/halves.sh"] = fmt.Sprintf(sealedCheck, "0.3")
		brief, criteria = brief+"pieces = [\"amounts\"]\n", criteria[:2]
	}
	brief += models("ratchet demo agent")
	for _, c := range criteria {
		brief += c.toml()
		if tier != state.Duel {
			const piece = "pieces = [%q]\n\n[[pieces]]\nname = %[1]q\ngoal = %q\n"
			brief += fmt.Sprintf(piece, c.id, c.text)
		}
		if tier == state.Gauntlet {
			brief += "compare = \"Scale one recipe with both\"\nrounds = 3\n" +
				"capture = '''\n" + captureScript + "'''\n"
		}
	}
	content["brief/BRIEF.toml"] = brief
	for name, text := range edited(firstVersion, goodLayout, goodAmounts, goodErrors,
		ruledHeading) {
		content["brief/bar/"+name] = text
	}
	return content
}

// models returns a brief's models, all played by one command.
func models(command string) (toml string) {
	const model = "\n[[models]]\nname = %q\nvendor = \"%[1]s-labs\"\ncommand = %q\n"
	for _, name := range []string{"maker", "keen", "careless", "steady"} {
		toml += fmt.Sprintf(model, name, command)
	}
	return toml
}

// toml returns the criterion's entry in a brief.
func (c criterion) toml() string {
	const entry = "\n[[criteria]]\nid = %q\ntext = %q\nmeasure = \"What %s shows\"\n"
	return fmt.Sprintf(entry, c.id, c.text, c.file)
}
