package git

import (
	"os"
	"path/filepath"
	"strings"

	"ratchet/internal/files"
)

// Reclaim ties a linked work tree that was copied or moved along with the
// repository to the repository's new place. `git worktree repair` will not do:
// in a copy, it takes the original's work trees over.
func (r Repo) Reclaim(tree string) error {
	link := filepath.Join(tree, ".git")
	data, _ := os.ReadFile(link) // without one, there is nothing to tie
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
