package checkpoint

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// This file is the journal: a log with a line when a call begins, if its targets are known, and a
// line when it ends. The fence adds one for each file. Lines with the same id are one call.

// A Call is one tool call or undo, and the files that it may have changed.
type Call struct {
	Version jsonx.V1  `json:"version"`
	ID      string    `json:"id"`
	Key     string    `json:"key,omitempty"` // the same in the harness's two events for the call
	Time    time.Time `json:"time"`
	Ended   time.Time `json:"ended,omitzero"`
	// Cut is set if the call was ended without an after-event, and so may never have run.
	Cut bool `json:"cut,omitempty"`
	// Interrupted is set if the next event was the user's prompt, as when they decline a call.
	Interrupted bool `json:"interrupted,omitempty"`

	Kind    Kind   `json:"kind,omitempty"`
	Task    string `json:"task,omitempty"`
	Harness string `json:"harness,omitempty"`
	Session string `json:"session,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Input   string `json:"input,omitempty"`
	Files   []File `json:"files,omitempty"`
}

// A Kind is what made a change.
type Kind string

// The kinds.
const (
	ToolCall  Kind = ""
	Check     Kind = "check" // a tool call that only runs the task's checks
	Undo      Kind = "undo"
	WholeTask Kind = "task" // a task that no hook saw
)

// A Place is a path in one of the project's work trees.
type Place struct {
	Tree string        `json:"tree,omitempty"` // see [snapshot.Name]
	Path snapshot.Path `json:"path"`
}

// At returns the place of a path in the work tree of that name.
func At(tree, path string) Place { return Place{tree, snapshot.Path(path)} }

func (a Place) String() string {
	if a.Tree == "" {
		return string(a.Path)
	}
	return string(a.Path) + " (in " + a.Tree + ")"
}

// Compare orders places by work tree, then by path.
func (a Place) Compare(b Place) int {
	return cmp.Or(cmp.Compare(a.Tree, b.Tree), cmp.Compare(a.Path, b.Path))
}

// A File is what happened at one place during a call.
type File struct {
	Place
	Before snapshot.Origin `json:"before"`
	After  snapshot.Print  `json:"after,omitzero"` // unknown until the call has ended
	// Named is set if the call itself names the file. Otherwise a sweep found that it had changed.
	Named bool `json:"named,omitempty"`
	// Outside is set if a sweep found it outside the task's scope, or an undo put such a file back.
	Outside bool `json:"outside,omitempty"`
	// Ignored is set if the change is nobody's fault: git ignores the file, or was merging it.
	Ignored bool `json:"ignored,omitempty"`
	// Sole is set for a file that was moved here from a place that no checkpoint covers.
	Sole bool `json:"sole,omitempty"`
	// Deleted is set if the file's deletion was uncommitted, and git brought it back.
	Deleted bool `json:"deleted,omitempty"`
}

// Changed reports whether the file is different after the call, or may be.
func (f File) Changed() bool { return f.After.ID == "" || f.Before.ID != f.After.ID }

// Start gives a call its id and its time.
func (c *Call) Start() {
	c.Time = time.Now().UTC()
	c.ID = files.Key(c.Key, strconv.FormatInt(c.Time.UnixNano(), 36))[:10]
}

// last returns the latest time at which the call is known to have been under way.
func (c *Call) last() time.Time {
	if c.Ended.IsZero() {
		return c.Time
	}
	return c.Ended
}

// line is jsonx.EncodeLine(c), for a call that has only begun.
func (c *Call) line() []byte {
	l := jsonx.NewLine().Text("id", c.ID).Text("key", c.Key).Time("time", c.Time).
		Text("kind", string(c.Kind)).Text("task", c.Task).Text("harness", c.Harness).
		Text("session", c.Session).Text("agent", c.Agent).
		Text("tool", c.Tool).Text("input", c.Input)
	return l.List("files", len(c.Files), func(l jsonx.Line, i int) jsonx.Line {
		f := c.Files[i]
		l = append(l, '{').Text("tree", f.Tree).Text("path", f.Path.Stored())
		l = l.Raw("before", "{").Text("id", f.Before.ID)
		if f.Before.Mode != 0 {
			l = l.Raw("mode", strconv.Itoa(int(f.Before.Mode)))
		}
		if l = l.Text("commit", f.Before.Commit); f.Before.Size != 0 {
			l = l.Raw("size", strconv.FormatInt(f.Before.Size, 10))
		}
		return append(append(l, '}').Raw("named", "true").Flag("outside", f.Outside), '}')
	}).End()
}

// Begin copies the files that a call is about to change, and logs the call. Outside, if set, picks
// those that are known to be outside the task's scope.
func (s *Store) Begin(c *Call, targets []Place, outside func(Place) bool) error {
	prints := make(map[Place]snapshot.Print, len(targets))
	for _, at := range targets {
		if _, twice := prints[at]; !twice {
			prints[at] = snapshot.Take(s.full(at))
			c.Files = append(c.Files, File{
				Place: at, Before: snapshot.Origin{Print: prints[at]}, Named: true,
				Outside: outside != nil && outside(at),
			})
		}
	}
	if err := s.Keep(prints); err != nil {
		return err
	}
	return s.append(c.Time, c.line())
}

// End logs the end of a call. It looks again at the files that the call names, and copies each
// file as the call has left it, so that this work too can be had back.
func (s *Store) End(c *Call) error { return s.end(c, true) }

func (s *Store) end(c *Call, copies bool) error {
	prints := map[Place]snapshot.Print{}
	for i := range c.Files {
		f := &c.Files[i]
		if f.Named {
			f.After = snapshot.Retake(s.tree(f.Place), string(f.Path), snapshot.Print{})
		}
		f.Before.Stamp, f.After.Stamp, prints[f.Place] = "", "", f.After
	}
	if c.Ended = time.Now().UTC(); !copies {
		prints = nil
	}
	return errors.Join(s.log(c.Ended, c), s.Keep(prints))
}

func (s *Store) log(t time.Time, c *Call) error { return s.append(t, jsonx.EncodeLine(c)) }

func (s *Store) day(t time.Time) string {
	return s.path(layout.Journal, t.UTC().Format(time.DateOnly)+".jsonl")
}

func (s *Store) append(t time.Time, line []byte) error {
	return files.Append(s.day(t), line, func() error {
		return os.MkdirAll(s.path(layout.Journal), 0o700)
	})
}

// Begun returns the call with that key, if it has begun and not ended. Unless it is certain that
// there was one, only the latest lines are searched.
func (s *Store) Begun(key string, certain bool) *Call {
	now := time.Now()
	c := lastLine(s.day(now), key, 64<<10)
	for _, day := range []time.Time{now, now.Add(-24 * time.Hour)} {
		if c == nil && certain {
			c = lastLine(s.day(day), key, 64<<20)
		}
	}
	if c == nil || !c.Ended.IsZero() {
		return nil
	}
	return c
}

// lastLine returns the last line with that key, among the last bytes of a day's file.
func lastLine(path, key string, tail int64) *Call {
	f, err := os.OpenFile(path, os.O_RDONLY|files.NoPoll, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	size, _ := f.Seek(0, io.SeekEnd) // on failure, nothing is read
	data := make([]byte, min(size, tail))
	_, _ = f.ReadAt(data, size-int64(len(data)))
	i := bytes.LastIndex(data, []byte(`"key":"`+key+`"`))
	if i < 0 {
		return nil
	}
	line, _, _ := bytes.Cut(data[bytes.LastIndexByte(data[:i], '\n')+1:], []byte("\n"))
	if c := new(Call); jsonx.DecodeLine(line, c) && c.Key == key {
		return c
	}
	return nil
}

// A Journal is the calls of some period, oldest first.
type Journal struct {
	*Store
	Calls []*Call

	byID    map[string]*Call
	indexes map[*Call]map[Place]int // of each call's files
	byPlace map[Place][]Entry
	temp    string            // holds files that were checked out of commits
	found   map[string]string // those files, by their IDs
}

// An Entry is one file of one call.
type Entry struct {
	Call *Call
	*File
}

// Read returns the calls of the day of since, and all later ones. More are calls that are not in
// the log. The journal must be closed.
func (s *Store) Read(since time.Time, more ...Call) (*Journal, error) {
	j := &Journal{Store: s, byID: map[string]*Call{}, byPlace: map[Place][]Entry{}}
	j.indexes = map[*Call]map[Place]int{}
	if err := s.scan(since, 0, j.add); err != nil {
		return nil, err
	}
	for _, c := range more {
		j.add(c)
	}
	j.index()
	return j, nil
}

// scan visits the lines from an offset in one day's file on.
func (s *Store) scan(since time.Time, offset int64, visit func(Call)) error {
	days, _ := os.ReadDir(s.path(layout.Journal)) // none yet
	for _, day := range days {
		path, from := s.path(layout.Journal, day.Name()), int64(0)
		if path < s.day(since) {
			continue
		} else if path == s.day(since) {
			from = offset
		}
		if _, err := jsonx.ReadLines(path, from, visit); err != nil {
			return err
		}
	}
	return nil
}

// add takes in one line. Of each file, a call keeps the first Before and the last After.
func (j *Journal) add(line Call) {
	c := j.byID[line.ID]
	if c == nil {
		c = new(line)
		c.Files, j.byID[line.ID], j.Calls = nil, c, append(j.Calls, c)
	}
	c.Ended, c.Cut, c.Interrupted = line.Ended, line.Cut, line.Interrupted
	c.Task = cmp.Or(c.Task, line.Task)
	known := j.indexes[c]
	if known == nil {
		known = map[Place]int{}
		j.indexes[c] = known
	}
	for _, f := range line.Files {
		i, ok := known[f.Place]
		if !ok {
			known[f.Place], c.Files = len(c.Files), append(c.Files, f)
			continue
		}
		was := &c.Files[i]
		if was.Named && !was.Changed() && !f.Named {
			was.Named = false // the call left it alone, and a later sweep finds it changed
		}
		was.Outside, was.Ignored = was.Outside || f.Outside, was.Ignored || f.Ignored
		was.Sole, was.Deleted = was.Sole || f.Sole, was.Deleted || f.Deleted
		if f.After.WasRead() || !was.After.WasRead() || !f.Ignored {
			was.After = f.After
		}
	}
}

func (j *Journal) index() {
	slices.SortStableFunc(j.Calls, func(a, b *Call) int { return a.last().Compare(b.last()) })
	for _, c := range j.Calls {
		for i := range c.Files {
			f := &c.Files[i]
			j.byPlace[f.Place] = append(j.byPlace[f.Place], Entry{c, f})
		}
	}
}

// Call returns the call with that id, or nil.
func (j *Journal) Call(id string) *Call { return j.byID[id] }

// History returns all the entries of one place, oldest first.
func (j *Journal) History(at Place) []Entry { return j.byPlace[at] }

// Places returns, in order, the places of the calls that match.
func (j *Journal) Places(match func(*Call) bool) (all []Place) {
	for at, entries := range j.byPlace {
		if slices.ContainsFunc(entries, func(e Entry) bool { return match(e.Call) }) {
			all = append(all, at)
		}
	}
	slices.SortFunc(all, Place.Compare)
	return all
}

// Now returns the fingerprint of what is at a place.
func (s *Store) Now(at Place) snapshot.Print {
	return snapshot.TakeIn(s.tree(at), string(at.Path), s.root)
}
