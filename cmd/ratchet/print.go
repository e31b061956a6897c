package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

const (
	dateTime  = "2006-01-02 15:04 MST"
	logTime   = "Jan 02 15:04:05"
	maxListed = 50 // rows of a list; --json has them all
)

// show prints v as JSON under --json, and otherwise calls text.
func show[T any](c *cli.Context, v T, text func()) error {
	if !c.Bool("json") {
		text()
		return nil
	}
	_, err := os.Stdout.Write(jsonx.Encode(v))
	return err
}

// say prints one line. It escapes control characters.
func say(format string, args ...any) { fmt.Println(plain.Line(fmt.Sprintf(format, args...))) }

// field prints one row of a summary for each value, with the name on the first.
func field(name string, values ...string) {
	for _, value := range values {
		say("  %-9s %s", name, value)
		name = ""
	}
}

// printOthers ends a list from which n rows were left out.
func printOthers(n int) {
	if n > 0 {
		field("", plain.Count(n, "other")+"; --json lists them all")
	}
}

func complain(message string) { fmt.Fprintln(os.Stderr, "ratchet: "+plain.Line(message)) }

// showThenExit is show, followed by that exit code if failed is set.
func showThenExit[T any](c *cli.Context, v T, text func(), failed bool, code int) error {
	if err := show(c, v, text); err != nil || !failed {
		return err
	}
	return exit(code)
}

// progress returns where to write while a command works, so that it does not mix with JSON.
func progress(c *cli.Context) *os.File {
	if c.Bool("json") {
		return os.Stderr
	}
	return os.Stdout
}

func warn(warnings ...string) {
	for _, warning := range warnings {
		complain("warning: " + warning)
	}
}
