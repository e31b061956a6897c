package loop

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/loop/brief"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/kit"
)

// WriteTemplate writes a commented brief to fill in. It overwrites nothing.
func WriteTemplate(path string) error {
	if files.Exists(path) {
		return fmt.Errorf("%s is already there; fill it in, and run `ratchet loop init %s`", path, plain.Word(path))
	}
	data, err := kit.Files.ReadFile("briefs/template.toml")
	if err != nil {
		return err
	}
	return files.Write(path, data, 0o644)
}

// Options are what [Init] takes besides the brief.
type Options struct {
	Cut       []string                  // as for [brief.Read]
	Archive   bool                      // put a run that is over away
	Installed func(harness string) bool // reports whether that has the hook
}

// Init checks a brief and starts a run from it, in the repository that dir is
// in. If anything is wrong, it writes nothing.
func Init(dir, briefPath string, o Options, now time.Time) (*Run, error) {
	repo, err := git.Require(dir, ", and builders work in worktrees; run `git init` and commit first")
	if err != nil {
		return nil, err
	}
	b, err := brief.Read(briefPath, repo, o.Cut)
	if err != nil {
		return nil, err
	}
	r := &Run{Repo: repo, Now: func() time.Time { return now }, Progress: io.Discard, log: new(ledger.Log)}
	if b.Plan.Start, err = repo.Commit("HEAD"); err != nil {
		return nil, errors.New("the repository has no commit to start from; run `git commit --allow-empty -m start`")
	}
	if err := r.vacate(o.Archive); err != nil {
		return nil, err
	}
	if b.Hooked == nil {
		b.Hooked = new(o.Installed(string(b.Plan.Harness)))
	}
	if b.Plan.Hooked = *b.Hooked; b.Plan.Hooked {
		if _, err := task.Init(dir); err != nil { // without a config, the hook leaves a project alone
			return nil, err
		}
	}
	if err := r.freeze(b); err != nil {
		return nil, err
	}
	if r, err = Open(repo.Tree); err != nil {
		return nil, err
	}
	for _, w := range b.Warnings {
		r.Warnings = append(r.Warnings, w.String())
	}
	if dirty, _ := r.uncommitted(); len(dirty) > 0 {
		r.Warnings = append(r.Warnings, "builders start from HEAD, without your uncommitted changes to "+plain.List(dirty, 3))
	}
	return r, errors.Join(r.publish(), r.writeViews())
}

// vacate makes room for a run. One that is put away goes where no child can read its checks.
func (r *Run) vacate(archive bool) error {
	if files.Exists(r.path(ledgerFile)) {
		old, err := Open(r.Repo.Tree)
		switch over := err == nil && (old.Next().Has(state.DoReport) || old.Next().Status == state.Unguarded); {
		case !over:
			return errors.New("this repository already has a run; go on with `ratchet next`, or move gauntlet/ away to start another")
		case !archive:
			return errors.New("this repository already has a run, which is over; add --archive to keep it in .ratchet/past/ and start another")
		}
		past := filepath.Join(r.Repo.Tree, ".ratchet", "past")
		if err := files.Write(filepath.Join(past, ".gitignore"), []byte("*\n"), 0o644); err != nil {
			return err
		}
		if err := os.Rename(r.path(), filepath.Join(past, filepath.Base(old.ID))); err != nil {
			return err
		}
	}
	if files.Exists(r.path()) {
		return errors.New("gauntlet/ is there, and holds no run; move it away")
	}
	if p := task.Find(r.Repo.Tree); p != nil {
		_, err := p.Config() // tickets go in .ratchet/, which may be another tool's
		return err
	}
	return nil
}

// freeze builds the run's folder under another name, so that it appears whole.
func (r *Run) freeze(b *brief.Brief) error {
	plan := &b.Plan
	plan.Kit, plan.Seed = state.Kit, rand.Text()
	plan.ID = r.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	drive, err := kit.Files.ReadFile("drive.sh")
	if err != nil {
		return err
	}
	tree := slate.Nest(map[string]files.Tree{"sealed": b.Sealed, "bar": b.Bar, "bars": slate.Nest(b.PieceBars)})
	tree[".gitignore"], tree["drive.sh"] = files.File{Data: []byte("*\n")}, files.File{Data: drive, Executable: true}
	if len(b.Criteria) > 0 {
		text := criteriaText(b.Criteria)
		plan.Criteria, tree[criteriaFile] = &state.Frozen{List: b.Criteria, Hash: files.Hash(text)}, files.File{Data: text}
	}
	kind, data, _ := state.Encode(plan)
	tree[ledgerFile] = files.File{Data: r.log.Add(r.Now(), kind, data, nil)}
	// A crash may have left one, with the sealed checks in it.
	left, _ := fs.Glob(os.DirFS(r.Repo.Tree), ".gauntlet-????????-??????-????") // the pattern is well formed
	for _, name := range left {
		if err := files.RemoveAll(filepath.Join(r.Repo.Tree, name)); err != nil {
			return err
		}
	}
	staging := filepath.Join(r.Repo.Tree, ".gauntlet-"+plan.ID)
	if err = tree.Keep(staging); err == nil {
		_ = os.Chmod(filepath.Join(staging, criteriaFile), 0o444) // if the brief has any
		files.BeforeWrite()
		err = os.Rename(staging, r.path())
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	_ = r.log.Anchor(r.path(ledgerFile)) // opening the run warns if this failed
	return nil
}

const criteriaFile = "criteria.md"

func criteriaText(list []state.Criterion) []byte {
	text := []byte("# Criteria\n\nThese are frozen: the ledger has this file's hash. To object to one, use `ratchet note --criterion ID`.\n")
	for _, c := range list {
		text = fmt.Appendf(text, "\n## %s\n\n%s\n\nMeasured by:\n\n%s\n", c.ID, plain.Quote(c.Text), plain.Quote(c.Measure))
	}
	return text
}
