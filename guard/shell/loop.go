package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxIterations is how many iterations of a while loop are followed one by one, not
// counting those that read a known line. After that, one merged state covers the rest.
const maxIterations = 200

// iterate reads a loop's body once. It returns the states that loop again,
// and adds those that leave to left.
func (r *reader) iterate(states []state, body []*syntax.Stmt, left *[]state) (again []state) {
	for i := range states {
		states[i].loops++
	}
	for _, s := range r.list(states, body) {
		s.loops--
		stays := s.jump.kind == noJump || s.jump == jump{continuing, 1}
		if s.jump.kind == breaking || s.jump.kind == continuing {
			if s.jump.loops--; s.jump.loops == 0 {
				s.jump = jump{}
			}
		}
		if stays {
			again = append(again, s)
		} else {
			*left = append(*left, s)
		}
	}
	*left = r.join(*left)
	return r.join(again)
}

// repeat reads a loop until another iteration would show nothing new. Each one
// begins with test, which leaves its result in the states' status, and ends with step.
func (r *reader) repeat(
	s state, test func(state) []state, body []*syntax.Stmt, step func(*state),
) []state {
	r.openLoops++
	defer func() { r.openLoops-- }()
	var left []state
	exact := 0
	for states := []state{s}; len(states) > 0; {
		yes, no := fork(r.each(states, test))
		left = append(left, withStatus(no, either)...)
		var next []state
		r.uncertainIf(len(left) > 0, s, func() { next = r.iterate(yes, body, &left) })
		for i := range next {
			step(&next[i])
		}
		next = slices.DeleteFunc(next, func(n state) bool { return n.indexIn(states) >= 0 })
		if len(next) > 0 && next[0].offset == states[0].offset {
			exact++
		}
		if len(next) > 0 && (len(no) > 0 || exact > maxIterations) {
			merged := states[0]
			for _, other := range slices.Concat(states[1:], next) {
				merged.merge(&other)
			}
			if len(states) == 1 && merged.same(&states[0]) {
				left = append(left, merged)
				break
			}
			next = []state{merged}
		}
		states = next
	}
	if len(left) == 0 { // an endless loop: read what follows it anyway
		left = append(left, s)
	}
	return r.join(left)
}

func (r *reader) whileLoop(s state, cmd *syntax.WhileClause) []state {
	test := func(s state) []state { return negateIf(cmd.Until, r.list([]state{s}, cmd.Cond)) }
	return r.repeat(s, test, cmd.Do, func(*state) {})
}

func (r *reader) forLoop(s state, cmd *syntax.ForClause) []state {
	switch loop := cmd.Loop.(type) {
	case *syntax.WordIter:
		items := s.args
		if loop.InPos.IsValid() {
			items = r.items(&s, loop.Items...)
		}
		return r.forEach(s, loop.Name.Value, items, cmd.Do)
	case *syntax.CStyleLoop:
		r.arithmetic(&s, loop.Init)
		return r.repeat(s, func(s state) []state {
			s.status = r.arithmetic(&s, loop.Cond)
			return []state{s}
		}, cmd.Do, func(s *state) { r.arithmetic(s, loop.Post) })
	}
	return []state{s}
}

func (r *reader) forEach(s state, name string, items []string, body []*syntax.Stmt) []state {
	var left []state
	states := []state{s}
	names := strings.Split(name, ",") // zsh can take several items at a time
	if s.zsh.on && listed(zshSpecials, name) || len(names) > 1 && anyUnknown(items) {
		r.markUnsure()
	}
	for group := range slices.Chunk(items, len(names)) {
		take := func(s *state) {
			for i, name := range names {
				item := ""
				if i < len(group) {
					item = group[i]
				} else if anyUnknown(group) {
					item = anything
				}
				s.set(name, scalar(item))
			}
		}
		for i := range states {
			take(&states[i])
		}
		if !anyUnknown(group) {
			r.uncertainIf(len(left) > 0, s, func() { states = r.iterate(states, body, &left) })
			continue
		}
		// An unknown item may stand for any number of words, including none.
		states = r.each(states, func(s state) []state {
			return r.repeat(s, func(s state) []state {
				take(&s)
				s.status = either
				return []state{s}
			}, body, func(*state) {})
		})
	}
	return r.join(append(states, left...))
}
