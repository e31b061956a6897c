package loop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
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

// withArtifact runs use on a clean export of a commit, or of the bar.
func (r inRound) withArtifact(ctx context.Context, of string, log io.Writer,
	use func(*seal.Artifact) error) error {
	options := seal.Options{BuildTime: buildTime, StartTime: startTime, Log: log}
	options.Made = func(a *seal.Artifact) error {
		e := export{Folder: a.Folder(), Run: r.dir.path(layout.Run), URL: a.URL, PID: a.PID}
		if err := jsonx.Save(r.dir.path(layout.Cleanup), e); err != nil {
			return err
		}
		return writeHandover(r.Run)
	}
	var a *seal.Artifact
	var err error
	if of == state.TheBar {
		name, _ := barOf(r.State, r.round.Piece)
		a, err = seal.StartFolder(ctx, r.dir.path(name), options)
	} else {
		a, err = seal.Start(ctx, r.Repo.Tree, of, options)
	}
	if err == nil {
		err = errors.Join(use(a), a.Close())
	}
	if ctx.Err() != nil {
		err = errors.New("the step was interrupted, and is still due; run it again")
	}
	return errors.Join(err, dropExport(r.Run))
}

func (d dir) export() (e export, ok bool) {
	err := jsonx.Load(d.path(layout.Cleanup), &e)
	// In a copy of a run, the file names the original's export, which may be in use.
	copied := e.Run != "" && e.Run != d.path(layout.Run) &&
		layout.Has(filepath.Dir(e.Run), layout.Cleanup)
	return e, err == nil && !copied && strings.HasPrefix(filepath.Base(e.Folder), seal.TempPrefix)
}

// dropExport removes the saved export. Its server ended with the process that started it.
func dropExport(r *Run) error {
	if !files.Exists(r.dir.path(layout.Cleanup)) {
		return nil
	}
	if e, ok := r.dir.export(); ok {
		if err := files.RemoveAll(e.Folder); err != nil {
			return err
		}
	}
	return errors.Join(os.Remove(r.dir.path(layout.Cleanup)), writeHandover(r))
}

func recipeOf(repo git.Repo, commit string) (seal.Recipe, error) {
	data, err := repo.Run("cat-file", "blob", commit+":"+seal.RunFile)
	if err != nil {
		return seal.Recipe{}, fmt.Errorf("it has no %s in its root", seal.RunFile)
	}
	return seal.ParseRecipe([]byte(data))
}

// served reports whether a commit is a server. One with no run.json is not.
func served(repo git.Repo, commit string) bool {
	recipe, _ := recipeOf(repo, commit)
	return recipe.Serve != ""
}
