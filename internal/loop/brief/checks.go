package brief

import (
	"errors"
	"fmt"
	"io/fs"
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
		check.Binding = entry.Binding == nil || *entry.Binding // unless a criterion file says
		valid := body != "" && r.check(field, body, &check)
		if valid && entry.Binding != nil && *entry.Binding != check.Binding {
			r.fail(field+".binding", "is %v here and %v in the check's criterion file; "+
				"make the two agree", *entry.Binding, check.Binding)
		}
		r.Plan.Checks = append(r.Plan.Checks, check)
	}
	if len(r.Plan.Checks) == 0 && r.Plan.Rules().Measured {
		r.warn("checks", "there are none, so a wrong answer wins if its number is better")
	} else if len(r.Plan.Checks) == 0 {
		r.warn("checks", "there are none, so only judges can stop a candidate")
	}
	r.Sealed[layout.SealedIndex] = files.File{Data: jsonx.Encode(struct {
		Version jsonx.V1      `json:"version"`
		Checks  []state.Check `json:"checks"`
	}{Checks: r.Plan.Checks})}
}

// script returns the content of a sealed script, or nil.
func (r *reader) script(field, path string) []byte {
	body, err := files.ReadSmall(path, maxBrief)
	if err == nil && strings.TrimSpace(string(body)) == "" {
		err = fmt.Errorf("%s is empty, and would pass anything; write the script in it",
			filepath.Base(path))
	}
	if err != nil {
		r.fail(field, "%v", err)
		return nil
	}
	return body
}

// check reads a check's body and the criterion file beside it, and reports whether both are valid.
// In the metric tier that file is optional.
func (r *reader) check(field, path string, c *state.Check) bool {
	body := r.script(field+".path", path)
	if body == nil {
		return false
	}
	beside := strings.TrimSuffix(path, filepath.Ext(path)) + ".toml"
	data, err := os.ReadFile(beside)
	if errors.Is(err, fs.ErrNotExist) && r.Plan.Rules().Measured {
		data = fmt.Appendf(nil, "binding = %v\nmeasure = \"It passes\"\n", c.Binding)
	} else if err != nil {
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
	r.Sealed[layout.SealedCheck(string(c.Name))] = files.File{Data: body}
	r.Sealed[string(c.Name)+"/criterion.toml"] = files.File{Data: data}
	return len(d.problems) == 0
}
