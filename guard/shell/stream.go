package shell

import "strings"

// A text is what is known of a command's output or a file's content.
type text struct {
	s         string
	superset  bool     // the real text has only some of these lines
	unordered bool     // the real text has them in another order
	members   []string // if it is an archive or a diff, the files in it; nil if not known
}

var unknownText = text{s: anything}

func (t text) known() bool { return !hasAnything(t.s) }

func (t text) lines() []string { return split(t.s, "\n") }

// split cuts s into items that each end in sep. The last sep is optional.
func split(s, sep string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(s, sep), sep)
}

// joined is the reverse of split.
func joined(items []string, sep string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, sep) + sep
}

// A stream is a pipe or a file. Its text is worked out only if something
// depends on it, so `grep -r x . | head` costs no search. A nil stream is
// unknown, and drops what is written to it.
type stream struct {
	pending []func() text
	text    text
	parts   int  // how many were ever added
	busy    bool // it is being read
}

func lazy(part func() text) *stream { return &stream{pending: []func() text{part}, parts: 1} }

func literal(s string) *stream { return &stream{text: text{s: s}} }

// relyOn reads a stream whose text the reading will depend on. A superset makes that a guess.
func (r *reader) relyOn(s *stream) text {
	t := s.read()
	if t.superset {
		r.guess()
	}
	return t
}

func (s *stream) add(part func() text) {
	if s != nil {
		s.pending = append(s.pending, part)
		s.parts++
	}
}

func (s *stream) read() text {
	if s == nil || s.busy { // busy: a file that is appended to itself
		return unknownText
	}
	if len(s.pending) == 0 {
		return s.text
	}
	s.busy = true
	t := &s.text
	all := []byte(t.s)
	for _, part := range s.pending {
		p := part()
		all = append(all, p.s...)
		if len(all) > maxText {
			all, t.members = []byte(anything), nil
			break
		}
		if p.members != nil {
			t.members = append(append([]string{}, t.members...), p.members...)
		}
		t.superset, t.unordered = t.superset || p.superset, t.unordered || p.unordered
	}
	t.s, s.pending, s.busy = string(all), nil, false
	return s.text
}
