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

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/state"
)

// An agent is a scripted stand-in for a model. Like one, it has only its packet
// and the files in its folder to go by.
type agent struct {
	packet, folder string
	careless       bool // it rates every calibration item equal
	err            error
}

// Agent does what the prompt in RATCHET_PROMPT says, as `ratchet spawn` expects.
func Agent() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	a := &agent{packet: os.Getenv("RATCHET_PROMPT"), careless: os.Getenv("RATCHET_MODEL") == "careless"}
	ticket := a.find("`ratchet packet (.+)`")
	if ticket == nil {
		return errors.New("this stand-in is started by `ratchet spawn`; try `ratchet demo loop`")
	}
	a.packet = a.run(".", nil, self, "packet", ticket[0])
	for a.err == nil && strings.Contains(a.packet, "ratchet record ") {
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

// gauges returns those of the packet's criteria, in its order.
func (a *agent) gauges() (named []gauge) {
	for _, id := range a.find("(?m)^- `(.+?)`: ") {
		if i := slices.IndexFunc(gauges, func(g gauge) bool { return g.id == id }); i >= 0 {
			named = append(named, gauges[i])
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
	} {
		if strings.Contains(title, job.words) {
			return job.do()
		}
	}
	a.err = fmt.Errorf("the stand-in has no script for a %s", title)
	return nil
}

func (a *agent) build() []byte {
	chosen := move{"Write a first version in awk", firstVersion}
	if aims := a.find("That gap is about `(.+?)`"); aims != nil {
		known := moves[aims[0]]
		untried := slices.IndexFunc(known, func(m move) bool { return !strings.Contains(a.packet, m.direction) })
		chosen = known[max(untried, 0)]
	}
	for name, text := range chosen.edits {
		a.write("tree/"+name, text)
	}
	tree := filepath.Join(a.folder, "tree")
	a.write("capture.txt", a.run(tree, []byte("250 g flour\n"), "sh", "scale.sh", "2"))
	a.run(tree, nil, "git", "add", "-A")
	a.run(tree, nil, "git", "commit", "-q", "--allow-empty", "-m", chosen.direction)
	return files.Encode(state.BuildBody{Commit: "HEAD", Direction: chosen.direction, Capture: "capture.txt"})
}

func (a *agent) capture() []byte {
	a.write("capture.sh", captureScript)
	return files.Encode(state.CaptureBody{Script: "capture.sh"})
}

func (a *agent) rubric() []byte {
	var body state.RubricBody
	for _, g := range a.gauges() {
		body.Rubric = append(body.Rubric, state.Guide{Criterion: state.Name(g.id), Look: g.file})
	}
	return files.Encode(body)
}

func (a *agent) packs() []byte {
	control := a.read("control")
	var on [2][]state.Name
	for p, pack := range []string{"pack", "alternate"} {
		for i := range 8 {
			g := gauges[(p+i)%len(gauges)]
			text := string(control[g.file].Data) + strings.Repeat("\n", p+i)
			if i < 3 {
				text, on[p] = g.spoil(text), append(on[p], state.Name(g.id))
			}
			a.write(fmt.Sprintf("%s/%d/%s", pack, i+1, g.file), text)
		}
	}
	return files.Encode(state.PacksBody{Pack: on[0], Alternate: on[1]})
}

// met counts the packet's criteria that some evidence meets.
func (a *agent) met(name string) (n int) {
	evidence := a.read(name)
	for _, g := range a.gauges() {
		if g.holds(evidence) {
			n++
		}
	}
	return n
}

func (a *agent) calibrate() []byte {
	var body state.CalibrationBody
	for i := range 10 {
		rating := adjudicate.Equal
		if !a.careless && a.met(fmt.Sprint("calibration/", i+1)) < a.met("calibration/control") {
			rating = adjudicate.Worse
		}
		body.Ratings = append(body.Ratings, rating)
	}
	return files.Encode(body)
}

func (a *agent) expect() []byte {
	var body state.ExpectBody
	for _, g := range a.gauges() {
		body.Expect = append(body.Expect, state.Expectation{Criterion: state.Name(g.id), MustShow: g.text + ", in " + g.file})
	}
	return files.Encode(body)
}

func better(a, b bool) adjudicate.Label {
	switch {
	case a == b:
		return adjudicate.Tie
	case a:
		return adjudicate.A
	}
	return adjudicate.B
}

func (a *agent) vote() []byte {
	var body state.BallotBody
	for _, g := range a.gauges() {
		inA, inB := g.holds(a.read("slate/A")), g.holds(a.read("slate/B"))
		body.Rulings = append(body.Rulings, adjudicate.Ruling{
			Criterion: g.id, Pick: better(inA, inB), Citation: fmt.Sprintf("met in A/%s: %v; in B/%s: %v", g.file, inA, g.file, inB),
		})
	}
	return files.Encode(body)
}

func (a *agent) pick() []byte {
	inA, inB := a.met("slate/A"), a.met("slate/B")
	return files.Encode(state.PickBody{Pick: better(inA > inB, inB > inA), Citation: fmt.Sprintf("A meets %d criteria, and B %d", inA, inB)})
}

func (a *agent) criticise() []byte {
	seen := filepath.Join(a.folder, "seen")
	a.err = errors.Join(a.err, os.MkdirAll(seen, 0o755))
	a.run(filepath.Join(a.folder, "work"), nil, "env", "SEAL_RUN=sh scale.sh", "CAPTURE_DIR="+seen, "TMPDIR="+a.folder, "sh", "-c", captureScript)
	body := state.CritiqueBody{Reached: "I scaled a recipe, and gave a bad factor", ReachedEnd: new(true)}
	var gaps []state.Assignment
	for _, g := range a.gauges() {
		met := g.holds(a.read("seen"))
		body.Verdicts = append(body.Verdicts, state.Finding{Criterion: state.Name(g.id), Met: &met, Citation: "I ran it; see " + g.file})
		if !met {
			gaps = append(gaps, state.Assignment{Text: g.gap, Criteria: []state.Name{state.Name(g.id)}})
		}
	}
	if len(gaps) == 0 {
		gaps = []state.Assignment{{Text: "Nothing is left but taste.", Criteria: []state.Name{body.Verdicts[0].Criterion}}}
	}
	body.Gap, body.Seen = gaps[0], gaps[1:]
	for _, name := range a.find(`\{"state": "(.+?)"`) {
		entered := strings.Contains(name, "/typical/") || strings.Contains(name, "/invalid/")
		body.States = append(body.States, state.Visit{State: state.Name(name), Entered: &entered, Evidence: "I tried one good factor and one bad"})
	}
	return files.Encode(body)
}
