package task

import (
	"ratchet/guard"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

type budgetFile struct {
	Version jsonx.V1 `json:"version"`
	guard.Spent
}

// Spent returns what the task has used of its budgets. With no budgets, nothing is counted.
func (t *Task) Spent() (guard.Spent, error) {
	var b budgetFile
	err := loadIfThere(t.file(layout.Budget), &b)
	return b.Spent, err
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
		spent, err := t.Spent()
		if err != nil {
			return err
		}
		before := spent.Writes
		if d = p.Charge(d, key, &spent); spent.Writes == before {
			return nil
		}
		return files.Write(t.file(layout.Budget), jsonx.EncodeLine(budgetFile{Spent: spent}), 0o600)
	})
	return d, err
}
