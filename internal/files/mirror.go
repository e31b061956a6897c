package files

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Mirror gives the folder to every file below the folder from, except for the names that skip
// picks. It makes hard links where it can, so that the second copy takes no space. It removes
// nothing, and replaces a file that differs only if replace is set.
func Mirror(from, to string, replace bool, skip func(name string) bool) error {
	return filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		name, _ := Under(from, path)
		switch {
		case err != nil:
		case d.IsDir() && skip(name):
			return filepath.SkipDir
		case d.IsDir():
			err = os.MkdirAll(filepath.Join(to, name), 0o777)
		case d.Type().IsRegular() && !skip(name) && !strings.HasPrefix(d.Name(), TempPrefix):
			if target := filepath.Join(to, name); replace || !Exists(target) {
				err = Link(path, target)
			}
		}
		if errors.Is(err, fs.ErrNotExist) && path != from { // another step is replacing it
			return nil
		}
		return err
	})
}

// Link makes target a hard link to the file at path or, on a disk that has none, a copy of it.
func Link(path, target string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if old, err := os.Stat(target); err == nil && os.SameFile(info, old) {
		return nil
	}
	temp := filepath.Join(filepath.Dir(target), TempPrefix+"link")
	_ = os.Remove(temp) // a crash may have left it
	if os.Link(path, temp) == nil {
		return os.Rename(temp, target)
	}
	data, err := os.ReadFile(path)
	if old, oldErr := os.ReadFile(target); err != nil || oldErr == nil && bytes.Equal(old, data) {
		return err
	}
	return Write(target, data, info.Mode().Perm())
}
