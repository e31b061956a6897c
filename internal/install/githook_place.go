package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// This file finds where git looks for a worktree's hooks, and where the gate has been put.

// A gitHooks is the folder whose pre-commit hook git runs in one worktree.
type gitHooks struct {
	*hookFolder
	setting string // what sends git there, if it is not the usual folder
	shared  bool   // other repositories may use it
	inTree  bool   // it may be committed, so it must not name this machine's paths
	noStubs bool   // it is husky's, and husky has not been run in this worktree
}

func findGitHooks(repo git.Repo) (h gitHooks, err error) {
	dir, err := repo.Line("rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return h, err
	}
	dir = shell.Resolver(shell.Local())(dir)
	// The scope, the file and the value. It fails if there is no such setting.
	set, _ := repo.Names("config", "-z", "--show-scope", "--show-origin", "--type=path",
		"core.hooksPath")
	unset := "git config --unset core.hooksPath"
	if len(set) == 3 {
		file := strings.TrimPrefix(set[1], "file:")
		h.setting = "core.hooksPath is " + set[2] + " in " + file
		h.shared = filepath.IsAbs(set[2]) && (set[0] == "global" || set[0] == "system")
		unset = "git config --file " + plain.Word(file) + " --unset core.hooksPath"
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return h, fmt.Errorf("git looks for hooks in %s, which is not a folder; run `%s`",
			dir, unset)
	}
	h.shared = h.shared || !owns(repo, dir)
	h.inTree = !files.Within(repo.Common, dir)
	// Husky writes its "_" folder afresh at each npm install, and runs the hooks above it.
	stub := ""
	if filepath.Base(dir) == "_" {
		data, err := os.ReadFile(filepath.Join(dir, preCommit))
		h.noStubs = err != nil
		if h.noStubs || bytes.Contains(data, []byte(`/h"`)) {
			dir, stub = filepath.Dir(dir), filepath.Join(dir, preCommit)
		}
	}
	if h.hookFolder, err = readHookFolder(dir); err == nil {
		h.stub = stub
	}
	return h, err
}

// worktrees returns all of a repository's, with this one first.
func worktrees(repo git.Repo) []git.Repo {
	all := []git.Repo{repo}
	for _, tree := range repo.Trees(repo.Main()) {
		if other, ok := git.At(tree); ok && tree != "" && tree != repo.Tree {
			all = append(all, other)
		}
	}
	return all
}

// owns reports whether a folder, whose links are resolved, is part of the repository.
func owns(repo git.Repo, dir string) bool {
	holds := func(r git.Repo) bool { return files.Within(r.Tree, dir) }
	return files.Within(repo.Common, dir) || slices.ContainsFunc(worktrees(repo), holds)
}

// sharedAdvice says how to get the gate where the hooks folder is shared.
func (h gitHooks) sharedAdvice(repo git.Repo) string {
	own := filepath.Join(repo.Common, "hooks")
	if info, err := os.Lstat(own); err == nil && !info.IsDir() {
		own += "-own"
	}
	return "add the line `ratchet gate --staged || exit` to " + h.path(preCommit) +
		" yourself, or leave those hooks behind: run `git config core.hooksPath " +
		plain.Word(own) + "`, then " + runInstall(gitGate.ID)
}

// A gateRecord lists the folders that the gate was put in, since a hook manager may leave no trace
// of it. All the worktrees share one.
type gateRecord struct {
	Version jsonx.V1 `json:"version"`
	Folders []string `json:"folders"` // relative to the git folder, so that a copy has its own
}

func gateRecordFile(repo git.Repo) string {
	return filepath.Join(repo.Common, "ratchet", "gate.json")
}

// readGateRecord returns the record, and its bytes, which are nil if there is none.
func readGateRecord(repo git.Repo) (r gateRecord, data []byte) {
	data, err := os.ReadFile(gateRecordFile(repo))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	_ = jsonx.Decode(data, &r) // a damaged one still shows that the gate was installed
	return r, append([]byte{}, data...)
}

// gateFolders returns the folders that may hold the gate, whether or not git looks there now.
// Earlier releases kept no record.
func gateFolders(repo git.Repo) (all []*hookFolder) {
	record, _ := readGateRecord(repo)
	dirs := []string{filepath.Join(repo.Tree, ".husky")}
	for _, dir := range append(record.Folders, "hooks") {
		dirs = append(dirs, filepath.Join(repo.Common, dir))
	}
	if h, err := findGitHooks(repo); err == nil {
		dirs = append(dirs, h.dir)
	}
	resolve := shell.Resolver(shell.Local())
	for _, dir := range dirs {
		dir = resolve(dir)
		seen := slices.ContainsFunc(all, func(f *hookFolder) bool { return f.dir == dir })
		if f, err := readHookFolder(dir); err == nil && !seen {
			all = append(all, f)
		}
	}
	return all
}
