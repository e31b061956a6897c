package hook

import "ratchet/guard/shell"

// dialect returns how the harness's shell will read a command.
func (e *event) dialect() shell.Dialect { return shell.Dialect{} }
