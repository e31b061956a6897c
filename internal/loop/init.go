package loop

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/loop/brief"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/internal/task"
	"ratchet/internal/task/detect"
	"ratchet/kit"
)

// WriteTemplate writes a commented brief to fill in, in the working folder. If the project says how
// it is run, the brief has its start commit defend. It overwrites nothing.
func WriteTemplate(folder, path string) error {
	if files.Exists(path) {
		return fmt.Errorf("%s is already there; fill it in, and run `ratchet loop init %s`",
			path, plain.Word(path))
	}
	data, err := kit.Files.ReadFile("briefs/template.toml")
	if err != nil {
		return err
	}
	if repo, err := git.Require(folder, ""); err == nil {
		if _, _, err := brief.FindRecipe(repo, folder); err == nil {
			data = bytes.Replace(data, []byte("\n# start = "), []byte("\nstart = "), 1)
		}
	}
	return files.Write(path, data, 0o644)
}

// Options are what [Init] takes besides the brief.
type Options struct {
	Cut       []string                  // as for [brief.Read]
	Archive   bool                      // first archive a run that is over
	Installed func(harness string) bool // reports whether our hook is installed in it

	mustPass bool // refuse a metric run whose start commit does not pass its checks
}

const needsRepo = ", and builders work in worktrees; run `git init` and commit first"

// Init checks a brief and starts a run from it, in the repository that contains folder. If anything
// is wrong, it writes nothing.
func Init(ctx context.Context, folder, briefPath string, o Options) (*Run, error) {
	repo, err := git.Require(folder, needsRepo)
	if err != nil {
		return nil, err
	}
	b, err := brief.Read(briefPath, repo, o.Cut)
	if err != nil {
		return nil, err
	}
	if b.Plan.Start, err = repo.Commit("HEAD"); err != nil {
		return nil, errors.New("the repository has no commit to start from; " +
			"run `git commit --allow-empty -m start`")
	}
	b.Plan.Branch = repo.HeadRef()
	var doubts []string
	if _, err = dir(repo.Tree).oldRun(o.Archive); err == nil && b.Plan.Metric != nil {
		doubts, err = rehearse(ctx, repo, b, o.mustPass)
	}
	if err != nil {
		return nil, err
	}
	_, lost := lostRun(repo.Tree)
	if err := dir(repo.Tree).makeRoom(o.Archive); err != nil {
		return nil, err
	}
	if b.Hooked == nil {
		b.Hooked = new(o.Installed(string(b.Plan.Harness)))
	}
	if b.Plan.Hooked = *b.Hooked; b.Plan.Hooked {
		// Without a config, the hook leaves a project alone.
		if _, err := task.Init(folder, detect.Project); err != nil {
			return nil, err
		}
	}
	setAside, err := clearCopy(repo, lost)
	if err != nil {
		return nil, err
	}
	if err := dir(repo.Tree).freeze(b); err != nil {
		return nil, err
	}
	r, err := Open(repo.Tree)
	if err != nil {
		return nil, err
	}
	for _, w := range b.Warnings {
		r.Warnings = append(r.Warnings, w.String())
	}
	if r.Warnings = slices.Concat(r.Warnings, doubts, setUpWarnings(repo, &b.Plan)); lost {
		r.Warnings = append(r.Warnings, setAside)
	}
	r.keepCopy(true)
	return r, errors.Join(hookLink{r}.publish(), r.writeViews())
}

// setUpWarnings returns what is doubtful about a plan, in this repository.
func setUpWarnings(repo git.Repo, plan *state.Plan) (all []string) {
	if dirty, _ := uncommitted(repo); len(dirty) > 0 {
		all = append(all,
			"builders start from HEAD, without your uncommitted changes to "+plain.List(dirty, 3))
	}
	modules, _ := repo.Submodules(plan.Start) // an export says what is wrong
	for _, m := range modules {
		if m.Repo == nil {
			all = append(all, "the submodule "+m.Path+" is not on this machine, "+
				"so it will be empty; run `git submodule update --init --recursive`")
		}
	}
	for _, m := range plan.Models {
		if flag := harness.SkipsHooks(m.Command); flag != "" && plan.Hooked {
			all = append(all, "the command of model "+m.Name+" has "+flag+", which skips hooks, "+
				"so its children would not be guarded; take that out")
		}
	}
	return all
}

// oldRun returns the run that is to be archived, if there is one, or why it may not be. A metric
// run with no champion has done nothing yet, and so may be replaced with other settings. So may a
// run that has paused by itself, since the cause may be in its brief.
func (d dir) oldRun(archive bool) (*Run, error) {
	if !files.Exists(d.path(layout.Ledger)) {
		return nil, nil
	}
	old, err := Open(string(d))
	const has = "this repository already has a run"
	which := ", which is over"
	switch {
	case err == nil && old.Fault == nil && old.State.Metric != nil && old.State.Champion() == nil &&
		!files.Held(d.path(layout.StepLock)):
		which = ", which has not begun"
	case err == nil && old.Next().Halted != "" && !files.Held(d.path(layout.StepLock)):
		which = ", which has paused"
	case err != nil || !old.Next().Has(state.DoReport) && old.Next().Status != state.Unguarded:
		return nil, errors.New(has + "; go on with `ratchet next`, or move " + layout.Run +
			"/ away to start another")
	}
	if !archive {
		return nil, errors.New(has + which + "; add --archive to keep it in " + layout.Past +
			"/ and start another")
	}
	return old, nil
}

// makeRoom clears the way for a new run. An old one is archived where no child can read its checks.
func (d dir) makeRoom(archive bool) error {
	if old, err := d.oldRun(archive); err != nil {
		return err
	} else if old != nil {
		if err := d.ignoreAll(layout.Past); err != nil {
			return err
		}
		archived := d.path(layout.Past, filepath.Base(old.State.ID))
		if err := os.Rename(d.path(layout.Run), archived); err != nil {
			return err
		}
	}
	if files.Exists(d.path(layout.Run)) {
		return errors.New(layout.Run + "/ is there, and holds no run; move it away")
	}
	if p := task.Find(string(d)); p != nil {
		_, err := p.Config() // the folder for tickets may be another tool's
		return err
	}
	return nil
}

// freeze builds the run's folder under another name, so that it appears all at once.
func (d dir) freeze(b *brief.Brief) error {
	plan := &b.Plan
	plan.Kit, plan.Seed = state.Kit, rand.Text()
	plan.ID = time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	drive, err := kit.Files.ReadFile("drive.sh")
	if err != nil {
		return err
	}
	tree := slate.Nest(map[string]files.Tree{
		layout.Sealed: b.Sealed, layout.Bar: b.Bar, layout.PieceBars: slate.Nest(b.PieceBars),
	})
	tree[layout.Run+"/.gitignore"] = files.File{Data: []byte("*\n")}
	tree[layout.Drive] = files.File{Data: drive, Executable: true}
	if len(b.Criteria) > 0 {
		text := criteriaText(b.Criteria)
		plan.Criteria = &state.Frozen{List: b.Criteria, Hash: files.Hash(text)}
		tree[layout.Criteria] = files.File{Data: text}
	}
	kind, data, _ := state.Encode(plan)
	var log ledger.Log
	tree[layout.Ledger] = files.File{Data: log.Add(time.Now(), kind, data, nil)}
	// A crash may have left such a folder, with the sealed checks in it.
	left, _ := fs.Glob(os.DirFS(string(d)), layout.Staging+"????????-??????-????") // cannot fail
	for _, name := range left {
		if err := files.RemoveAll(d.path(name)); err != nil {
			return err
		}
	}
	staging := d.path(layout.Staging + plan.ID)
	if err = slate.Folder(tree, layout.Run).Keep(staging); err == nil {
		_ = os.Chmod(filepath.Join(staging, path.Base(layout.Criteria)), 0o444) // if it exists
		files.BeforeWrite()
		err = os.Rename(staging, d.path(layout.Run))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	_ = log.Anchor(d.path(layout.Ledger)) // opening the run warns if this failed
	return nil
}

func criteriaText(list []state.Criterion) []byte {
	text := []byte("# Criteria\n\nThese are frozen: the ledger has this file's hash. " +
		"To object to one, use `ratchet note --criterion ID`.\n")
	for _, c := range list {
		text = fmt.Appendf(text, "\n## %s\n\n%s\n\nMeasured by:\n\n%s\n",
			c.ID, plain.Quote(c.Text), plain.Quote(c.Measure))
		if c.Keep {
			text = append(text, "\nIt is judged in every duel, and may not be lost.\n"...)
		}
	}
	return text
}

// upgradeDriver replaces the drive.sh of a run that release 0.1.0 began, unless its user has edited
// it. That one takes no lock, and exits 0 when the run pauses by itself.
func (d dir) upgradeDriver() error {
	const released = "04a84e6874f9fb7fbbd4005a442be7c1ccef37274d6ebeacb7f8206f20f4bc0b"
	old, _ := os.ReadFile(d.path(layout.Drive)) // its user may have removed it
	if files.Hash(old) != released {
		return nil
	}
	script, err := kit.Files.ReadFile("drive.sh")
	if err != nil {
		return err
	}
	return files.Write(d.path(layout.Drive), script, 0o755)
}
