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
	careless       bool // it rates every calibration item equal
	err            error
}

// Agent does what the prompt in RATCHET_PROMPT says, as `ratchet spawn` expects.
func Agent() error { return act(recipeScaler()) }

// WebAgent is [Agent] for the web demo.
func WebAgent() error { return act(recipePage()) }

func act(on subject) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	a := &agent{subject: on, packet: os.Getenv("RATCHET_PROMPT"), careless: os.Getenv("RATCHET_MODEL") == "careless"}
	ticket := a.find("`ratchet packet (.+)`")
	if ticket == nil {
		return errors.New("this stand-in is started by `ratchet spawn`; try `ratchet demo loop`")
	}
	a.packet = a.run(".", nil, self, "packet", ticket[0])
	for a.err == nil && strings.Contains(a.packet, "ratchet record ") {
		fmt.Print(a.packet) // which spawn keeps, in gauntlet/rounds/N/logs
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

// criteria returns the gauges of the packet's criteria, in its order.
func (a *agent) criteria() (named []gauge) {
	for _, id := range a.find("(?m)^- `(.+?)`: ") {
		if i := slices.IndexFunc(a.gauges, func(g gauge) bool { return g.id == id }); i >= 0 {
			named = append(named, a.gauges[i])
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
		{"builder", a.build}, {"capture script", a.capture}, {"rubric", a.rubric}, {"packs", a.packs}, {"calibration", a.calibrate},
		{"must show", a.expect}, {"ballot", a.vote}, {"pick", a.pick}, {"critique", a.criticise},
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
	chosen := a.choose()
	for name, text := range chosen.edits {
		a.write("tree/"+name, text)
	}
	tree := filepath.Join(a.folder, "tree")
	a.run(tree, nil, "git", "add", "-A")
	a.run(tree, nil, "git", "commit", "-q", "--allow-empty", "-m", chosen.direction)
	a.see("tree")
	return jsonx.Encode(state.BuildBody{Commit: "HEAD", Direction: chosen.direction, Capture: "seen"})
}

// see runs the work in one of the agent's folders, and leaves the evidence in "seen".
func (a *agent) see(work string) {
	seen := filepath.Join(a.folder, "seen")
	a.err = errors.Join(a.err, os.MkdirAll(seen, 0o755))
	a.look(a, filepath.Join(a.folder, work), seen)
}

// choose picks a move: by its lead if it has one, and else the first not yet tried.
func (a *agent) choose() move {
	lead := slices.IndexFunc([]string{"smallest", "Rethink", "from the bar"}, func(word string) bool {
		return strings.Contains(strings.Join(a.find("Your lead: (.+)"), ""), word)
	})
	aims := a.find("That gap is about `(.+?)`")
	switch {
	case strings.Contains(a.packet, state.Smoothing):
		return a.smoothing
	case aims == nil && !files.Exists(filepath.Join(a.folder, "tree", "run.json")):
		return a.firstVersions[map[int]int{-1: 1, 1: 1, 2: 2}[lead]%len(a.firstVersions)] // with no lead, the plain one
	case aims == nil:
		aims = []string{a.criteria()[0].id}
	}
	known := a.moves[aims[0]]
	if max(lead, 0) >= len(known) {
		return a.idle
	}
	if lead < 0 {
		lead = slices.IndexFunc(known, func(m move) bool { return !strings.Contains(a.packet, m.direction) })
	}
	return known[max(lead, 0)]
}

func (a *agent) capture() []byte {
	a.write("capture.sh", a.script)
	return jsonx.Encode(state.CaptureBody{Script: "capture.sh"})
}

func (a *agent) rubric() []byte {
	var body state.RubricBody
	for _, g := range a.criteria() {
		body.Rubric = append(body.Rubric, state.Guide{Criterion: state.Name(g.id), Look: g.file})
	}
	return jsonx.Encode(body)
}

func (a *agent) packs() []byte {
	control := a.read("control")
	texts := slices.DeleteFunc(slices.Clone(a.gauges), func(g gauge) bool { return g.defect == "" })
	var on [2][]state.Name
	for p, pack := range []string{"pack", "alternate"} {
		for i := range 8 {
			g := texts[(p+i)%len(texts)]
			text := string(control[g.file].Data) + strings.Repeat("\n", p+i)
			if i < 3 {
				text, on[p] = text+g.defect, append(on[p], state.Name(g.id))
			}
			a.write(fmt.Sprintf("%s/%d/%s", pack, i+1, g.file), text)
		}
	}
	return jsonx.Encode(state.PacksBody{Pack: on[0], Alternate: on[1]})
}
