package brief

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
)

// This file reads the sealed checks, and their criterion files.

type checkForm struct {
	Name    state.Name
	Path    string
	Binding *bool
	Pieces  []state.Name
}

func (r *reader) checks() {
	r.Plan.Checks, r.Sealed = []state.Check{}, files.Tree{}
	unique(r, "checks.%d.name", r.form.Checks, func(c checkForm) state.Name { return c.Name })
	for i, entry := range r.form.Checks {
		field := fmt.Sprintf("checks.%d", i)
		check := state.Check{Name: entry.Name, Pieces: entry.Pieces}
		for _, name := range entry.Pieces {
			if err := r.Plan.CheckPiece(name); err != nil {
				r.fail(field+".pieces", "%v", err)
			}
		}
		body := r.locate(field+".path", entry.Path)
		valid := body != "" && r.check(field, body, &check)
		if valid && entry.Binding != nil && *entry.Binding != check.Binding {
			r.fail(field+".binding", "is %v here and %v in the check's criterion file; "+
				"make the two agree", *entry.Binding, check.Binding)
		}
		r.Plan.Checks = append(r.Plan.Checks, check)
	}
	if len(r.Plan.Checks) == 0 {
		r.warn("checks", "there are none, so only judges can stop a candidate")
	}
	r.Sealed[layout.SealedIndex] = files.File{Data: jsonx.Encode(struct {
		Version jsonx.V1      `json:"version"`
		Checks  []state.Check `json:"checks"`
	}{Checks: r.Plan.Checks})}
	r.Plan.Sealed = r.Sealed.Hash()
}

// check reads a check's body and the criterion file beside it, and reports whether both are valid.
func (r *reader) check(field, path string, c *state.Check) bool {
	body, err := files.ReadSmall(path, maxBrief)
	if err == nil && strings.TrimSpace(string(body)) == "" {
		err = fmt.Errorf("%s is empty, and would pass anything; write the check in it",
			filepath.Base(path))
	}
	if err != nil {
		r.fail(field+".path", "%v", err)
		return false
	}
	beside := strings.TrimSuffix(path, filepath.Ext(path)) + ".toml"
	data, err := os.ReadFile(beside)
	if err != nil {
		r.fail(field+".path", "it has no criterion file; write %s, "+
			`with binding = true (or false) and measure = "what it checks"`, r.portable(beside))
		return false
	}
	var criterion struct {
		Binding          bool
		Measure, Timeout string
	}
	d, _ := load(r.portable(beside), data, "criterion", &criterion)
	c.Binding, c.Measure, c.Path = criterion.Binding, criterion.Measure, r.portable(path)
	c.Timeout = d.duration("timeout", criterion.Timeout, 5*time.Minute)
	r.problems = append(r.problems, d.problems...)
	r.Sealed[string(c.Name)+"/body"] = files.File{Data: body}
	r.Sealed[string(c.Name)+"/criterion.toml"] = files.File{Data: data}
	return len(d.problems) == 0
}
