package shell

import (
	"slices"
	"strings"

	"ratchet/internal/command"
)

// ratchet reads a call of ratchet itself, by the command's row in package command.
func (c *call) ratchet() {
	args := make([]string, len(c.args))
	for i, arg := range c.args {
		args[i] = show(arg)
	}
	mayHoldFlags := hasAnything(strings.Join(c.args, ""))
	parsed := command.Parse(c.args)
	if parsed.Name == "exec" && len(parsed.Args) > 0 {
		c.noteRatchet(args)
		c.wrap(parsed.Args...)
		return
	}
	// In these flags, the "*" that shows an unknown name would be taken for a glob.
	globs := slices.Concat(parsed.Values("scope"), parsed.Values("deny"), parsed.Values("hide"))
	if mayHoldFlags || parsed.Is(command.StartsTask) && anyUnknown(globs) {
		args = append(args, "?")
	}
	c.noteRatchet(args)

	flagsMatter := parsed.Files != nil || parsed.Refine != nil
	if parsed.Is(command.RunsOthers) || mayHoldFlags && flagsMatter {
		c.markUnsure()
	}
	if parsed.Files == nil {
		return
	}
	for _, f := range parsed.Files(parsed, c.getenv) {
		switch {
		case f.Path == "":
		case f.Use == command.Reads:
			c.look(f.Path, Itself)
		case f.Use == command.Searches:
			c.look(f.Path, Existing)
		case f.Use == command.Writes:
			c.write(f.Path, nil)
		case f.Use == command.WritesTOML:
			c.write(f.Path+"/"+someName+".toml", nil)
		default:
			c.writeBelow(f.Path)
		}
	}
}

func (c *call) noteRatchet(args []string) {
	c.Ratchet = append(c.Ratchet, args)
	c.RatchetDirs = append(c.RatchetDirs, show(c.path(".", true)))
}
