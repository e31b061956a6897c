// Package seal runs a commit from a clean export, and the user's sealed checks
// against it.
//
// [Start] exports, builds and serves a commit by its own run.json, and returns
// an [Artifact]. A check is given only that: nothing can point it at another
// tree. [Artifact.Close] leaves no process or folder behind.
package seal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/proc"
	"ratchet/schemas"
)

// RunFile is the file, in a commit's root, that says how to run it.
const RunFile = "run.json"

// A Recipe is the content of run.json. Its commands are lines for sh.
type Recipe struct {
	Version jsonx.V1 `json:"version"`
	Build   string   `json:"build,omitempty"`
	Serve   string   `json:"serve,omitempty"` // must listen on 127.0.0.1, at $PORT
	Run     string   `json:"run,omitempty"`
}

// ParseRecipe reads a run.json.
func ParseRecipe(data []byte) (Recipe, error) { return Options{}.ParseRecipe(data) }

// ParseRecipe reads a run.json as it is read with these options.
func (o Options) ParseRecipe(data []byte) (r Recipe, err error) {
	if err = jsonx.Decode(data, &r); err == nil {
		err = schemas.Validate("run", jsonx.Encode(r))
	}
	if err == nil && (r.Serve == "") == (r.Run == "") && (r.Run != "" || !o.BuildOnly) {
		err = errors.New(`it needs either "serve" or "run"`)
	}
	if err != nil {
		return r, fmt.Errorf("%s: %w", RunFile, err)
	}
	return r, nil
}

// Options are the settings that every side is run with.
type Options struct {
	BuildTime, StartTime time.Duration // the limits on building, and on a server's first answer
	Log                  io.Writer     // for what the build and the server print
	// Made, if set, is told of the folder before anything is put in it, and again
	// once there is a server, so that a crash leaves a list of what to clean up.
	Made func(*Artifact) error
	// Recipe, if set, is for a version that has no run.json. It may be empty.
	Recipe *Recipe
	// BuildOnly allows a run.json that has neither "run" nor "serve".
	BuildOnly bool
}

// An Artifact is one version of the work, exported and built. Only [Start] and
// [StartFolder] make one that can be used.
type Artifact struct {
	Root   string // its files
	Recipe Recipe
	URL    string // if it is served
	PID    int    // of its server
	// Broken, if set, says why it could not be built or served. That is the
	// artifact's own fault, and no error of ours.
	Broken string

	scratch string
	stop    func()
}

var errNotStarted = errors.New("the artifact was not started; get one from Start or StartFolder")

// TempPrefix begins the name of each folder that an artifact is exported under.
const TempPrefix = "ratchet-export-"

const rootName = "work"

// Start exports, builds and serves a commit of the repository whose work tree is at repo.
func Start(ctx context.Context, repo, commit string, o Options) (*Artifact, error) {
	r, err := openRepo(repo)
	if err != nil {
		return nil, err
	}
	id, err := r.Commit(commit)
	if err != nil {
		return nil, fmt.Errorf("commit %.40s is not in the repository; check its name, or fetch it",
			commit)
	}
	return start(ctx, o, func(dir string) error { return r.Export(id, dir) })
}

func openRepo(tree string) (git.Repo, error) {
	r, ok := git.At(tree)
	if !ok || tree == "" {
		return r, fmt.Errorf("%q is not a git repository; name the root of one", tree)
	}
	return r, nil
}

// StartFolder is [Start] for a copy of a folder, such as the bar.
func StartFolder(ctx context.Context, folder string, o Options) (*Artifact, error) {
	if folder == "" {
		return nil, errors.New("name the folder to start")
	}
	tree, err := files.ReadTree(folder)
	if err != nil {
		return nil, err
	}
	return start(ctx, o, tree.Write)
}

func start(ctx context.Context, o Options, export func(dir string) error) (*Artifact, error) {
	a, err := newArtifact(&o)
	if err != nil {
		return nil, err
	}
	if err = a.fill(ctx, o, export); err == nil {
		err = errors.Join(a.serve(ctx, o), ctx.Err())
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// newArtifact makes an artifact's folder, with nothing in it. It leaves o.Made set.
func newArtifact(o *Options) (*Artifact, error) {
	temp, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	a := &Artifact{scratch: filepath.Join(temp, TempPrefix+rand.Text())}
	a.Root = filepath.Join(a.scratch, rootName)
	if o.Made == nil {
		o.Made = func(*Artifact) error { return nil }
	}
	if err := o.Made(a); err != nil {
		return nil, err
	}
	return a, os.Mkdir(a.scratch, 0o700)
}

// fill exports and builds the artifact.
func (a *Artifact) fill(ctx context.Context, o Options, export func(dir string) error) error {
	for _, step := range []func() error{
		func() error { return errors.Join(os.Mkdir(a.Root, 0o755), os.Mkdir(a.temp(), 0o700)) },
		func() error { return export(a.Root) },
		func() error { return a.build(ctx, o) },
	} {
		if err := errors.Join(step(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Folder returns the one folder that holds all of the artifact's files.
func (a *Artifact) Folder() string { return cmp.Or(a, new(Artifact)).scratch }

func (a *Artifact) temp() string { return filepath.Join(a.scratch, "tmp") }

// Close stops the server and removes the export.
func (a *Artifact) Close() error {
	if a == nil || a.scratch == "" {
		return errNotStarted
	}
	a.endProcesses()
	return files.RemoveAll(a.scratch)
}

// endProcesses stops an artifact's server, and all that its build or a script has left running.
func (a *Artifact) endProcesses() {
	if a.stop != nil {
		a.stop()
	}
	proc.KillWith("SEAL_ROOT=" + filepath.Join(a.scratch, rootName))
}

// Remove removes an artifact's [Artifact.Folder], and ends any process that its build, server or
// checks left running. It is for cleaning up after a crash; [Artifact.Close] does the same.
func Remove(folder string) error {
	if !strings.HasPrefix(filepath.Base(folder), TempPrefix) {
		return fmt.Errorf("%q is not an artifact's folder", folder)
	}
	(&Artifact{scratch: folder}).endProcesses()
	return files.RemoveAll(folder)
}

// Command prepares a line for sh in the artifact's root, with SEAL_ROOT set,
// and SEAL_URL if it is served or SEAL_RUN if it is not.
func (a *Artifact) Command(ctx context.Context, line string) *exec.Cmd {
	if a == nil || a.Root == "" {
		return &exec.Cmd{Path: "sh", Err: errNotStarted}
	}
	cmd := proc.Shell(ctx, a.Root, line)
	cmd.Env = append(proc.Environ("SEAL_", "GIT_", "RATCHET_", "OLDPWD="),
		"SEAL_ROOT="+a.Root, "PWD="+a.Root, "TMPDIR="+a.temp(),
		"GIT_CEILING_DIRECTORIES="+a.scratch) // the temp folder may be in a repository
	if a.URL != "" {
		cmd.Env = append(cmd.Env, "SEAL_URL="+a.URL)
	} else if a.Recipe.Run != "" {
		cmd.Env = append(cmd.Env, "SEAL_RUN="+a.Recipe.Run)
	}
	return cmd
}

func (a *Artifact) build(ctx context.Context, o Options) error {
	data, err := files.ReadSmall(filepath.Join(a.Root, RunFile), 1<<20)
	if err == nil {
		a.Recipe, err = o.ParseRecipe(data)
	} else if errors.Is(err, fs.ErrNotExist) && o.Recipe != nil {
		a.Recipe, err = *o.Recipe, nil
	}
	if err != nil {
		a.Broken = "it has no valid " + RunFile
		return nil //nolint:nilerr // the artifact's fault, not ours
	}
	if a.Recipe.Build == "" {
		return nil
	}
	if o.BuildTime <= 0 {
		return errors.New("the artifact has a build, so Options.BuildTime must be above zero")
	}
	ctx, cancel := context.WithTimeout(ctx, o.BuildTime)
	defer cancel()
	cmd := a.Command(ctx, a.Recipe.Build)
	cmd.Stdout, cmd.Stderr = o.Log, o.Log
	code, err := proc.Run(cmd)
	if ctx.Err() != nil {
		a.Broken = "its build timed out"
	} else if code != 0 {
		a.Broken = "its build failed with exit code " + strconv.Itoa(code)
	}
	return err
}

func (a *Artifact) serve(ctx context.Context, o Options) error {
	if a.Recipe.Serve == "" || a.Broken != "" {
		return nil
	}
	if o.StartTime <= 0 {
		return errors.New("the artifact has a server, so Options.StartTime must be above zero")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	if err := free.Close(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	cmd := a.Command(ctx, a.Recipe.Serve)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "HOST=127.0.0.1", "PORT="+port), o.Log, o.Log
	wait, err := proc.Start(cmd)
	if err != nil {
		cancel()
		return err
	}
	ended := make(chan struct{})
	go func() { wait(); cancel(); close(ended) }()
	a.stop = func() { cancel(); <-ended }
	a.URL, a.PID = "http://"+address, cmd.Process.Pid
	if err := o.Made(a); err != nil {
		return err
	}
	if !answers(ctx, a.URL, o.StartTime) {
		a.Broken = "its server never answered"
	}
	return nil
}

func answers(ctx context.Context, url string, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	client := http.Client{
		Transport: &http.Transport{DisableKeepAlives: true}, // and so with no proxy
		CheckRedirect: func(*http.Request, []*http.Request) error {
			return http.ErrUseLastResponse
		},
	}
	for ; ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return false
		}
		if response, err := client.Do(request); err == nil {
			_ = response.Body.Close()
			return true
		}
	}
	return false
}
