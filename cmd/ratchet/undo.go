package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"ratchet/guard/shell"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
)

func undo(c *cli.Context) error {
	req := task.UndoRequest{
		Last: c.Bool("last"), To: c.String("to"), Paths: realPaths(c.Args().Slice()),
		Force: c.Bool("force"), DryRun: c.Bool("dry-run"),
	}
	modes := []bool{req.Last, c.IsSet("to"), c.Bool("list")}
	switch {
	case len(slices.DeleteFunc(modes, func(on bool) bool { return !on })) > 1:
		return usage(c, "give only one of --last, --to and --list")
	case c.IsSet("to") && req.To == "":
		return usage(c, "--to needs an id from `ratchet undo --list`")
	case slices.Contains(c.Args().Slice(), ""):
		return usage(c, "a path is empty")
	}
	p, cfg, err := task.OpenToUndo(here)
	if p == nil {
		return err
	}
	t := p.Lookup(callerOf(c, p))
	if err != nil {
		cfg, _ = t.Config()
	}
	if cfg == nil && !req.Last && req.To == "" && !c.Bool("list") {
		return err
	}
	if req.Agent = p.Undoer(); req.Agent != nil && !req.Force {
		own := p.Lookup(*req.Agent)
		if (c.IsSet("session") || c.IsSet("agent")) && own.ID != t.ID {
			return task.ErrNotOwnCall
		}
		t = own
	} else {
		req.Agent = nil
	}
	if c.Bool("list") {
		return listCheckpoints(c, t, req)
	}
	u, err := t.Undo(cfg, req)
	if err != nil {
		return err
	}
	skipped := slices.ContainsFunc(u.Steps, func(s checkpoint.Step) bool {
		return s.Action == checkpoint.Skip
	})
	return showThenExit(c, u, func() { printUndone(u) }, skipped, exitFailed)
}

// realPaths makes paths absolute, with the links in their folders resolved.
func realPaths(paths []string) (all []string) {
	for _, path := range paths {
		path, _ = filepath.Abs(path) // the working folder is known
		folder := shell.Resolver(shell.Local())(filepath.Dir(path))
		all = append(all, filepath.Join(folder, filepath.Base(path)))
	}
	return all
}

func printUndone(u *task.Undone) {
	if u.Of != nil {
		say("Checkpoint %s", describeCheckpoint(*u.Of))
	}
	taken, removed := 0, 0
	for i, step := range u.Steps {
		line := step.String()
		if step.Action != checkpoint.Skip {
			taken++
		} else {
			line += ": " + step.Reason
		}
		if step.Action == checkpoint.Remove {
			removed++
		}
		if step.Overwrites {
			line += ", which has changed again since"
		}
		if i < maxListed || step.Action == checkpoint.Skip && i-taken < maxListed {
			field(string(step.Action), line)
		}
	}
	printOthers(len(u.Steps) - maxListed)
	count := plain.Count(taken-removed, "file")
	if removed > 0 {
		count += ", and removed " + plain.Count(removed, "new one")
	}
	switch {
	case len(u.Steps) == 0 && u.Of != nil:
		say("Nothing to put back: those files are as they were before that call.")
	case len(u.Steps) == 0 && len(u.Committed) == 0:
		say("Nothing to put back: no call of this task has changed anything out of scope. " +
			"`ratchet undo --list` shows what calls have discarded.")
	case u.DryRun:
		say("It would have put back %s. Nothing was changed.", count)
	case u.Checkpoint != "":
		say("Put back %s. `ratchet undo --to %s` takes that back.", count, u.Checkpoint)
	}
	if len(u.Committed) > 0 {
		say("A commit still has the change to %s. Commit those files as they are now.",
			plain.List(u.Committed, 5))
	}
}

func describeCheckpoint(s checkpoint.Summary) string {
	return fmt.Sprintf("%s  %s  %s", s.ID, s.Time.Local().Format(logTime),
		plain.Squeeze(s.Tool+" "+plain.Clip(s.Input, 80)))
}

func listCheckpoints(c *cli.Context, t *task.Task, req task.UndoRequest) error {
	all, err := t.Checkpoints(req)
	if err != nil {
		return err
	}
	return show(c, struct {
		Checkpoints []checkpoint.Summary `json:"checkpoints"`
	}{all}, func() {
		if len(all) == 0 && req.Agent != nil {
			say("No checkpoints: no call of this task has discarded what git has no copy of.")
		} else if len(all) == 0 {
			say("No checkpoints: no call has discarded anything that git has no copy of.")
		}
		for _, s := range all[:min(len(all), maxListed)] {
			say("%s", describeCheckpoint(s))
			field("task", cmp.Or(s.Task, "none"))
			field("discarded", plain.List(s.Files, 5))
		}
		printOthers(len(all) - maxListed)
	})
}
