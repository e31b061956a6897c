package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// redirect records the files that redirections open, and points the state's
// input and output at them.
func (r *reader) redirect(s *state, redirs []*syntax.Redirect) {
	var inputs, outputs []*stream // for zsh, which uses all of them and not only the last
	if s.pipedIn {
		inputs = append(inputs, s.in)
	}
	if s.pipedOut {
		outputs = append(outputs, s.out)
	}
	s.pipedIn, s.pipedOut = false, false
	for _, rd := range redirs {
		c := &call{reader: r, s: s, name: rd.Op.String()}
		in, out := s.in, s.out
		isInput, isOutput := rd.N == nil || rd.N.Value == "0", rd.N == nil || rd.N.Value == "1"
		switch rd.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = literal(r.document(s, rd))
		case syntax.WordHdoc:
			in = literal(r.literal(s, rd.Word) + "\n")
		case syntax.DplIn:
			r.literal(s, rd.Word)
			in = nil
		default:
			for _, name := range r.targets(s, rd.Word) {
				if out != s.out && isOutput {
					outputs = append(outputs, out)
				} else if in != s.in && isInput {
					inputs = append(inputs, in)
				}
				in, out = c.open(rd.Op, name)
			}
		}
		if in != s.in && isInput {
			s.in, s.offset, inputs = in, 0, append(inputs, in)
		}
		if out != s.out && isOutput {
			s.out, outputs = out, append(outputs, out)
		}
	}
	if s.zsh.on && len(inputs) > 1 {
		s.in = new(stream)
		for _, in := range inputs {
			s.in.add(in.read)
		}
	}
	if s.zsh.on && len(outputs) > 1 {
		s.out = new(stream)
		for _, out := range outputs {
			out.add(s.out.read)
		}
	}
}

// targets expands the word of a redirection.
func (r *reader) targets(s *state, w *syntax.Word) []string {
	names := r.fields(s, w)
	if s.unmatched { // zsh does not run the command
		s.unmatched = false
		r.guess()
	}
	return names
}

func (c *call) open(op syntax.RedirOperator, name string) (in, out *stream) {
	switch {
	case op == syntax.RdrIn:
		return c.input(name), c.s.out
	case op == syntax.RdrInOut:
		c.write(name, nil)
		return nil, c.s.out
	case op == syntax.DplOut && strings.Trim(name, "0123456789-") == "":
		return c.s.in, nil
	case strings.Contains(op.String(), ">>"):
		before := c.content(name)
		if c.node(name, true).kind == absent {
			before = literal("")
		}
		out = lazy(before.read)
	default:
		out = new(stream)
	}
	c.write(name, out)
	return c.s.in, out
}

// document returns the text of a here-document.
func (r *reader) document(s *state, rd *syntax.Redirect) string {
	if rd.Hdoc == nil {
		return ""
	}
	body := rd.Hdoc.Lit()
	switch word := rd.Word.Lit(); {
	case word == "" || strings.Contains(word, `\`): // quoted
	case s.zsh.on:
		body = unescaped(zshExpander{r, s}.pattern(rd.Hdoc, inDocument))
	default:
		body = r.expandWith(expand.Document, s, rd.Hdoc)
	}
	if rd.Op != syntax.DashHdoc {
		return body
	}
	var b strings.Builder
	for line := range strings.Lines(body) {
		b.WriteString(strings.TrimLeft(line, "\t"))
	}
	return b.String()
}

// restoreStreams undoes, in the states after a command, the redirections that
// turned outer into inner.
func restoreStreams(after []state, inner, outer *state) {
	for i := range after {
		if inner.in != outer.in {
			after[i].in, after[i].offset = outer.in, outer.offset
		}
		if inner.out != outer.out {
			after[i].out = outer.out
		}
	}
}
