package loop

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
)

// This file keeps the files with which a critic shows a gap, and hands them on.

// maxGapBytes is the limit for one gap's files together. Its schema limits their number.
const maxGapBytes = 1 << 20

func keptFolder(k state.Kept) string { return layout.InRound(k.Round, "gaps", k.Hash[:12]) }

// keepGapFiles copies the files of each of the record's assignments into the round's folder.
func (w *worker) keepGapFiles() error {
	var saves []func() error
	for _, a := range w.record.Assignments() {
		if len(a.Files) == 0 {
			continue
		}
		tree, err := w.readGapFiles(a.Files)
		if err != nil {
			return inField("files", err)
		}
		a.Files, a.Kept = tree.Names(), state.Kept{Round: w.round.Number, Hash: tree.Hash()}
		a.Text = strings.ReplaceAll(a.Text, w.folder()+string(filepath.Separator), "")
		saves = append(saves, func() error { return tree.Keep(w.dir.path(keptFolder(a.Kept))) })
	}
	return inOrder(saves...)
}

func (w *worker) readGapFiles(names []string) (files.Tree, error) {
	tree, left := files.Tree{}, int64(maxGapBytes)
	for _, given := range names {
		path, err := w.ownFile(given)
		if err != nil {
			return nil, err
		}
		name, _ := files.Under(w.folder(), path)
		info, err := os.Stat(path)
		if _, twice := tree[name]; twice {
			continue
		} else if err != nil || !info.Mode().IsRegular() ||
			slices.Contains(strings.Split(name, "/"), ".git") {
			return nil, fmt.Errorf("%.200s is not a plain file of yours; list each file by itself", given)
		} else if left -= info.Size(); left < 0 {
			return nil, fmt.Errorf("with %.200s they are over 1 MiB; list smaller ones, "+
				"or a script that makes them", given)
		}
		data, err := files.ReadSmall(path, maxGapBytes)
		if err != nil {
			return nil, err
		}
		tree[name] = files.File{Data: data, Executable: info.Mode()&0o100 != 0}
	}
	return tree, nil
}

func (d dir) gapFiles(a *state.Assignment) (files.Tree, error) {
	if a == nil || len(a.Kept.Hash) < 12 {
		return nil, nil
	}
	return d.tree(keptFolder(a.Kept), a.Kept.Hash)
}

// gapFilesUpTo returns the files of a round's gap, and of the gaps before it. A capture script is
// handed on from round to round, and may still use those.
func (r *loaded) gapFilesUpTo(round *state.Round) (files.Tree, error) {
	all := files.Tree{}
	for _, earlier := range r.State.Rounds[:round.Number+1] {
		tree, err := r.dir.gapFiles(earlier.Aim)
		if err != nil {
			return nil, err
		}
		for name, file := range tree {
			maps.DeleteFunc(all, func(old string, _ files.File) bool {
				return strings.HasPrefix(old, name+"/") || strings.HasPrefix(name, old+"/")
			})
			all[name] = file
		}
	}
	return all, nil
}

// giveGapFiles makes no folder if there are no files.
func (w *worker) giveGapFiles(tree files.Tree, err error) error {
	if len(tree) == 0 {
		return err
	}
	return cmp.Or(err, w.give(layout.GapFiles, tree))
}
