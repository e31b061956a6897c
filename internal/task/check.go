package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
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
	// Untracked lists those of them that the checks may have generated.
	Untracked []string `json:"untracked,omitempty"`
	// Others lists what other tasks changed. It is among Touched unless the config excuses that.
	Others []Other `json:"others,omitempty"`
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
// results. Their output, and a line before and after each, goes to out.
func (t *Task) Check(ctx context.Context, cfg *contract.Config, out io.Writer) (*Checks, error) {
	if err := t.Need(); err != nil {
		return nil, err
	}
	commands := t.Contract.Verify
	if len(commands) == 0 {
		return nil, errors.New("the task has no checks, so nothing was verified; " +
			"a person can add one with `ratchet task amend --verify CMD`")
	}
	s, err := snapshot.Look(t.Repo, t.Root, true)
	if err != nil {
		return nil, err
	}
	b := t.bounds(cfg, t.Contract, s.Tree)
	before, err := s.Baseline(b.counts)
	if err != nil {
		return nil, err
	}
	before.Guarded = snapshot.Prints{}
	untouched := t.untouched(s, b)
	record := &Checks{Time: before.Time, Results: []Check{}}
	if record.Tree, err = s.Hash(b.counts); err != nil {
		return nil, err
	}
	// If this run is killed, an earlier pass must not stand in for it.
	err = errors.Join(jsonx.Save(t.file(layout.Checks), record),
		jsonx.Save(t.file(layout.Checked), before))
	if err != nil {
		return nil, err
	}
	for i, command := range commands {
		_, _ = fmt.Fprintf(out, "[%d/%d] %s\n", i+1, len(commands), plain.Line(command))
		result, err := RunCheck(ctx, cfg, s.Tree, command, out)
		if err != nil {
			return nil, err
		}
		_, _ = fmt.Fprintf(out, "[%d/%d] %s after %.1fs\n",
			i+1, len(commands), result.Verdict(), result.Seconds)
		record.Results = append(record.Results, result)
	}
	failure := record.failure()
	record.Passed = failure == ""
	if err := t.view(cfg, t.Store()).noteChanges(record, before); err != nil {
		return nil, err
	}
	event := Event{Time: time.Now(), Kind: KindCheck, Allow: record.Passed, Reason: failure}
	event.Untouched = untouched
	return record, errors.Join(jsonx.Save(t.file(layout.Checks), record),
		t.markPass(s.Tree, record), t.Log(event))
}

// untouched reports whether the work tree is known to be as the task found it.
func (t *Task) untouched(s *snapshot.Survey, b bounds) bool {
	base, err := t.base()
	if err != nil || base.Tree != t.treeName(s.Tree) {
		return false
	}
	changed, err := s.Since(base, b.counts)
	return err == nil && len(changed)+len(t.Approved()) == 0
}

// noteChanges lists in a record what has changed while the checks ran.
func (v *view) noteChanges(record *Checks, before *snapshot.Snapshot) error {
	defer v.close()
	s, err := snapshot.Look(v.Repo, v.Root, true)
	if err == nil {
		record.Touched, err = s.Since(before, v.boundsIn(s).counts)
	}
	if err != nil || len(record.Touched) == 0 {
		return err
	}
	if err := v.readJournal(false); err != nil {
		return err
	}
	lenient := v.ExcusesOthers(v.cfg)
	record.Touched = slices.DeleteFunc(record.Touched, func(path string) bool {
		at := checkpoint.At(before.Tree, path)
		by := cmp.Or(v.lastAuthor(at), v.mayAccountFor(at, &checkpoint.Call{Ended: time.Now()}))
		if by != "" {
			record.Others = append(record.Others, Other{path, at.Tree, by})
		} else if c, _ := s.Change(path); c.Untracked {
			record.Untracked = append(record.Untracked, path)
		}
		return by != "" && lenient
	})
	return nil
}

// RunCheck runs one verify command in dir, and records nothing.
func RunCheck(ctx context.Context, cfg *contract.Config, dir, command string,
	out io.Writer) (Check, error) {
	limited, cancel := context.WithTimeout(ctx, time.Duration(cfg.CheckTimeout))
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

// Staleness says what changed while the checks ran, and what to do before running them again.
func (c *Checks) Staleness() string {
	text := plain.List(c.Touched, 3) + " changed while they ran"
	if len(c.Untracked) > 0 {
		text += "; if they generate " + plain.List(c.Untracked, 3) + ", have git ignore that"
	}
	return text
}

func (c *Checks) failure() string {
	for _, r := range c.Results {
		if r.Exit != 0 {
			return fmt.Sprintf("the check `%s` %s", plain.Clip(r.Command, 80), r.Verdict())
		}
	}
	return ""
}
