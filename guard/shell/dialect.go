package shell

// A Dialect says which shell runs a command, and whose tools it calls. The zero value is bash with
// GNU's tools.
type Dialect struct {
	Zsh bool
	// Plain says that zsh starts with bare glob qualifiers and =command turned off.
	Plain bool
	// BSD says that sed, cp, find and the like are those of macOS.
	BSD bool
}

// Read is the package's [Read], in this dialect.
func (d Dialect) Read(h Host, dir, command string) (*Reading, error) {
	return read(h, dir, func(r *reader, s state) {
		if d.BSD {
			r.bsdPrograms = bsdPrograms
		}
		if d.Zsh {
			s.name, s.zsh = "zsh", zshOptions{on: true, noQualifiers: d.Plain, noEquals: d.Plain}
		}
		r.finish(r.script(s, command))
	})
}

// program returns a program's row, or nil.
func (r *reader) program(name string) *program {
	if listed(prefixedGNU, name) {
		return findProgram(r.programs, name[1:])
	}
	if p := findProgram(r.bsdPrograms, name); p != nil {
		return p
	}
	p := findProgram(r.programs, name)
	if p != nil && r.bsdPrograms != nil && listed(optionsFirstOnBSD, name) {
		row := *p
		row.style = first
		return &row
	}
	return p
}
