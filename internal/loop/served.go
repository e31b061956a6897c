package loop

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"ratchet/internal/browser"
	"ratchet/internal/git"
	"ratchet/seal"
)

// StartWork builds and starts a folder, as for a slate. In a git work tree it uses HEAD, and
// reports whether that leaves changes out.
func StartWork(ctx context.Context, folder string,
	log io.Writer) (a *seal.Artifact, uncommitted bool, err error) {
	if folder, err = filepath.Abs(folder); err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return nil, false, err
	}
	options := seal.Options{BuildTime: buildTime, StartTime: startTime, Log: log}
	repo, tracked := git.At(folder)
	if !tracked {
		a, err = seal.StartFolder(ctx, folder, options)
		return a, false, err
	}
	status, _ := repo.Status() // it is only for a warning
	a, err = seal.Start(ctx, folder, "HEAD", options)
	return a, len(status.Changes) > 0, err
}

// captureEnv returns what a script needs to run `ratchet capture` on a served
// side: this program on its PATH, and the user's choice of browser.
func captureEnv(a *seal.Artifact) ([]string, error) {
	if a.URL == "" {
		return nil, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bin := filepath.Join(a.Folder(), "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return nil, err
	}
	path := bin + string(os.PathListSeparator) + os.Getenv("PATH")
	env := []string{"PATH=" + path, browser.Setting + "=" + os.Getenv(browser.Setting)}
	return env, os.Symlink(self, filepath.Join(bin, "ratchet"))
}

// defaultCapture is the gauntlet's script for a piece that has none of its own.
func defaultCapture() string {
	served := "ratchet capture > /dev/null"
	if _, err := browser.Find(); err != nil {
		served = `curl -s --noproxy '*' "$SEAL_URL"`
	}
	return `if [ -n "${SEAL_URL-}" ]; then ` + served + `; else sh -c "$SEAL_RUN"; fi`
}
