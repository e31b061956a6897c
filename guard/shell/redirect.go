package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// redirect records the files that redirections open, and points the state's
// input and output at them.
func (r *reader) redirect(s *state, redirs []*syntax.Redirect) {
	for _, rd := range redirs {
		c := &call{reader: r, s: s, name: rd.Op.String()}
		in, out := s.in, s.out
		switch rd.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = literal(r.document(s, rd))
		case syntax.WordHdoc:
			in = literal(r.literal(s, rd.Word) + "\n")
		case syntax.DplIn:
			r.literal(s, rd.Word)
			in = nil
		default:
			for _, name := range r.fields(s, rd.Word) {
				in, out = c.open(rd.Op, name)
			}
		}
		if in != s.in && (rd.N == nil || rd.N.Value == "0") {
			s.in, s.offset = in, 0
		}
		if rd.N == nil || rd.N.Value == "1" {
			s.out = out
		}
	}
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
	case op == syntax.AppOut || op == syntax.AppAll:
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
	if word := rd.Word.Lit(); word != "" && !strings.Contains(word, `\`) { // not quoted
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
