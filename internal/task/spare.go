package task

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
)

// This file carries the protected files that git ignores through an agent's `git clean -x`. Each
// such call has a folder, with a list of their paths, and a copy of each named by its position.

const spareList = "list"

func spareFolder(repo git.Repo, call string) string {
	return filepath.Join(repo.Common, layout.Spared, call)
}

func copyTree(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return files.Mirror(from, to, false, func(string) bool { return false })
}

// spare keeps those files and folders until the call has ended.
func (p *Project) spare(call string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	dir := spareFolder(p.Repo, call)
	err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
	for i, path := range paths {
		err = errors.Join(err, copyTree(path, filepath.Join(dir, strconv.Itoa(i))))
	}
	if err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, spareList), []byte(strings.Join(paths, "\x00")), 0o600)
}

// putBack restores what a call has removed. Until the call has ended, it does so only if all of it
// is gone, since one file may have been removed on purpose.
func putBack(dir string, ended bool) (err error) {
	list, _ := os.ReadFile(filepath.Join(dir, spareList)) // most calls have none
	paths := strings.Split(string(list), "\x00")
	if len(list) == 0 || !ended && slices.ContainsFunc(paths, files.Exists) {
		return nil
	}
	for i, path := range paths {
		if kept := filepath.Join(dir, strconv.Itoa(i)); files.Exists(kept) {
			err = errors.Join(err, copyTree(kept, path))
		}
	}
	return err
}

// restoreSpared is called before anything reads the state, which the next command in the same line
// may do. A failure is left for the call's end to report.
func restoreSpared(repo git.Repo) {
	calls, _ := os.ReadDir(spareFolder(repo, "")) // there is rarely such a folder
	for _, call := range calls {
		dir := spareFolder(repo, call.Name())
		info, err := call.Info()
		err = errors.Join(err, putBack(dir, false))
		if err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(dir)
		}
	}
}

// endSpare restores what a call has removed, and drops the copies.
func (p *Project) endSpare(call string, ran bool) error {
	dir := spareFolder(p.Repo, call)
	if err := putBack(dir, ran); err != nil || !files.Exists(dir) {
		return err
	}
	defer func() { _ = os.Remove(filepath.Dir(dir)) }() // this fails while another call has one
	return os.RemoveAll(dir)
}
