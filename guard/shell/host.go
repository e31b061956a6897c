package shell

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"time"
)

// A Host is the machine that a command would run on. The reader never changes it.
type Host interface {
	LookupEnv(name string) (string, bool)
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	ReadFile(path string) ([]byte, error)

	// List runs git, tar or unzip in dir, with arguments that only list files,
	// and returns its output. It is called only where a write depends on the list.
	List(dir string, argv ...string) (string, error)
}

// Local returns the machine that this process runs on.
func Local() Host { return local{} }

type local struct{}

func (local) LookupEnv(name string) (string, bool)       { return os.LookupEnv(name) }
func (local) Lstat(path string) (fs.FileInfo, error)     { return os.Lstat(path) }
func (local) Readlink(path string) (string, error)       { return os.Readlink(path) }
func (local) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }
func (local) ReadFile(path string) ([]byte, error)       { return os.ReadFile(path) }

func (local) List(dir string, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
	cmd.WaitDelay = 100 * time.Millisecond
	out, err := cmd.Output()
	return string(out), err
}
