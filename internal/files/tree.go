package files

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Tree is the content of a small folder, by paths with forward slashes.
type Tree map[string]File

// A File is one file of a [Tree].
type File struct {
	Data       []byte
	Executable bool
}

const maxTreeMiB, maxTreeFiles = 64, 5000

// ReadTree reads a folder, or one file as a folder that holds only that. It
// refuses links, which could lead anywhere, and leaves out .git.
func ReadTree(root string) (Tree, error) {
	t, left := Tree{}, int64(maxTreeMiB<<20)
	return t, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			if err == nil && d.Name() == ".git" {
				return filepath.SkipDir
			}
			return err
		}
		name, _ := Under(root, path)
		if name == "." {
			name = d.Name()
		}
		info, err := d.Info()
		switch {
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is a link or a special file; put a plain copy in its place", name)
		case info.Size() > left || len(t) == maxTreeFiles:
			return fmt.Errorf("it holds over %d MiB or %d files; make it smaller",
				maxTreeMiB, maxTreeFiles)
		}
		left -= info.Size()
		data, err := os.ReadFile(path)
		t[name] = File{data, info.Mode()&0o100 != 0}
		return err
	})
}

// Tidy returns the tree without the files that a file manager or an editor leaves behind.
func (t Tree) Tidy() Tree {
	tidy := maps.Clone(t)
	maps.DeleteFunc(tidy, func(name string, _ File) bool {
		return slices.ContainsFunc(litter, func(pattern string) bool {
			found, _ := path.Match(pattern, strings.ToLower(path.Base(name)))
			return found
		})
	})
	return tidy
}

var litter = []string{
	".ds_store", "._*", ".localized", "icon\r", "thumbs.db", "ehthumbs.db", "desktop.ini",
	".directory", "*:zone.identifier", ".*.sw[op]", ".~lock.*#",
}

// Names returns the tree's paths in order.
func (t Tree) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Hash identifies the tree's names and content. Modes are left out, as a copy
// to another machine may lose them.
func (t Tree) Hash() string {
	sum := sha256.New()
	for _, name := range t.Names() {
		_, _ = fmt.Fprintf(sum, "%s\x00%d\x00", name, len(t[name].Data))
		sum.Write(t[name].Data)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Hash returns the SHA-256 of data.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Write makes dir hold the tree and nothing else. Every file and folder gets the
// same time, so that none tells when it was made.
func (t Tree) Write(dir string) error {
	BeforeWrite()
	if err := RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range t.Names() {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if t[name].Executable {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, t[name].Data, mode); err != nil {
			return err
		}
	}
	epoch := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chtimes(path, epoch, epoch)
	})
}

// Keep is [Tree.Write], and also syncs the files, for a tree that a ledger is about to name.
func (t Tree) Keep(dir string) error {
	if err := t.Write(dir); err != nil {
		return err
	}
	for name := range t {
		f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
		if err == nil {
			err = f.Sync()
			_ = f.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// RemoveAll is [os.RemoveAll], but also removes folders that a build left read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700) // the second try says what is still wrong
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Key makes a short file name from ids that others chose, whatever characters they hold.
func Key(ids ...string) string { return Hash([]byte(strings.Join(ids, "\x00")))[:24] }
