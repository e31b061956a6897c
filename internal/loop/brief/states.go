package brief

import (
	"cmp"
	"maps"
	"slices"

	"ratchet/internal/loop/state"
)

// maxCombinations is how many the axes' values may make.
const maxCombinations = 1000

// axes reads those of the state map, in the order of their lines.
func (r *reader) axes() {
	field := func(name state.Name) string { return "states." + string(name) }
	names := slices.SortedFunc(maps.Keys(r.form.States), func(a, b state.Name) int {
		return cmp.Or(r.lines[field(a)]-r.lines[field(b)], cmp.Compare(a, b))
	})
	combinations := 1
	for _, name := range names {
		values := r.form.States[name]
		unique(r, field(name)+".%d", values, func(value state.Name) state.Name { return value })
		r.Plan.Axes = append(r.Plan.Axes, state.Axis{Name: name, Values: values})
		combinations *= len(values)
	}
	if combinations > maxCombinations {
		r.fail("states", "its axes make %d combinations, and may make %d; give fewer values",
			combinations, maxCombinations)
	}
}
