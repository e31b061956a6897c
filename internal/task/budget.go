package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/integrity"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// This file keeps what a task has spent, as a log with a line for each call that wrote. A line has
// the call's id, and then the files that no earlier call wrote.

// A budgetFile holds the totals of a task from a release that had no such log.
type budgetFile struct {
	Version jsonx.V1 `json:"version"`
	guard.Spent
}

// Spent returns what the task has used of its budgets. With no budgets, nothing is counted.
func (t *Task) Spent() (guard.Spent, error) { return t.spent("") }

// spent lists call among the result's calls, if that has been counted.
func (t *Task) spent(call string) (guard.Spent, error) {
	var b budgetFile
	if err := loadIfThere(t.file(layout.Budget), &b); err != nil {
		return b.Spent, err
	}
	data, err := files.ReadSmall(t.file(layout.Spending), 64<<20)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return b.Spent, err
	}
	if call != "" && bytes.Contains(data, []byte(`"call":"`+call+`"`)) {
		b.Calls = append(b.Calls, call)
	}
	// The lines are taken apart by hand, since every write pays for all the earlier ones.
	for line := range bytes.Lines(data) {
		body, whole := bytes.CutSuffix(jsonx.LastObject(line), []byte("}\n"))
		if !whole { // a full disk cut it short, and so its call was denied
			continue
		}
		var names []string
		if _, list, ok := bytes.Cut(body, []byte(`"files":`)); ok {
			if err := json.Unmarshal(list, &names); err != nil {
				return b.Spent, integrity.Errorf("the task's %s is damaged (%w); "+mustAbandon,
					layout.Spending, err)
			}
		}
		b.Writes, b.Files = b.Writes+1, append(b.Files, names...)
	}
	slices.Sort(b.Files)
	return b.Spent, nil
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
		before, err := t.spent(key)
		if err != nil {
			return err
		}
		after := before
		if d = p.Charge(d, key, &after); after.Writes == before.Writes {
			return nil
		}
		added := slices.DeleteFunc(after.Files, func(name string) bool {
			_, known := slices.BinarySearch(before.Files, name)
			return known
		})
		line := jsonx.NewLine().Text("call", key).List("files", len(added),
			func(l jsonx.Line, i int) jsonx.Line { return l.Quote(added[i]) })
		return files.Append(t.file(layout.Spending), line.End(), t.ready)
	})
	return d, err
}
