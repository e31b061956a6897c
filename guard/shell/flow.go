package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// list reads statements in turn, from each of the states.
func (r *reader) list(states []state, stmts []*syntax.Stmt) []state {
	for _, stmt := range stmts {
		states = r.each(states, func(s state) []state { return r.stmt(s, stmt) })
	}
	return states
}

// each takes one step from every state that is not jumping elsewhere.
func (r *reader) each(states []state, step func(state) []state) []state {
	if len(states) == 1 && states[0].jump.kind == noJump {
		return step(states[0])
	}
	alive := 0
	for _, s := range states {
		if s.jump.kind != exiting || s.out != nil {
			alive++
		}
	}
	var next []state
	for _, s := range states {
		if s.jump.kind != noJump {
			next = append(next, s)
			continue
		}
		r.uncertainIf(alive > 1, s, func() { next = append(next, step(s)...) })
	}
	return r.join(next)
}

// uncertain begins a section of commands that may not run at all. The returned
// function ends it, and marks their changes to the disk and the output as uncertain.
func (r *reader) uncertain(s state) (end func()) {
	changes, parts := len(r.disk.changes), 0
	if s.out != nil {
		parts = s.out.parts
	}
	return func() {
		for _, n := range r.disk.changes[changes:] {
			n.maybe = true
		}
		if s.out != nil && s.out.parts > parts {
			s.out.text.superset = true
		}
	}
}

// uncertainIf calls read, as an uncertain section if unsure is set.
func (r *reader) uncertainIf(unsure bool, s state, read func()) {
	if unsure {
		defer r.uncertain(s)()
	}
	read()
}

func (r *reader) stmt(s state, stmt *syntax.Stmt) []state {
	r.enter()
	defer r.leave()
	r.guessed = r.guessed || r.dropped
	outer := s
	var after []state
	if simple, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		after = r.simple(s, simple, stmt.Redirs)
	} else {
		r.redirect(&s, stmt.Redirs)
		if stmt.Cmd == nil && s.zsh.on { // redirections alone run cat
			s.out.add((&call{s: &s}).stdin().read)
		}
		after = r.compound(s, stmt.Cmd)
		restoreStreams(after, &s, &outer)
	}
	if stmt.Background || stmt.Disown {
		r.guess() // what follows may run before it
		outer.status = passed
		return []state{outer}
	}
	return negateIf(stmt.Negated, after)
}

func negateIf(negated bool, states []state) []state {
	if negated {
		for i := range states {
			states[i].status = states[i].status.not()
		}
	}
	return states
}

func (r *reader) compound(s state, cmd syntax.Command) []state {
	switch cmd := cmd.(type) {
	case *syntax.Block:
		return r.list([]state{s}, cmd.Stmts)
	case *syntax.Subshell:
		s.status = r.subshell(s, cmd.Stmts...)
	case *syntax.BinaryCmd:
		if !piped(cmd) {
			return r.andOr(s, cmd)
		}
		return r.pipeline(s, cmd)
	case *syntax.IfClause:
		return r.ifClause(s, cmd)
	case *syntax.CaseClause:
		return r.caseClause(s, cmd)
	case *syntax.WhileClause:
		return r.whileLoop(s, cmd)
	case *syntax.ForClause:
		return r.forLoop(s, cmd)
	case *syntax.FuncDecl:
		if s.zsh.on {
			return r.zshFunction(s, cmd)
		}
		s.funcs, s.status = append(slices.Clip(s.funcs), cmd), passed
	case *syntax.DeclClause:
		r.declare(&s, cmd)
	case *syntax.TestClause:
		s.status = r.condition(&s, cmd.X)
	case *syntax.ArithmCmd:
		s.status = r.arithmetic(&s, cmd.X)
	case *syntax.LetClause:
		for _, x := range cmd.Exprs {
			s.status = r.arithmetic(&s, x)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return r.stmt(s, cmd.Stmt)
		}
	case *syntax.CoprocClause:
		r.subshell(s, cmd.Stmt)
	}
	return []state{s}
}

// subshell reads statements whose changes to variables and the working folder are discarded.
func (r *reader) subshell(s state, stmts ...*syntax.Stmt) status {
	s.traps = nil
	return r.finish(r.list([]state{s}, stmts))
}

// finish ends a shell: it reads the traps and returns the exit status.
func (r *reader) finish(states []state) status {
	result := either
	for i, s := range states {
		if i == 0 {
			result = s.status
		} else if s.status != result {
			result = either
		}
		traps := s.traps
		s.jump, s.traps = jump{}, nil
		for _, trap := range traps {
			r.script(s, trap)
		}
	}
	return result
}

func piped(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// chain flattens a pipeline, or a list joined by && and ||, so that its length
// does not count as depth. It returns the first statement and the operators in order.
func chain(cmd *syntax.BinaryCmd) (*syntax.Stmt, []*syntax.BinaryCmd) {
	ops := []*syntax.BinaryCmd{cmd}
	for {
		left, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
		if !ok || piped(left) != piped(cmd) || cmd.X.Negated || len(cmd.X.Redirs) > 0 {
			slices.Reverse(ops)
			return cmd.X, ops
		}
		ops, cmd = append(ops, left), left
	}
}

func (r *reader) pipeline(s state, cmd *syntax.BinaryCmd) []state {
	stmt, ops := chain(cmd)
	part := s
	for _, op := range ops {
		part.out, part.pipedOut = new(stream), s.zsh.on
		r.subshell(part, stmt)
		part.in, part.offset, part.pipedIn, stmt = part.out, 0, s.zsh.on, op.Y
	}
	part.out, part.pipedOut = s.out, false
	after := []state{s}
	if s.zsh.on { // it runs the last part itself
		after = r.stmt(part, stmt)
		restoreStreams(after, &part, &s)
	} else {
		after[0].status = r.subshell(part, stmt)
	}
	for i := range after {
		if after[i].pipedIn = false; after[i].status != failed {
			after[i].status = either // with pipefail, any part can fail it
		}
	}
	return after
}

// fork sorts states into those in which the last command passed and failed.
func fork(states []state) (yes, no []state) {
	for _, s := range states {
		if s.jump.kind != noJump {
			yes = append(yes, s)
			continue
		}
		pass, fail := s, s
		pass.status, fail.status = passed, failed
		if s.status == likely || s.status == unlikely {
			fail.status = unlikely
		}
		if s.status != failed && s.status != unlikely {
			yes = append(yes, pass)
		}
		if s.status != passed {
			no = append(no, fail)
		}
	}
	return yes, no
}

func (r *reader) andOr(s state, cmd *syntax.BinaryCmd) []state {
	first, ops := chain(cmd)
	yes, no := fork(r.stmt(s, first))
	plausible := func(s state) bool { return s.status != unlikely }
	var end func() // set from the first part that may be skipped
	for _, op := range ops {
		run, skip := yes, no
		if op.Op == syntax.OrStmt {
			run, skip = no, yes
		}
		if end == nil && slices.ContainsFunc(skip, plausible) {
			end = r.uncertain(s)
		}
		y, n := fork(r.list(run, []*syntax.Stmt{op.Y}))
		if op.Op == syntax.OrStmt {
			yes, no = r.join(append(y, skip...)), n
		} else {
			yes, no = y, r.join(append(n, skip...))
		}
	}
	if end != nil {
		end()
	}
	// After `cp a b && cd c`, continue only in c, and leave a failed cp to the sweep.
	no = slices.DeleteFunc(no, func(n state) bool {
		drop := n.status == unlikely && len(yes) > 0 && n.indexIn(yes) < 0
		r.dropped = r.dropped || drop
		return drop
	})
	return r.join(append(yes, no...))
}

func (r *reader) ifClause(s state, cmd *syntax.IfClause) []state {
	var after []state
	for open := []state{s}; len(open) > 0; cmd = cmd.Else {
		if cmd == nil {
			return r.join(append(after, withStatus(open, passed)...))
		}
		yes, no := open, []state(nil)
		if len(cmd.Cond) > 0 {
			yes, no = fork(r.list(open, cmd.Cond))
		}
		r.uncertainIf(len(no)+len(after) > 0, s, func() { yes = r.list(yes, cmd.Then) })
		after, open = append(after, yes...), no
	}
	return r.join(after)
}

func withStatus(states []state, result status) []state {
	for i := range states {
		states[i].status = result
	}
	return states
}

func (r *reader) caseClause(s state, cmd *syntax.CaseClause) []state {
	word := r.literal(&s, cmd.Word)
	s.status = passed
	var after, falling []state
	open := true
	for _, item := range cmd.Items {
		match := failed
		for _, p := range item.Patterns {
			if open && match != passed {
				match = or(match, r.matches(&s, word, p))
			}
		}
		if match != failed {
			falling = append(falling, s)
		}
		mayNotRun := match != passed || len(after) > 0
		r.uncertainIf(mayNotRun, s, func() { falling = r.list(falling, item.Stmts) })
		if item.Op == syntax.Break {
			after, falling = append(after, falling...), nil
			open = open && match != passed
		}
	}
	if open {
		after = append(after, s)
	}
	return r.join(append(after, falling...))
}
