package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// probe sends a harness's own payloads through a command line. It uses a new project with no task,
// so that the user's log is left alone.
func probe(h *harness.Facts, line string) error {
	dir, err := newProbeProject()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	// The denial must be in the harness's form, and must begin with the file's name.
	want := adapters.Reply(adapters.Harness(h.ID), adapters.Before, guard.Deny("", "probe.txt@"))
	denial, _, _ := strings.Cut(want.Stdout, "@")
	for i, payload := range h.Probes {
		var out strings.Builder
		cmd := proc.Shell(ctx, dir, line)
		cmd.Env, cmd.Stdout, cmd.Stderr = proc.Environ(harness.ShellVars()...), &out, &out
		payload = strings.ReplaceAll(payload, "DIR", string(jsonx.EncodeLine(dir)))
		cmd.Stdin = strings.NewReader(payload)
		code, err := proc.Run(cmd)
		got := fmt.Sprintf(" (exit code %d, output %q)", code, plain.Clip(out.String(), 100))
		switch isWrite := i%2 == 0; {
		case err != nil:
			return err
		case isWrite && (code != want.Code || !strings.Contains(out.String(), denial)):
			return errors.New("it did not deny a write made with no task" + got)
		case !isWrite && (code != 0 || out.Len() > 0):
			return errors.New("it did not pass a read in silence" + got)
		}
	}
	return nil
}

func newProbeProject() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "ratchet-doctor-"); err != nil {
		return "", err
	}
	err = errors.Join(jsonx.Save(filepath.Join(dir, layout.Config), contract.NewConfig(nil, nil)),
		os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return dir, err
}
