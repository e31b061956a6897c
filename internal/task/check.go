package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// Checks is the content of checks.json: the latest run of the verify commands.
type Checks struct {
	Version jsonx.V1  `json:"version"`
	Time    time.Time `json:"time"`
	Tree    string    `json:"tree"` // a hash of the files as the run found them
	Passed  bool      `json:"passed"`
	Results []Check   `json:"results"`
	// Touched lists files that changed while the checks ran, which makes them stale.
	Touched []string `json:"touched,omitempty"`
}

// A Check is how one verify command ended.
type Check struct {
	Command  string  `json:"command"`
	Exit     int     `json:"exit"` // -1 if it was killed
	TimedOut bool    `json:"timed_out,omitempty"`
	Seconds  float64 `json:"seconds"`
}

// Verdict says how the command ended, in a word or two.
func (c Check) Verdict() string {
	switch {
	case c.TimedOut:
		return "timed out"
	case c.Exit < 0:
		return "was killed"
	case c.Exit > 0:
		return fmt.Sprintf("failed with exit code %d", c.Exit)
	}
	return "passed"
}

// Check runs every verify command in the work tree's root and records the
// results. Their output, and a line before and after each, goes to progress.
func (t *Task) Check(ctx context.Context, cfg *contract.Config, timeout time.Duration, progress io.Writer) (*Checks, error) {
	if err := t.Need(); err != nil {
		return nil, err
	}
	commands := t.Contract.Verify
	if len(commands) == 0 {
		return nil, errors.New("the task has no checks, so nothing was verified; a person can add one with `ratchet task amend --verify CMD`")
	}
	s, err := t.survey(t.Repo, true)
	if err != nil {
		return nil, err
	}
	j := t.judge(cfg, t.Contract, s.Tree)
	before := s.snapshot(j.counts, nil)
	record := &Checks{Time: time.Now().UTC(), Results: []Check{}}
	if record.Tree, err = s.hash(j); err != nil {
		return nil, err
	}
	// If this run is killed, an earlier pass must not stand in for it.
	if err := jsonx.Save(t.file(layout.Checks), record); err != nil {
		return nil, err
	}
	for i, command := range commands {
		_, _ = fmt.Fprintf(progress, "[%d/%d] %s\n", i+1, len(commands), plain.Line(command))
		result, err := runCheck(ctx, s.Tree, command, timeout, progress)
		if err != nil {
			return nil, err
		}
		_, _ = fmt.Fprintf(progress, "[%d/%d] %s after %.1fs\n", i+1, len(commands), result.Verdict(), result.Seconds)
		record.Results = append(record.Results, result)
	}
	record.Passed = !slices.ContainsFunc(record.Results, func(c Check) bool { return c.Exit != 0 })
	if s, err = t.survey(t.Repo, true); err != nil {
		return nil, err
	}
	before.Guarded = nil
	if record.Touched, err = s.since(before, j.counts); err != nil {
		return nil, err
	}
	event := Event{Time: time.Now(), Kind: KindCheck, Allow: record.Passed, Reason: record.failure()}
	return record, errors.Join(jsonx.Save(t.file(layout.Checks), record), t.Log(event))
}

func runCheck(ctx context.Context, dir, command string, timeout time.Duration, out io.Writer) (Check, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := proc.Shell(limited, dir, command)
	cmd.Stdout, cmd.Stderr = out, out
	start := time.Now()
	exit, err := proc.Run(cmd)
	if ctx.Err() != nil {
		err = errors.New("the checks were interrupted; run `ratchet check` again")
	}
	return Check{
		Command: command, Exit: exit, TimedOut: exit < 0 && limited.Err() != nil,
		Seconds: time.Since(start).Round(time.Millisecond).Seconds(),
	}, err
}

func (c *Checks) failure() string {
	for _, r := range c.Results {
		if r.Exit != 0 {
			return fmt.Sprintf("the check `%s` %s", plain.Clip(r.Command, 80), r.Verdict())
		}
	}
	return ""
}

// hash identifies the content of the work tree, but for ignored files and
// untracked build output. Staging or committing does not change it.
func (s *survey) hash(j *judge) (string, error) {
	var parts []string
	var staged []git.Change
	for _, c := range s.Changes {
		switch {
		case c.Untracked && !j.counts(c.Path):
		case c.Inside:
			parts = append(parts, c.Path, s.print(c.Path, fingerprint{}).ID)
		default:
			staged = append(staged, c)
		}
	}
	err := s.Staged(staged, func(repo git.Repo) error {
		listing, err := repo.Run("ls-files", "--stage", "-z")
		parts = append(parts, listing)
		return err
	})
	return files.Key(parts...), err
}
