package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	for _, at := range []place{home, d.place} {
		var m manifest
		_ = jsonx.Load(at.manifest, &m) // installing reports one that is damaged
		ours := slices.DeleteFunc(m.Entries, func(e entry) bool { return !e.Fence || e.Harness != h.ID })
		i := slices.IndexFunc(ours, func(e entry) bool { return e.Whole })
		if i < 0 {
			continue
		}
		script, fix, where := at.abs(ours[i].File), runInstall(h.ID+" --fence"), "its start line"
		if at.repo.Tree == "" {
			fix = runInstall(h.ID + " --fence --user")
		}
		named := script
		if i = slices.IndexFunc(ours, func(e entry) bool { return e.Wrapper != "" }); i >= 0 {
			data, _ := files.ReadSmall(at.abs(ours[i].File), maxSettings) // a missing file names none
			named, where = wrapperIn(h, data), ours[i].File
		}
		unavailable := fence.Available()
		switch {
		case !isOurWrapper(h, named):
			d.add(Fail, where+" no longer names the fence's script, so commands are only swept", fix)
		case !files.Exists(named):
			d.add(Fail, named+" is missing, so no shell command can run", fix)
		case unavailable != nil:
			d.add(Warn, "there is no fence, as "+unavailable.Error()+"; opaque commands are swept", "")
		default:
			if err := probeFence(h, named); err != nil {
				d.add(Fail, "the fence does not work: "+err.Error(), fix)
			} else if i < 0 {
				d.add(OK, "the fence refused a script's write. It holds only if you start "+h.Title+
					" with: "+startLine(h, script), "")
			} else {
				d.add(OK, "the fence in "+where+" refused a script's write", "")
			}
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
