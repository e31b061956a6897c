package brief

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"ratchet/adjudicate"
	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
)

// This file reads the [metric] table.

type metricForm struct {
	Name, Better, From state.Name
	Path, Timeout      string
	Exact              bool
	Least              json.RawMessage // a number, or text
	Risk               float64
	Builders           int
	Frozen             contract.Globs
	Guards             []struct {
		Name, Better state.Name
		Worsen       json.RawMessage
	}
}

func (r *reader) metric() {
	form, measured := r.form.Metric, r.Plan.Rules().Measured
	switch {
	case measured && form == nil:
		r.fail("metric", "is missing; this tier needs a [metric] table with a name, "+
			`the path of a script, and better = "lower" or "higher"`)
	case !measured && form != nil:
		r.fail("metric", `is only for tier = "metric"`)
	case !measured && r.form.Frozen != nil:
		r.fail("frozen", `is only for tier = "metric"`)
	case measured && len(r.Plan.Pieces) > 1:
		r.fail("pieces", "the metric tier has one number, and so no pieces; leave them out")
	}
	if !measured || form == nil {
		return
	}
	m := &state.Metric{Name: form.Name, Builders: cmp.Or(form.Builders, 1)}
	m.From = oneOf(r, "metric.from", cmp.Or(form.From, state.Name(state.FromLine)),
		state.FromLine, state.FromOutput, state.FromTime)
	m.Test = adjudicate.Test{
		Better: r.direction("metric.better", form.Better), Exact: form.Exact,
		Least: r.margin("metric.least", form.Least), Risk: cmp.Or(form.Risk, 0.01),
	}
	m.Timeout = r.duration("metric.timeout", form.Timeout, 10*time.Minute)
	for i, g := range form.Guards {
		field := fmt.Sprintf("metric.guards.%d.", i)
		if slices.Contains(m.Names(), g.Name) {
			r.fail(field+"name", "%q is used twice; a guard is another number of the script", g.Name)
		}
		m.Guards = append(m.Guards, state.Guard{Name: g.Name, Guard: adjudicate.Guard{
			Better: r.direction(field+"better", g.Better),
			Worsen: r.margin(field+"worsen", g.Worsen),
		}})
	}
	if m.Better == adjudicate.Lower && m.Least.Percent && m.Least.Amount >= 100 {
		r.warn("metric.least", "is the whole reading, so hardly any attempt can win")
	}
	if m.Exact && m.From == state.FromTime {
		r.fail("metric.exact", "a running time is never exact; leave this out")
	} else if len(m.Guards) > 0 && m.From == state.FromOutput {
		r.fail("metric.from", "guards need a METRIC line for each number; leave this out")
	}
	if path := r.locate("metric.path", form.Path); path != "" {
		m.Path = r.portable(path)
		r.Sealed[layout.SealedMetric] = files.File{Data: r.script("metric.path", path)}
	}
	m.Frozen, r.Plan.Metric = r.frozen(slices.Concat(r.form.Frozen, form.Frozen)), m
}

func oneOf[T ~string](r *reader, field string, given state.Name, valid ...T) T {
	if !slices.Contains(valid, T(given)) {
		r.fail(field, "%.40q is not one of %q", given, valid)
	}
	return T(given)
}

func (r *reader) direction(field string, given state.Name) adjudicate.Direction {
	return oneOf(r, field, given, adjudicate.Lower, adjudicate.Higher)
}

func (r *reader) margin(field string, given json.RawMessage) (m adjudicate.Margin) {
	if given != nil {
		if err := m.UnmarshalText([]byte(strings.Trim(string(given), `"`))); err != nil {
			r.fail(field, "%v", err)
		}
	}
	return m
}

func (r *reader) frozen(typed contract.Globs) contract.Globs {
	const field = "metric.frozen"
	globs, err := typed.Clean("the")
	if err != nil {
		r.fail(field, "%v", err)
	} else if len(globs) == 0 {
		return nil
	}
	tracked, _ := r.repo.Names("ls-tree", "-r", "-z", "--name-only", "HEAD") // it may have no commit
	if open := slices.DeleteFunc(slices.Clone(tracked), globs.Recursive().Match); len(open) == 0 {
		r.warn(field, "covers every committed file, so a builder has nothing to change")
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(tracked, contract.Globs{glob}.Recursive().Match) {
			r.warn(field, "%q matches no committed file; a glob starts at the repository's root", glob)
		}
	}
	return globs
}
