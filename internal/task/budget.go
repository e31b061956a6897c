package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// This file keeps what a task has spent, as a log with a line for each call that wrote. A line has
// the call's id, and then the files that no earlier call wrote. The fence adds a line for each
// file.

// Every write reads the whole log. So past maxCharges lines, all but the latest become one line,
// which has their number in place of an id.
const maxCharges, latestCharges = 192, 64

// A budgetFile holds the totals of a task from a release that had no such log.
type budgetFile struct {
	Version jsonx.V1 `json:"version"`
	guard.Spent
}

// A spending is what a task's records say that it has spent.
type spending struct {
	guard.Spent
	lines  [][]byte // of the log, less any that a full disk cut short
	logged int      // how many of the writes those stand for
}

// Spent returns what the task has used of its budgets. With no budgets, nothing is counted.
func (t *Task) Spent() (guard.Spent, error) {
	s, err := t.spending("")
	return s.Spent, err
}

// spending lists call among the result's calls, if that has been counted.
func (t *Task) spending(call string) (s spending, err error) {
	var earlier budgetFile
	if err := loadIfThere(t.file(layout.Budget), &earlier); err != nil {
		return s, err
	}
	data, err := os.ReadFile(t.file(layout.Spending))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	s.Spent, s.lines = earlier.Spent, make([][]byte, 0, bytes.Count(data, []byte("\n")))
	for line := range bytes.Lines(data) {
		if line = jsonx.LastObject(line); !bytes.HasSuffix(line, []byte("}\n")) {
			continue
		}
		if err := s.add(line, call); err != nil {
			return s, integrity.Errorf("the task's %s is damaged (%w); "+mustAbandon,
				layout.Spending, err)
		}
	}
	slices.Sort(s.Files)
	s.Writes, s.Files = s.Writes+s.logged, slices.Compact(s.Files)
	return s, nil
}

// add takes a line apart by hand, which spares the hook the reflection on a struct.
func (s *spending) add(line []byte, call string) (err error) {
	head, list, hasFiles := bytes.Cut(bytes.TrimSuffix(line, []byte("}\n")), []byte(`,"files":`))
	head, refund, hasRefund := bytes.Cut(head, []byte(`,"refund":`))
	writes := 1
	if _, n, ok := bytes.Cut(head, []byte(`"writes":`)); ok {
		writes, err = strconv.Atoi(string(n))
	} else if call != "" && bytes.Contains(head, []byte(call)) {
		s.Calls = append(s.Calls, call)
	}
	if hasFiles && err == nil {
		var names []string
		err = json.Unmarshal(list, &names)
		s.Files = append(s.Files, names...)
	}
	if hasRefund && err == nil {
		var name string
		err = json.Unmarshal(refund, &name)
		s.Files = slices.DeleteFunc(s.Files, func(other string) bool { return other == name })
	}
	s.lines, s.logged = append(s.lines, line), s.logged+writes
	return err
}

func withFiles(l jsonx.Line, names []string) []byte {
	name := func(l jsonx.Line, i int) jsonx.Line { return l.Quote(names[i]) }
	return l.List("files", len(names), name).End()
}

// Charge counts an allowed call against the task's budgets, if it has any, and returns the final
// decision. The parts of id, if any, identify the call.
func (t *Task) Charge(p *guard.Policy, d guard.Decision, id ...string) (guard.Decision, error) {
	if !p.Charges(d) {
		return d, nil
	}
	key := ""
	if len(id) > 0 {
		key = files.Key(id...)
	}
	err := files.Locked(t.file(layout.BudgetLock), func() error {
		before, err := t.spending(key)
		if err != nil {
			return err
		}
		after := before.Spent
		if d = p.Charge(d, key, &after); after.Writes == before.Writes {
			return nil
		}
		added := slices.DeleteFunc(after.Files, func(name string) bool {
			_, known := slices.BinarySearch(before.Files, name)
			return known
		})
		line := withFiles(jsonx.NewLine().Text("call", key), added)
		if len(before.lines) < maxCharges {
			return files.Append(t.file(layout.Spending), line, t.ready)
		}
		latest := bytes.Join(before.lines[len(before.lines)-latestCharges:], nil)
		earlier := before.logged - latestCharges + bytes.Count(latest, []byte(`,"writes":0,`))
		sum := jsonx.NewLine().Raw("writes", strconv.Itoa(earlier))
		return files.Write(t.file(layout.Spending),
			slices.Concat(withFiles(sum, before.Files), latest, line), 0o600)
	})
	return d, err
}

// ChargeFile counts a file against the task's budget of files, and no write. It reports whether
// that was not counted before.
func (t *Task) ChargeFile(p *guard.Policy, path string) (d guard.Decision, isNew bool, err error) {
	d = guard.Decision{Allow: true, Rule: guard.InScope, Paths: []string{path}}
	err = files.Locked(t.file(layout.BudgetLock), func() error {
		before, err := t.spending("")
		after := guard.Spent{Files: before.Files}
		d = p.Charge(d, "", &after)
		if isNew = err == nil && len(after.Files) > len(before.Files); !isNew {
			return err
		}
		line := withFiles(jsonx.NewLine().Raw("writes", "0"), p.Globs(d.Paths))
		return files.Append(t.file(layout.Spending), line, t.ready)
	})
	return d, isNew, err
}

// RefundFile takes such a file off the count again.
func (t *Task) RefundFile(p *guard.Policy, path string) error {
	line := jsonx.NewLine().Raw("writes", "0").Text("refund", p.Globs([]string{path})[0]).End()
	return files.Locked(t.file(layout.BudgetLock), func() error {
		return files.Append(t.file(layout.Spending), line, t.ready)
	})
}
