package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/seal"
)

// The limits that every side is run under.
const (
	buildTime   = 10 * time.Minute
	startTime   = time.Minute
	captureTime = 10 * time.Minute
)

// An export is the clean copy that a step is running. It is saved to a file before it is made, so
// that the next step can remove it after a crash.
type export struct {
	Version jsonx.V1 `json:"version"`
	Folder  string   `json:"folder"`
	Run     string   `json:"run,omitempty"` // the folder of the run that made it
	URL     string   `json:"url,omitempty"`
	PID     int      `json:"pid,omitempty"`
}

// A side is a version to run: a commit, or the bar.
type side struct {
	of string
	// recipe is for a commit that has no run.json. If it is nil, the brief's is used, if any.
	recipe *seal.Recipe
}

// sealOptions returns how a plan's commits are built. The metric tier needs no run.json.
func sealOptions(p *state.Plan, log io.Writer) seal.Options {
	o := seal.Options{BuildTime: buildTime, StartTime: startTime, Log: log}
	o.BuildOnly = p.Rules().Measured
	if recipe, err := o.ParseRecipe([]byte(p.Recipe)); err == nil || o.BuildOnly {
		o.Recipe = &recipe
	}
	return o
}

// exportOptions adds a side's own recipe, if it has one, and has the export saved.
func (r inRound) exportOptions(recipe *seal.Recipe, log io.Writer) seal.Options {
	options := sealOptions(&r.State.Plan, log)
	options.Recipe = cmp.Or(recipe, options.Recipe)
	options.Made = func(a *seal.Artifact) error {
		e := export{Folder: a.Folder(), Run: r.dir.path(layout.Run), URL: a.URL, PID: a.PID}
		if err := jsonx.Save(r.dir.path(layout.Cleanup), e); err != nil {
			return err
		}
		return updateHandover(*r.Run)
	}
	return options
}

var errInterrupted = errors.New("the step was interrupted, and is still due; run it again")

// withArtifact runs use on a clean export of a side.
func (r inRound) withArtifact(ctx context.Context, s side, log io.Writer,
	use func(*seal.Artifact) error) error {
	options := r.exportOptions(s.recipe, log)
	var a *seal.Artifact
	var err error
	if s.of == state.TheBar {
		name, _ := barOf(r.State, r.round.Piece)
		a, err = seal.StartFolder(ctx, r.dir.path(name), options)
	} else {
		a, err = seal.Start(ctx, r.Repo.Tree, s.of, options)
	}
	if err == nil {
		err = errors.Join(use(a), a.Close())
	}
	if ctx.Err() != nil {
		err = errInterrupted
	}
	return errors.Join(err, dropExport(r.dir), updateHandover(*r.Run))
}

// updateHandover writes the handover for a step that does not hold the run's lock.
func updateHandover(r Run) error {
	if r.dir.gone() {
		return nil
	}
	return files.Locked(r.dir.path(layout.RunLock), func() error {
		return inOrder(r.load, func() error { return writeHandover(&r) })
	})
}

func (d dir) export() (e export, ok bool) {
	err := jsonx.Load(d.path(layout.Cleanup), &e)
	// In a copy of a run, the file names the original's export, which may be in use.
	copied := e.Run != "" && e.Run != d.path(layout.Run) &&
		layout.Has(filepath.Dir(e.Run), layout.Cleanup)
	return e, err == nil && !copied && strings.HasPrefix(filepath.Base(e.Folder), seal.TempPrefix)
}

// dropExport removes the saved export.
func dropExport(d dir) error {
	if e, ok := d.export(); ok {
		if err := seal.Remove(e.Folder); err != nil {
			return err
		}
	}
	return os.RemoveAll(d.path(layout.Cleanup))
}

// recipeOf returns how to run a commit: by its own run.json, or else by the brief's.
func (r *loaded) recipeOf(commit string) (seal.Recipe, error) {
	options := sealOptions(&r.State.Plan, nil)
	if data, err := r.Repo.Run("cat-file", "blob", commit+":"+seal.RunFile); err == nil {
		return options.ParseRecipe([]byte(data))
	} else if options.Recipe == nil {
		return seal.Recipe{}, fmt.Errorf("it has no %s in its root", seal.RunFile)
	}
	return *options.Recipe, nil
}

// served reports whether a commit is a server. One with no run.json is not.
func (r *loaded) served(commit string) bool {
	recipe, _ := r.recipeOf(commit)
	return recipe.Serve != ""
}
