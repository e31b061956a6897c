package gate

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"ratchet/internal/plain"
)

// This file writes for GitHub Actions, which reads commands from a step's output.

var (
	escapeText       = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeSeparators = strings.NewReplacer(":", "%3A", ",", "%2C")
)

// MaxShown is how many violations are printed or annotated.
const MaxShown = 50

// Mute keeps what is written next, such as a file's name or a check's output,
// from being taken for a command, until resume is called.
func Mute(w io.Writer) (resume func()) {
	token := rand.Text()
	_, _ = fmt.Fprintf(w, "::stop-commands::%s\n", token)
	return func() { _, _ = fmt.Fprintf(w, "\n::%s::\n", token) }
}

// Annotate marks the failed checks and the file of each violation as errors, and what makes a pass
// mean less as warnings.
func (r *Report) Annotate(w io.Writer) {
	mark := func(level, title, file, text string) {
		if file != "" {
			file = ",file=" + plain.Line(escapeSeparators.Replace(escapeText.Replace(file)))
		}
		_, _ = fmt.Fprintf(w, "::%s title=ratchet %s%s::%s\n",
			level, title, file, escapeText.Replace(plain.Line(text)))
	}
	for _, c := range r.Checks {
		if c.Exit != 0 {
			mark("error", "check", "", "`"+c.Command+"` "+c.Verdict())
		}
	}
	for _, v := range r.Violations[:min(len(r.Violations), MaxShown)] {
		mark("error", string(v.Rule), v.Path, v.Reason)
	}
	if r.Unverified != "" {
		mark("warning", "no checks", "", r.Unverified)
	}
	for _, n := range r.ChangedChecks[:min(len(r.ChangedChecks), MaxShown)] {
		mark("warning", "changed check", n.Path, n.Reason)
	}
	for _, n := range r.DeletedTests[:min(len(r.DeletedTests), MaxShown)] {
		mark("warning", "deleted tests", n.Path, n.Reason)
	}
}
