package task

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
)

// This file follows a command that runs under the fence, which names each file before it changes.

// A Recorder keeps one task's records of such a command.
type Recorder struct {
	*checkpoint.Recording
	task   *Task
	policy *guard.Policy
	call   checkpoint.Call

	surveys  map[string]*snapshot.Survey // of each work tree, once many of its files have changed
	approved map[checkpoint.Place]bool   // true for those to excuse
	sweep    *checkpoint.Call            // that is under way
}

// Recorder returns the recorder for a call, which has been started.
func (t *Task) Recorder(p *guard.Policy, call checkpoint.Call) *Recorder {
	call.Task, t.site = t.ID, &p.Site
	return &Recorder{
		Recording: t.Store().Record(call), task: t, policy: p, call: call,
		approved: map[checkpoint.Place]bool{},
	}
}

// Follow gives it the policy as it is now, which may have more work trees.
func (r *Recorder) Follow(p *guard.Policy) { r.policy, r.task.site = p, &p.Site }

// Note keeps a copy of the file at an absolute path, if it needs one, and logs that the command is
// about to change it. It returns a notice if the file is too large for that.
func (r *Recorder) Note(path string, exists, removes bool) (notice string, err error) {
	tree, rel := locate(r.policy.Trees, path)
	at := checkpoint.At(r.task.treeName(tree), rel)
	const cannotUndo = ", so `ratchet undo` cannot bring it back. Tell the user."
	switch repo, inner, isGits := strings.Cut(rel, "/.git/"); {
	case tree == "" || r.Has(at) || r.task.Repo.Dir == "":
		return "", nil
	case !worthKeeping(r.policy.Config, tree, rel), isGits && (inner != "HEAD" || !removes):
		return "", nil
	case isGits:
		return noCopyOf([]string{repo + "/.git"}) + cannotUndo, nil
	}
	commit := ""
	if exists && r.Copies() >= maxNamed {
		commit = r.commitWith(tree, rel)
	}
	kept, err := r.Add(at, exists, commit)
	if !kept && err == nil {
		notice = noCopyOf([]string{rel}) + cannotUndo
	}
	return notice, err
}

// Changed reports whether a file that the command has opened differs from how it found it.
func (r *Recorder) Changed(path string) bool {
	tree, rel := locate(r.policy.Trees, path)
	return r.Found(checkpoint.At(r.task.treeName(tree), rel)) != snapshot.Take(path).ID
}

// commitWith returns the commit that has a file as it is, or "".
func (r *Recorder) commitWith(tree, rel string) string {
	s, asked := r.surveys[tree]
	if !asked {
		if r.surveys == nil {
			r.surveys = map[string]*snapshot.Survey{}
		}
		s, _ = r.task.resurvey(r.task.treeName(tree), true) // without it, each file is copied
		r.surveys[tree] = s
	}
	if inner, _ := git.Locate(filepath.Dir(filepath.Join(tree, rel))); s == nil ||
		inner.Tree != tree || !s.IsCommitted(rel) {
		return ""
	}
	return s.Head
}

// Approve has what the command leaves at a path count as a person's choice, unless the file already
// holds a stray.
func (r *Recorder) Approve(path string) {
	tree, rel := locate(r.policy.Trees, path)
	at := checkpoint.At(r.task.treeName(tree), rel)
	if _, known := r.approved[at]; known || tree == "" || r.task.Contract == nil {
		return
	}
	v := r.task.view(r.policy.Config, r.task.Store())
	defer v.close()
	open, err := v.openFindings()
	r.approved[at] = err == nil && !places(open)[at]
}

// Flush logs how the command has left its files so far, but for those that are busy.
func (r *Recorder) Flush(busy func(path string) bool) (err error) {
	t, changing := r.task, map[checkpoint.Place]bool{}
	for at, excused := range r.approved {
		changing[at] = excused && r.Has(at)
	}
	if r.Len() == 0 {
		return nil
	}
	err, r.surveys = r.End(busy), nil
	for at := range r.approved {
		if !changing[at] || r.Has(at) || t.ended() {
			continue
		}
		e := Event{Time: time.Now(), Kind: KindApproved, Allow: true, Tool: r.call.Tool}
		e.Session, e.Agent, e.Input = r.call.Session, r.call.Agent, r.call.Input
		e.Paths = []string{string(at.Path)}
		err = errors.Join(err, t.Excuse(t.treePath(at.Tree), e.Paths...), t.Log(e))
	}
	if r.Copies() > 0 && t.Store().PruneDue() {
		t.prune(t.Store())
	}
	return err
}

// BeginSweep takes the snapshots for a sweep, unless one is under way. That is for what the fence
// does not decide on, or cannot see. Dir is where that works.
func (r *Recorder) BeginSweep(dir string) error {
	if r.sweep != nil {
		return nil
	}
	c := &Call{Sweep: true, Slow: func() {}}
	c.Reading, c.Call = &shell.Reading{Unread: []shell.OpaqueCall{{Dir: dir}}}, r.call
	c.Call.Key = files.Key(r.call.ID, strconv.Itoa(os.Getpid()))
	_, err := r.task.Begin(r.policy, c)
	if err == nil {
		r.sweep = &c.Call
	}
	return err
}

// EndSweep ends that sweep. It must follow [Recorder.Flush].
func (r *Recorder) EndSweep() (Report, error) {
	call := r.sweep
	if r.sweep = nil; call == nil {
		return Report{}, nil
	}
	return r.task.End(*call, false, func() {})
}

// SweepLate sweeps a call that was left to the fence, and then ran without it. It has no snapshots,
// so what has changed since it began is compared with the latest that there are.
func (p *Project) SweepLate(call checkpoint.Call, cut bool) (Report, error) {
	store, tree := p.Store(), p.treeName(p.Repo.Tree)
	s, err := snapshot.Look(p.Repo, p.Root, false)
	if err != nil {
		return Report{}, err
	}
	latest := store.Latest(tree).Snapshot(tree)
	s.Reuse(latest)
	r := &checkpoint.Running{Call: call, Tree: tree}
	r.Before = []*snapshot.Snapshot{s.AsOf(call.Time, latest)}
	for _, tree := range p.Repo.Trees(p.Root) {
		r.Trees = append(r.Trees, p.treeName(tree))
	}
	r.TurnEnded = cut
	report, err := p.sweep(store, r, cut)
	if !cut && report.Notice == "" && len(report.Strays) == 0 {
		report.Notice = "that call did not run under the fence, so it had no checkpoint. If it " +
			"removed or replaced uncommitted work, tell the user. Later calls are swept."
	}
	return report, err
}
