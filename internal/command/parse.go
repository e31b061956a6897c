package command

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratchet/contract"
)

// A Call is one use of a command. If ratchet has no such command, its Name is the word given.
type Call struct {
	Spec
	Args []string // its operands
	// Unclear is set if a word that may choose the command holds "?" or "*", which is how the
	// shell reader shows text that it cannot work out.
	Unclear bool
	// Err is the first mistake for which ratchet would refuse the call.
	Err error

	values [][2]string // flags and their values, in order
}

// Parse reads the arguments of a call of ratchet. A call that only asks for help is "help".
//
// It accepts flags in more places than ratchet does, and continues after a mistake. So every call
// that ratchet would run is recognised, and so are some that it would refuse.
func Parse(args []string) Call {
	c := Call{Spec: *Find("help")}
	c.Name = ""
	for i, flagsEnded := 0, false; i < len(args); i++ {
		arg := args[i]
		name, value, attached := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		isWord := flagsEnded || len(arg) < 2 || arg[0] != '-'
		asksHelp := (arg == "--help" || arg == "-h") && i == len(args)-1
		switch flag := c.Flag(name); {
		case arg == "--" && !flagsEnded:
			flagsEnded = true
		case isWord && c.descend(arg):
			flagsEnded = false
		case isWord:
			c.Args, flagsEnded = append(c.Args, arg), flagsEnded || c.TakesCommand()
		case asksHelp && len(c.values) == 0 && !c.Unclear:
			return Call{Spec: *Find("help")}
		case flag == nil:
			c.Unclear = c.Unclear || c.hasSubcommands() && strings.ContainsAny(arg, "?*")
			c.Err = cmp.Or(c.Err, fmt.Errorf("there is no flag --%s", name))
		case attached:
			c.set(flag, value)
		case flag.Kind == Switch:
			c.set(flag, "true")
		case i+1 < len(args):
			i++
			c.set(flag, args[i])
		default:
			c.Err = cmp.Or(c.Err, fmt.Errorf("--%s has no value", name))
		}
	}
	if c.Refine != nil {
		c.Refine(&c)
	}
	return c
}

func (c *Call) set(f *Flag, value string) {
	c.values = append(c.values, [2]string{f.Name, value})
	var err error
	switch f.Kind {
	case Count:
		_, err = strconv.ParseInt(value, 0, 0)
	case Duration:
		_, err = time.ParseDuration(value)
	}
	if err != nil {
		c.Err = cmp.Or(c.Err, fmt.Errorf("--%s cannot be %q", f.Name, value))
	}
}

// descend moves to the subcommand that word names. It reports false if none is expected here.
func (c *Call) descend(word string) bool {
	if !c.hasSubcommands() {
		return false
	}
	name := strings.TrimSpace(c.Name + " " + word)
	c.Spec = *cmp.Or(Find(name), &Spec{Name: name, Who: leads})
	c.Unclear, c.values = c.Unclear || strings.ContainsAny(word, "?*"), nil
	return true
}

// ParseAll is [Parse] for each of several calls.
func ParseAll(calls [][]string) (all []Call) {
	for _, args := range calls {
		all = append(all, Parse(args))
	}
	return all
}

// Values returns all that a flag was given.
func (c Call) Values(name string) (all []string) {
	for _, v := range c.values {
		if v[0] == name {
			all = append(all, v[1])
		}
	}
	return all
}

// Value returns the last value that a flag was given, or "".
func (c Call) Value(name string) (last string) {
	for _, value := range c.Values(name) {
		last = value
	}
	return last
}

// Count returns a flag's number, or 0.
func (c Call) Count(name string) int {
	n, _ := strconv.ParseInt(c.Value(name), 0, 0)
	return int(n)
}

// Duration returns a flag's length of time, or 0.
func (c Call) Duration(name string) time.Duration {
	d, _ := time.ParseDuration(c.Value(name))
	return d
}

// Has reports whether a flag was given.
func (c Call) Has(name string) bool { return c.Values(name) != nil }

// On reports whether a switch is certainly on: no unknown word could turn it off again.
func (c Call) On(name string) bool {
	on, _ := strconv.ParseBool(c.Value(name))
	return on && !slices.Contains(c.Args, "?")
}

// Arg returns the first operand, or "".
func (c Call) Arg() string {
	if len(c.Args) == 0 {
		return ""
	}
	return c.Args[0]
}

// Request returns the task that a call of `task start` asks for.
func (c Call) Request() contract.Request {
	return contract.Request{
		Goal: c.Value("goal"), Role: c.Value("role"), Profile: c.Value("profile"),
		Session: c.Value("session"), Agent: c.Value("agent"), TTL: c.Duration("ttl"),
		Limits: contract.Limits{
			Scope: c.Values("scope"), Deny: c.Values("deny"), Hide: c.Values("hide"),
			Verify:   c.Values("verify"),
			MaxFiles: c.Count("max-files"), MaxWrites: c.Count("max-writes"),
		},
	}
}
