package snapshot

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
)

// The limits on the copies that one snapshot keeps.
const maxCopies, maxCopySize = 200, 1 << 20

// Keep copies the wanted uncommitted files of a work tree into dir, each named by its ID. A copy
// that cannot be made is left out, which only means that no undo is offered for that file.
func (snap *Snapshot) Keep(tree, dir string, wanted func(path string) bool) {
	left := maxCopies
	for _, path := range slices.Sorted(maps.Keys(snap.Dirty)) {
		id, mode := snap.Dirty[path].ID, os.FileMode(0o600)
		if strings.HasPrefix(id, "x") {
			mode = 0o700
		}
		if isFile := mode == 0o700 || strings.HasPrefix(id, "f"); !isFile || !wanted(path) {
			continue
		}
		if left--; left < 0 {
			return
		}
		if saved := filepath.Join(dir, id); !files.Exists(saved) {
			if data, err := files.ReadSmall(filepath.Join(tree, path), maxCopySize); err == nil {
				_ = files.Write(saved, data, mode)
			}
		}
	}
}
