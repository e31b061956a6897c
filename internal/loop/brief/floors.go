package brief

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/browser/capture"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/kit"
	"ratchet/seal/floors"
)

type floorForm struct {
	Binding          bool
	Measure, Timeout string
	Tolerance        *float64
	NotApplicable    *string `json:"not_applicable"`
}

// floors reads each floor's criterion file. The user's settings override the kit's.
func (r *reader) floors() {
	own := map[floors.Name]string{}
	entries, _ := os.ReadDir(filepath.Join(r.dir, layout.Floors)) // most briefs have none
	for _, e := range entries {
		stem, isTOML := strings.CutSuffix(strings.ToLower(e.Name()), ".toml")
		name, path := floors.Name(stem), filepath.Join(r.dir, layout.Floors, e.Name())
		switch {
		case !isTOML || strings.HasPrefix(stem, "."):
		case !slices.Contains(floors.Names(), name):
			r.warn("", "%s is not read: the floors are %v", r.portable(path), floors.Names())
		case own[name] != "":
			const twice = "this floor has two files, in different letter case; remove one"
			r.problems = append(r.problems, Problem{r.portable(path), 1, "", twice})
		default:
			own[name] = path
		}
	}
	for _, name := range floors.Names() {
		r.Plan.Floors = append(r.Plan.Floors, r.floor(name, own[name]))
	}
}

func (r *reader) floor(name floors.Name, path string) state.Floor {
	var form floorForm
	data, _ := kit.Files.ReadFile(layout.Floors + "/" + string(name) + ".toml") // each has one
	d, _ := load("", data, "floor", &form)
	if path != "" {
		data, err := files.ReadSmall(path, maxBrief)
		if d, _ = load(r.portable(path), data, "floor", &form); err != nil {
			d.fail("", "%v", err)
		}
	}
	f := state.Floor{Name: state.Name(name), Binding: form.Binding, Measure: form.Measure}
	f.Timeout = d.duration("timeout", form.Timeout, 0)
	if form.NotApplicable != nil {
		if f.NotApplicable = strings.TrimSpace(*form.NotApplicable); f.NotApplicable == "" {
			d.fail("not_applicable",
				"must say why the floor does not apply; to have it run, take the line out")
		} else if f.Binding {
			d.fail("binding", "is true, and the floor is said not to apply; choose one")
		}
	}
	if form.Tolerance != nil {
		if f.Tolerance = *form.Tolerance; name != floors.Weight {
			d.fail("tolerance", "is only for the weight floor")
		} else if f.Tolerance < 1 {
			d.fail("tolerance", "is in percent, and must be 1 or more, as in tolerance = 50")
		}
	}
	r.problems = append(r.problems, d.problems...)
	return f
}

// floorSteps reads the steps that reach another state for the floors to run on.
func (r *reader) floorSteps() {
	const field = "floors.steps"
	if r.form.Floors.Steps == "" {
		return
	}
	path, err := r.resolve(r.form.Floors.Steps)
	if err != nil {
		r.fail(field, "there is no file %.100q; paths start at the brief's own folder",
			r.form.Floors.Steps)
		return
	}
	var plan capture.Plan
	data, err := files.ReadSmall(path, capture.MaxPlan)
	if err == nil {
		plan, err = capture.Parse(data)
	}
	if err != nil {
		r.fail(field, "%v", err)
	}
	r.Plan.Steps = string(jsonx.EncodeLine(plan))
}
