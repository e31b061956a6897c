package git

import (
	"errors"
	"os"
	"path/filepath"

	"ratchet/internal/files"
)

// Barrier makes git take dir for an empty bare repository. Run anywhere below it, git then stops
// there, and never finds a repository further up.
//
// A harness must still find the project above, or it would not load that project's hooks. So there
// is no ".git", which Codex looks for. And "refs" is an executable file: git only tests that it may
// be entered, while Grok Build's git library wants a folder, and goes on upwards.
func Barrier(dir string) error {
	head, refs := filepath.Join(dir, "HEAD"), filepath.Join(dir, "refs")
	if files.Exists(head) && files.Exists(refs) {
		return nil
	}
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "objects"), 0o777),
		files.Write(filepath.Join(dir, "config"), []byte("[core]\nbare = true\n"), 0o644),
		files.Write(refs, nil, 0o755), files.Write(head, []byte("ref: refs/heads/none\n"), 0o644))
	if bare, _ := (Repo{Tree: dir}).Line("rev-parse", "--is-bare-repository"); err == nil &&
		bare == "false" { // the disk has no executable files
		err = errors.Join(os.Remove(refs), os.Mkdir(refs, 0o777))
	}
	return err
}

// PlaceVars are the variables, each with its "=", that point git at one repository.
var PlaceVars = []string{
	"GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY=",
	"GIT_NAMESPACE=", "GIT_PREFIX=",
}
