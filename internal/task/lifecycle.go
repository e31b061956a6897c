package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// An Outcome is how a task ended.
type Outcome string

// The outcomes.
const (
	Done      Outcome = "done"
	Abandoned Outcome = "abandoned"
)

// A Result is the content of result.json, whose presence closes a task.
type Result struct {
	Version jsonx.V1  `json:"version"`
	Task    string    `json:"task"`
	Outcome Outcome   `json:"outcome"`
	Time    time.Time `json:"time"`
	// Certified is set if the task had checks, and all passed on the final tree.
	Certified bool     `json:"certified"`
	Tree      string   `json:"tree,omitempty"`
	Head      string   `json:"head,omitempty"` // the commit that was checked out when it was done
	Changed   []string `json:"changed,omitempty"`
	Approved  []string `json:"approved,omitempty"` // what it changed beyond its contract, with consent
	Others    []Other  `json:"others,omitempty"`   // what others changed in the meantime
	Reason    string   `json:"reason,omitempty"`
	Resumed   string   `json:"resumed,omitempty"` // the task that is open again
	// Uncertified says how the stop hook gave up, if it did and the checks have not passed since.
	Uncertified string `json:"uncertified,omitempty"`
}

// locked changes the project's tasks while holding its lock.
func (p *Project) locked(change func() error) error {
	if err := p.prepare(); err != nil {
		return err
	}
	return files.Locked(p.path(layout.Lock), change)
}

// A Validator is given a contract as it would be stored, and can refuse it.
type Validator func([]byte) error

// Start opens a task. One that is already open for the same caller waits, and resumes when the
// new one ends.
func (p *Project) Start(cfg *contract.Config, c *contract.Contract, valid Validator) (*Task,
	error) {
	if p.Repo.Dir == "" {
		return nil, errors.New("this project is not a git repository, and the sweep needs one; " +
			"run `git init` first")
	}
	c.Tree = p.treeName(p.Repo.Tree)
	c.ID = c.Created.Format("20060102-150405-") +
		files.Key(c.Created.String(), c.Goal, c.Session, c.Agent)[:4]
	if err := valid(c.Encode()); err != nil {
		return nil, err
	}
	t := &Task{Project: p, ID: c.ID, Contract: c}
	base, err := t.baseline(cfg)
	if err != nil {
		return nil, err
	}
	return t, p.locked(func() error {
		pointer := p.pointerTo(c)
		old := p.follow(pointer)
		if old != nil && old.Contract != nil && !old.Contract.Expired(c.Created) {
			c.Parent = old.ID
		}
		if err := os.Mkdir(t.file(), 0o777); err != nil {
			return err
		}
		err := errors.Join(jsonx.Save(t.file(layout.Base), base),
			files.Write(t.file(layout.Terms), jsonx.Encode(cfg), 0o644),
			files.Write(t.file(layout.Events), nil, 0o600), t.saveContract())
		if err != nil {
			return err
		}
		return t.point(pointer)
	})
}

// ScopeWarnings returns a warning for each glob of the scope that looks like a mistake.
func (t *Task) ScopeWarnings() (all []string) {
	warn := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	for _, glob := range t.Contract.Scope {
		base, _ := doublestar.SplitPattern(glob)
		dir := filepath.Join(t.Repo.Tree, base)
		switch resolved, err := filepath.EvalSymlinks(dir); {
		case strings.Contains(glob, ",") && !strings.Contains(glob, "{"):
			warn("%q is one glob with a comma in it; for two, repeat --scope", glob)
		case err != nil:
			warn("there is no folder %s yet; globs start at the project's root", base)
		case resolved != dir:
			warn("%s leads through a link, and a write counts where it lands; name %s instead",
				base, resolved)
		}
	}
	return all
}

func (t *Task) saveContract() error {
	return files.Write(t.file(layout.Contract), t.Contract.Encode(), 0o644)
}

// A Change is what a person asks of `ratchet task amend`.
type Change struct {
	contract.Amendment
	Accept  []string // absolute paths whose present content is the user's own work
	Summary string   // for the log
}

// Amend changes an open task, and logs it.
func (t *Task) Amend(cfg *contract.Config, change Change, now time.Time, validate Validator) error {
	if err := t.Need(); err != nil {
		return err
	}
	return t.locked(func() error {
		*t = *t.load(t.ID)
		if err := t.Need(); err != nil {
			return err
		} else if t.ended() {
			return fmt.Errorf("task %s has ended; start a new one", t.ID)
		}
		next, err := t.Contract.Amend(change.Amendment, now)
		if err != nil {
			return err
		}
		if err := validate(next.Encode()); err != nil {
			return err
		}
		if err := t.accept(cfg, change.Accept); err != nil {
			return err
		}
		// Logged first: a change that is not in the log must not exist.
		event := Event{Time: now, Kind: KindAmend, Allow: true, Reason: change.Summary}
		if err := t.Log(event); err != nil {
			return err
		}
		if len(change.ReplaceVerify) > 0 { // an earlier pass vouches for other checks
			err := errors.Join(files.Remove(t.file(layout.Checks)),
				os.RemoveAll(t.file(layout.Passed)))
			if err != nil {
				return err
			}
		}
		t.Contract = next
		return t.saveContract()
	})
}

// Abandon closes a task whatever state it is in. It leaves the files as they are.
func (t *Task) Abandon(reason string, now time.Time) (Result, error) {
	if t.ID == "" {
		return Result{}, t.Need()
	}
	return t.release(Result{Outcome: Abandoned, Reason: reason, Time: now.UTC()}, KindAbandon)
}

func (t *Task) release(r Result, kind Kind) (Result, error) {
	r.Task = t.ID
	if !r.Certified {
		r.Uncertified = t.uncertified()
	}
	t.recordUnseen()
	err := t.locked(func() error {
		if t.ended() {
			return fmt.Errorf("task %s has already ended; see `ratchet status`", t.ID)
		}
		parent := t.parent()
		if parent != nil {
			r.Resumed = parent.ID
		}
		mine := slices.DeleteFunc(t.pointers(), func(pointer string) bool {
			held := t.follow(pointer)
			return held == nil || held.ID != t.ID
		})
		event := Event{Time: r.Time, Kind: kind, Allow: true, Reason: r.Reason}
		if err := errors.Join(t.Log(event), jsonx.Save(t.file(layout.Result), r)); err != nil {
			return err
		}
		if err := t.remember(); err != nil {
			return err
		}
		for _, pointer := range mine {
			if parent != nil {
				if err := parent.point(pointer); err != nil {
					return err
				}
			} else if err := os.Remove(pointer); err != nil {
				return err
			}
		}
		return nil
	})
	return r, err
}

// parent returns the open task that waits for this one to end, or nil.
func (t *Task) parent() *Task {
	if t.Contract != nil && validID(t.Contract.Parent) {
		if p := t.load(t.Contract.Parent); p.Contract != nil && !p.ended() {
			return p
		}
	}
	return nil
}

// remember notes the task as the last of each session that worked under it.
func (t *Task) remember() error {
	sessions := map[string]bool{}
	_, err := t.Events(func(e Event) { sessions[e.Session] = true })
	for session := range sessions {
		if session != "" {
			err = errors.Join(err, t.point(t.path(layout.Ended, files.Key(session))))
		}
	}
	return err
}

// Last returns the contract that a session last worked under, or nil.
func (p *Project) Last(session string) *contract.Contract {
	// missing if it has had no task
	data, _ := os.ReadFile(p.path(layout.Ended, files.Key(session)))
	if id := strings.TrimSpace(string(data)); validID(id) {
		return p.load(id).Contract
	}
	return nil
}

func (t *Task) ended() bool { return files.Exists(t.file(layout.Result)) }

// Result returns how the task ended, or nil if it has not.
func (t *Task) Result() (*Result, error) {
	var r *Result
	err := loadIfThere(t.file(layout.Result), &r)
	return r, err
}

const mustAbandon = "a person must run `ratchet task abandon`"

// loadIfThere decodes one of the task's own files, and leaves v alone if there is none.
func loadIfThere[T any](path string, v *T) error {
	if !files.Exists(path) {
		return nil
	}
	if err := jsonx.Load(path, v); err != nil {
		return integrity.Errorf("the task's %s is damaged (%w); "+mustAbandon,
			filepath.Base(path), errors.Unwrap(err))
	}
	return nil
}
