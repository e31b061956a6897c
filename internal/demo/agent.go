package demo

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
)

// An agent is a scripted stand-in for a model. Like one, it has only its packet
// and the files in its folder to go by.
type agent struct {
	subject
	packet, folder string
	counted        map[[2]string]int // flaws, by criterion and evidence
	err            error
}

// Agent does what the prompt in RATCHET_PROMPT says, as `ratchet spawn` expects.
func Agent(web bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	a := &agent{subject: recipeScaler(), packet: os.Getenv("RATCHET_PROMPT")}
	a.counted = map[[2]string]int{}
	if web {
		a.subject = recipePage()
	}
	ticket := a.find("`ratchet packet (.+)`")
	if ticket == nil {
		return errors.New("this stand-in is started by `ratchet spawn`; try `ratchet demo loop`")
	}
	a.packet = a.run(".", nil, self, "packet", ticket[0])
	for a.err == nil && strings.Contains(a.packet, "ratchet record ") {
		fmt.Print(a.packet) // spawn saves this in gauntlet/rounds/N/logs
		a.folder = a.find("Your folder is `(.+)`")[0]
		a.packet = a.run(".", a.answer(), self, "record", ticket[0])
	}
	fmt.Println(`{"total_cost_usd": 0}`)
	return a.err
}

func (a *agent) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.packet, -1) {
		found = append(found, match[1])
	}
	return found
}

func (a *agent) run(dir string, stdin []byte, argv ...string) string {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil && a.err == nil {
		a.err = fmt.Errorf("%s: %w: %s", argv[1], err, out)
	}
	return string(out)
}

func (a *agent) read(name string) files.Tree {
	tree, err := files.ReadTree(filepath.Join(a.folder, name))
	a.err = errors.Join(a.err, err)
	return tree
}

func (a *agent) write(name, text string) {
	a.err = errors.Join(a.err, os.WriteFile(filepath.Join(a.folder, name), []byte(text), 0o644))
}

// asked returns the packet's criteria, in its order.
func (a *agent) asked() (named []criterion) {
	for _, id := range a.find("(?m)^- `(.+?)`: ") {
		for _, c := range a.criteria {
			if string(c.id) == id {
				named = append(named, c)
			}
		}
	}
	return named
}

func (a *agent) answer() []byte {
	title := a.find(`(?m)^# You are a (.+)`)[0]
	for _, job := range []struct {
		words string
		do    func() []byte
	}{
		{"builder", a.build}, {"capture script", a.capture}, {"rubric", a.rubric},
		{"packs", a.packs}, {"calibration", a.calibrate}, {"must show", a.expect},
		{"ballot", a.vote}, {"pick", a.pick}, {"critique", a.criticise},
		{"run-off", a.vote}, {"seam", a.seam}, {"grade", a.grade},
	} {
		if strings.Contains(title, job.words) {
			return job.do()
		}
	}
	a.err = fmt.Errorf("the stand-in has no script for a %s", title)
	return nil
}

func (a *agent) build() []byte {
	measured, choose := strings.Contains(a.packet, "\n## The metric\n"), a.choose
	if measured {
		choose = a.chooseForMetric
	}
	chosen := choose()
	for name, text := range chosen.edits {
		a.write("tree/"+name, text)
	}
	tree := filepath.Join(a.folder, "tree")
	a.run(tree, nil, "git", "add", "-A")
	a.run(tree, nil, "git", "commit", "-q", "--allow-empty", "-m", chosen.direction)
	body := state.BuildBody{Commit: "HEAD", Direction: chosen.direction}
	if !measured {
		a.see("tree")
		body.Capture = "seen"
	}
	return jsonx.Encode(body)
}

// see runs the work in one of the agent's folders, and leaves the evidence in "seen".
func (a *agent) see(work string) {
	seen := filepath.Join(a.folder, "seen")
	a.err = errors.Join(a.err, os.MkdirAll(seen, 0o755))
	a.runScript(a, filepath.Join(a.folder, work), seen)
}

// choose picks a move: by the builder's lead if it has one, or else the first not yet tried.
func (a *agent) choose() move {
	hint := strings.Join(a.find("Your approach: (.+)"), "")
	hinted := func(word string) bool { return strings.Contains(hint, word) }
	lead := slices.IndexFunc([]string{"smallest", "Rethink", "from the bar"}, hinted)
	aims := a.find("That gap is about `(.+?)`")
	switch {
	case strings.Contains(a.packet, state.Smoothing):
		return a.smoothing
	case aims == nil && !files.Exists(filepath.Join(a.folder, "tree", "run.json")):
		if lead < 0 {
			lead = 1 // the plain version
		}
		return a.firstVersions[lead%len(a.firstVersions)]
	case aims == nil:
		aims = []string{string(a.asked()[0].id)}
	}
	known := a.moves[aims[0]]
	if max(lead, 0) >= len(known) {
		return a.idle
	}
	if lead < 0 {
		untried := func(m move) bool { return !strings.Contains(a.packet, m.direction) }
		lead = slices.IndexFunc(known, untried)
	}
	return known[max(lead, 0)]
}

func (a *agent) capture() []byte {
	a.write("capture.sh", a.script)
	return jsonx.Encode(state.CaptureBody{Script: "capture.sh"})
}

func (a *agent) rubric() []byte {
	var body state.RubricBody
	for _, c := range a.asked() {
		body.Rubric = append(body.Rubric, state.Guide{Criterion: c.id, Look: c.file})
	}
	return jsonx.Encode(body)
}

func (a *agent) packs() []byte {
	control := a.read("control")
	isImage := func(c criterion) bool { return c.defect == "" }
	texts := slices.DeleteFunc(slices.Clone(a.criteria), isImage)
	var defects [2][]state.Name
	for p, pack := range []string{"pack", "alternate"} {
		for i := range 8 {
			c := texts[(p+i)%len(texts)]
			text := string(control[c.file].Data) + strings.Repeat("\n", p+i)
			if i < 3 {
				text, defects[p] = text+c.defect, append(defects[p], c.id)
			}
			a.write(fmt.Sprintf("%s/%d/%s", pack, i+1, c.file), text)
		}
	}
	return jsonx.Encode(state.PacksBody{Pack: defects[0], Alternate: defects[1]})
}
