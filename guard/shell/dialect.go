package shell

// A Dialect says which shell runs a command, and whose tools it calls. The zero value is bash with
// GNU's tools.
type Dialect struct{}

// Read is the package's [Read], in this dialect.
func (Dialect) Read(h Host, dir, command string) (*Reading, error) { return Read(h, dir, command) }

// program returns a program's row, or nil.
func (r *reader) program(name string) *program { return findProgram(r.programs, name) }
