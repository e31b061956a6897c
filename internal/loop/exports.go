package loop

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
	"ratchet/seal"
)

// The limits that every side is run under.
const (
	buildTime   = 10 * time.Minute
	startTime   = time.Minute
	captureTime = 10 * time.Minute
)

const cleanupFile = "cleanup.json"

// An export is the one artifact that a step has running. It is noted before it
// is made, so that the next step can remove it after a crash.
type export struct {
	Version jsonx.V1 `json:"version"`
	Folder  string   `json:"folder"`
	Run     string   `json:"run,omitempty"` // the folder of the run that made it
	URL     string   `json:"url,omitempty"`
	PID     int      `json:"pid,omitempty"`
}

// withArtifact runs use on a clean export of a commit, or of the bar.
func (r *Run) withArtifact(ctx context.Context, round *state.Round, of string, log io.Writer, use func(*seal.Artifact) error) error {
	options := seal.Options{BuildTime: buildTime, StartTime: startTime, Log: log, Made: func(a *seal.Artifact) error {
		if err := jsonx.Save(r.path(cleanupFile), export{Folder: a.Folder(), Run: r.path(), URL: a.URL, PID: a.PID}); err != nil {
			return err
		}
		return r.writeHandover()
	}}
	var a *seal.Artifact
	var err error
	if of == state.TheBar {
		path, _ := r.bar(round)
		a, err = seal.StartFolder(ctx, path, options)
	} else {
		a, err = seal.Start(ctx, r.Repo.Tree, of, options)
	}
	if err == nil {
		err = errors.Join(use(a), a.Close())
	}
	if ctx.Err() != nil {
		err = errors.New("the step was interrupted, and is still due; run it again")
	}
	return errors.Join(err, r.dropExports())
}

func (r *Run) export() (e export, ok bool) {
	err := jsonx.Load(r.path(cleanupFile), &e)
	// In a copy of a run, the note is of the original's export, which may be in use.
	copied := e.Run != "" && e.Run != r.path() && files.Exists(filepath.Join(e.Run, cleanupFile))
	return e, err == nil && !copied && strings.HasPrefix(filepath.Base(e.Folder), seal.TempPrefix)
}

// dropExports needs to stop no server: that ends with the process that started it.
func (r *Run) dropExports() error {
	if !files.Exists(r.path(cleanupFile)) {
		return nil
	}
	if e, ok := r.export(); ok {
		if err := files.RemoveAll(e.Folder); err != nil {
			return err
		}
	}
	return errors.Join(os.Remove(r.path(cleanupFile)), r.writeHandover())
}
