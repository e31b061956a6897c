package task

import (
	"os"
	"strconv"
	"testing"
	"time"

	"ratchet/contract"
	"ratchet/guard"
	"ratchet/internal/layout"
)

// The totals hold while the log is summed up, and each call counts once though it comes twice.
func TestLongBudget(t *testing.T) {
	const budget = 3 * maxCharges
	k := &contract.Contract{Expires: time.Now().Add(time.Hour)}
	k.MaxWrites = budget
	task := &Task{Project: &Project{Root: t.TempDir()}, ID: "a", Contract: k}
	if err := task.ready(); err != nil {
		t.Fatal(err)
	}
	p := &guard.Policy{Config: new(contract.Config), Contract: k}
	for i := range 2*budget + 1 {
		name := strconv.Itoa(i/2%300) + `,"files":["writes":}`
		d := guard.Decision{Allow: true, Rule: guard.InScope, Paths: []string{name}}
		if d, err := task.Charge(p, d, strconv.Itoa(i/2)); err != nil || d.Allow != (i < 2*budget) {
			t.Fatalf("call %d: %+v, %v", i, d, err)
		}
	}
	spent, err := task.Spent()
	info, _ := os.Stat(task.file(layout.Spending))
	if err != nil || spent.Writes != budget || len(spent.Files) != 300 || info.Size() > 24<<10 {
		t.Errorf("%d writes to %d files, in %d bytes: %v", spent.Writes, len(spent.Files),
			info.Size(), err)
	}
}
