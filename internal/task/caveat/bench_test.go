package caveat

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkLargeChange edits every test in 1,000 files of 40 each.
func BenchmarkLargeChange(b *testing.B) {
	before, after := tree{}, tree{}
	for i := range 1000 {
		name := fmt.Sprintf("src/%d.test.js", i)
		for j := range 40 {
			before[name] += fmt.Sprintf("it('case %d', () => {\n  const x = make(%d)\n"+
				"  expect(x.old()).toBe(1)\n})\n", j, i)
		}
		after[name] = strings.ReplaceAll(before[name], "old", "new")
	}
	for b.Loop() {
		find([]string{"npx jest"}, before, after)
	}
}
