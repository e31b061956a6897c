//go:build !linux

package fence

import (
	"errors"
	"runtime"
)

// Available returns why there can be no fence here.
func Available() error { return errors.New("it needs Linux, and this is " + runtime.GOOS) }

// Run runs the command with no fence, and returns its exit code.
func (c *Command) Run() int {
	c.unavailable(Available())
	return c.Unfenced()
}

// Supervise does nothing here.
func Supervise([]string) {}

// Admit returns "", since nothing here is fenced.
func Admit() (refusal string) { return "" }

// Encloses reports false, since nothing here is fenced.
func Encloses() bool { return false }

func dismissSupervisor() {} //nolint:unused // it is unused only on Windows
