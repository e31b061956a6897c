package seal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// An Outcome is how a check ended.
type Outcome string

// The outcomes. Unrunnable is never a pass.
const (
	Pass       Outcome = "pass"
	Fail       Outcome = "fail"
	Unrunnable Outcome = "unrunnable"
)

// A Result is one run of a script against an artifact.
type Result struct {
	Outcome Outcome
	// Line is the check's measurement: the rest of the last line of its output
	// that begins with "measure:", or else how it ended. It is all of a check
	// that an agent may see.
	Line           string
	Ending         string // how it ended, in words that are not the script's
	Stdout, Stderr []byte // the last MiB of each
	Took           time.Duration
}

// Run runs a script in the artifact's root: by its "#!" line, or else with sh.
// Exit codes 77, 126 and 127 mean that it could not run, and a time-out is a
// failure. An error means that there is no result.
func (a *Artifact) Run(ctx context.Context, script []byte, limit time.Duration,
	env ...string) (Result, error) {
	if a != nil && a.Broken != "" {
		return Result{Outcome: Unrunnable, Line: a.Broken, Ending: a.Broken}, nil
	}
	if a == nil || a.scratch == "" {
		return Result{}, errNotStarted
	}
	if limit <= 0 {
		return Result{}, errors.New("a script's time limit must be above zero")
	}
	script = plain.TrimBOM(script)
	if first, _, _ := bytes.Cut(script, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		script = bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))
	}
	path := filepath.Join(a.scratch, "script")
	if err := os.WriteFile(path, script, 0o700); err != nil {
		return Result{}, err
	}
	defer func() { _ = os.Remove(path) }()
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr proc.Tail
	cmd := a.Command(limited, "exec "+plain.Word(path))
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, env...), &stdout, &stderr
	began := time.Now()
	code, err := proc.Run(cmd)
	r := Result{Outcome: Fail, Took: time.Since(began)}
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	r.Line, r.Stdout, r.Stderr = fmt.Sprintf("exit code %d", code), stdout.Bytes(), stderr.Bytes()
	r.Ending = "it ended with " + r.Line
	switch {
	case code == 0:
		r.Outcome = Pass
	case limited.Err() != nil:
		r.Line = fmt.Sprintf("timed out after %v", limit)
		r.Ending = "it " + r.Line
		return r, nil
	case slices.Contains([]int{77, 126, 127}, code):
		r.Outcome = Unrunnable
	}
	for line := range strings.Lines(string(r.Stdout)) {
		if name, rest, _ := strings.Cut(line, ":"); strings.EqualFold(name, "measure") {
			r.Line = plain.Clip(strings.TrimSpace(rest), 300)
		}
	}
	return r, err
}
