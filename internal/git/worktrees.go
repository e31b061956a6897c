package git

import (
	"os"
	"path/filepath"
	"strings"

	"ratchet/internal/files"
)

// Reclaim reconnects a linked work tree to its repository, after both were copied or moved. It
// cannot use `git worktree repair`, which in a copy takes over the original's work trees.
func (r Repo) Reclaim(tree string) error {
	link := filepath.Join(tree, ".git")
	data, _ := os.ReadFile(link) // without one, there is nothing to reconnect
	was, ok := strings.CutPrefix(strings.TrimSpace(string(data)), "gitdir: ")
	dir := filepath.Join(r.Common, "worktrees", filepath.Base(was))
	if !ok || pointer(link, "gitdir:") == dir || !files.Exists(dir) {
		return nil
	}
	if err := files.Write(filepath.Join(dir, "gitdir"), []byte(link+"\n"), 0o644); err != nil {
		return err
	}
	return files.Write(link, []byte("gitdir: "+dir+"\n"), 0o644)
}
