package guard

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
)

// notes returns a function that lists the folders of the project in which harnesses keep their
// plans and memories. It reads their settings when it is first called.
func notes(root string) func() []string {
	return sync.OnceValue(func() (dirs []string) {
		for i := range harness.All {
			h := &harness.All[i]
			dirs = append(dirs, h.ProjectNotes...)
			for _, dir := range chosenNotes(h, root) {
				if !filepath.IsAbs(dir) {
					dir = filepath.Join(root, dir)
				}
				// The root would open the whole project, so a setting must name a folder below it.
				dir = shell.Resolver(shell.Local())(dir)
				if rel, ok := files.Under(root, dir); ok && rel != "." {
					dirs = append(dirs, rel)
				}
			}
		}
		return dirs
	})
}

// chosenNotes returns the folders that a harness's settings name for its notes.
func chosenNotes(h *harness.Facts, root string) (dirs []string) {
	if h.NoteKeys == nil {
		return nil
	}
	found := map[string]bool{}
	for _, file := range []string{ // the first that sets a key counts
		filepath.Join(root, h.Local), filepath.Join(root, h.Shared),
		filepath.Join(h.Home(os.Getenv), h.User),
	} {
		data, _ := files.ReadSmall(file, 1<<20) // a missing or broken file sets nothing
		for _, key := range h.NoteKeys {
			parts, dir := strings.Split(key, "."), ""
			if found[key] || !bytes.Contains(data, []byte(parts[len(parts)-1])) {
				continue
			}
			if jsonx.Skim(harness.Lookup(h.Uncomment(data), parts...), &dir) == nil && dir != "" {
				found[key], dirs = true, append(dirs, dir)
			}
		}
	}
	return dirs
}
