package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"ratchet/internal/fence"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// checkFence checks the fence wherever it is installed for a harness: for the user, or in the
// project.
func (d *doctor) checkFence(h *harness.Facts) {
	home, _ := forUser() // with no home, there is no manifest
	d.checkFenceAt(h, home, runInstall(h.ID+" --fence --user"))
	d.checkFenceAt(h, d.place, runInstall(h.ID+" --fence"))
}

func (d *doctor) checkFenceAt(h *harness.Facts, at place, fix string) {
	var m manifest
	_ = jsonx.Load(at.manifest, &m) // installing reports one that is damaged
	var script, setting string
	for _, e := range m.Entries {
		switch {
		case !e.Fence || e.Harness != h.ID:
		case e.Whole:
			script = at.abs(e.File)
		case e.Wrapper != "":
			setting = e.File
		}
	}
	if script == "" {
		return
	}
	named, works := script, "the fence refused a script's write. It holds only if you start "+
		h.Title+" with: "+startLine(h, script)
	if setting != "" {
		data, _ := files.ReadSmall(at.abs(setting), maxSettings) // a missing file names none
		named, works = wrapperIn(h, data), "the fence in "+setting+" refused a script's write"
	}
	switch unavailable := fence.Available(); {
	case !isOurWrapper(h, named):
		d.add(Fail, setting+" no longer names the fence's script, so commands are only swept", fix)
	case !files.Exists(named) && h.Wrapper.Sourced:
		d.add(Fail, named+" is missing, so commands are only swept", fix)
	case !files.Exists(named):
		d.add(Fail, named+" is missing, so no shell command can run", fix)
	case named != script:
		d.add(Fail, setting+" names the fence's script of another project, "+named, fix)
	case unavailable != nil:
		d.add(Warn, "commands are only swept, since there is no fence: "+unavailable.Error(), "")
	default:
		if err := probeFence(h, script); err != nil {
			d.add(Fail, "the fence does not work: "+err.Error(), fix)
		} else {
			d.add(OK, works, "")
		}
	}
}

// probeFence runs a script that writes through the wrapper, as the harness would. A wrapper goes by
// its own path to find its project, so a link to it serves in a new one, which has no task.
func probeFence(h *harness.Facts, script string) error {
	dir, err := newProbeProject()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	link := filepath.Join(dir, ".git", layout.Wrappers, filepath.Base(script))
	err = errors.Join(os.Mkdir(filepath.Dir(link), 0o700), os.Symlink(script, link),
		os.WriteFile(filepath.Join(dir, "probe.sh"), []byte("echo ran; echo > probe.txt\n"), 0o600))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	w, env := &h.Wrapper, proc.Environ(append(harness.ShellVars(), "RATCHET_")...)
	if w.MarkVar != "" {
		env = append(env, w.MarkVar+"=doctor")
	}
	if w.Sourced {
		link, env = "bash", append(env, "BASH_ENV="+link)
	}
	var out strings.Builder
	cmd := exec.CommandContext(ctx, link)
	for _, arg := range w.Probe {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "COMMAND", "sh probe.sh"))
	}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &out, &out
	code, err := proc.Run(cmd)
	got := fmt.Sprintf(" (exit code %d, output %q)", code, plain.Clip(out.String(), 160))
	switch {
	case err != nil:
		return err
	case !strings.Contains(out.String(), "ran\n"):
		return errors.New("it did not run the command" + got)
	case layout.Has(dir, "probe.txt") || !strings.Contains(out.String(), "refused: probe.txt"):
		return errors.New("it did not refuse a write made with no task" + got)
	}
	return nil
}
