package fence

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
	"ratchet/internal/task/checkpoint"
)

// This file works out, in the front process, how a command is to run. It takes over from the hook.

// An order is a command, and what a supervisor needs to know before it starts that.
type order struct {
	*Command
	path        string // the value of PATH
	handoffJSON string
	whole       bool // the handoff is for this command, and not for a line that has it
	stopsReads  bool
	privileged  bool // it must run with no filter
}

func (o *order) parts() (texts []*string, flags []*bool) {
	texts = []*string{
		&o.Session, &o.Agent, &o.Ticket, &o.Dir, &o.Home, &o.Line, &o.path, &o.handoffJSON,
	}
	return texts, []*bool{&o.Exact, &o.Wrapped, &o.whole, &o.stopsReads, &o.privileged}
}

// encode joins the parts with NULs, since arguments need not be text.
func (o *order) encode() string {
	var fields []string
	texts, flags := o.parts()
	for _, text := range texts {
		fields = append(fields, *text)
	}
	for _, flag := range flags {
		fields = append(fields, strconv.FormatBool(*flag))
	}
	return strings.Join(append(fields, o.Argv...), "\x00")
}

// decodeOrder is the reverse of [order.encode]. It returns nil for too few parts.
func decodeOrder(text string) *order {
	o, fields := &order{Command: new(Command)}, strings.Split(text, "\x00")
	texts, flags := o.parts()
	if len(fields) <= len(texts)+len(flags) {
		return nil
	}
	for i, text := range texts {
		*text = fields[i]
	}
	for i, flag := range flags {
		*flag = fields[len(texts)+i] == "true"
	}
	o.Argv = fields[len(texts)+len(flags):]
	return o
}

// plan fills in the order. It reports false if the command is in no project.
func (f *fence) plan() bool {
	project, _ := f.Project()
	if f.path, f.stopsReads = os.Getenv("PATH"), f.mayNestHiding(); project == nil {
		return false
	}
	found := project.Repo.Dir != "" && f.takeHandoff(project.Store())
	f.stopsReads = f.stopsReads || f.MayHide(project)
	f.privileged = f.needsPrivilege() && (f.home() == nil || !f.home().InRun)
	if f.handoff.Sweep == checkpoint.SweepSpare && (f.privileged || !f.whole) {
		f.handoff.Sweep = checkpoint.SweepNeeded
	}
	if found {
		f.handoffJSON = string(jsonx.EncodeLine(f.handoff))
	}
	return true
}

// adopt reads the order's handoff, the first time that the supervisor needs it.
func (f *fence) adopt() {
	call := &f.handoff.Call
	if call.ID == "" && f.handoffJSON != "" {
		_ = jsonx.Decode([]byte(f.handoffJSON), &f.handoff) // on failure, it grants nothing
	}
	if call.ID != "" {
		return
	}
	call.Session, call.Agent, call.Tool = f.Session, f.Agent, "exec"
	call.Input, call.Key = plain.Clip(f.text(), 200), files.Key(f.Session, time.Now().String())
	call.Start()
}

// needsPrivilege reports whether the command's own text runs sudo or the like.
func (f *fence) needsPrivilege() bool {
	text := f.text()
	if !slices.ContainsFunc(words(text), access.GainsPrivilege) {
		return false
	}
	r, err := shell.Read(shell.Local(), f.Dir, text)
	return err == nil && slices.ContainsFunc(r.Programs, access.GainsPrivilege)
}

// mayNestHiding reports whether a fence that hides files may well be started inside this one. A
// filter cannot be made to stop reads later.
func (f *fence) mayNestHiding() bool {
	text := f.text()
	has := func(word string) bool { return strings.Contains(text, word) }
	signs := []string{" exec ", " spawn ", " loop", "--hide"}
	return has(command.Program) && slices.ContainsFunc(signs, has)
}

// takeHandoff finds what the hook has said of the command. Of the calls that it may be, that is the
// one with the most text, and then the latest. Failing those, it is the latest call that has the
// command after `ratchet exec`.
func (f *fence) takeHandoff(store *checkpoint.Store) (found bool) {
	letters := checkpoint.Letters(f.text())
	fit := func(h *checkpoint.Handoff) int {
		_, inner, _ := strings.Cut(h.Letters, command.Program+"exec")
		switch {
		case strings.Contains(letters, h.Letters) && (h.Letters != "" || letters == ""):
			return 2 + len(h.Letters)
		case !f.Wrapped && inner != "" && strings.Contains(inner, letters):
			return 1
		}
		return 0
	}
	all := store.Handoffs(f.Session)
	if f.store = store; len(all) == 0 {
		return false
	}
	h := slices.MaxFunc(all, func(a, b *checkpoint.Handoff) int {
		return cmp.Or(fit(a)-fit(b), a.Call.Time.Compare(b.Call.Time))
	})
	if fit(h) == 0 {
		return false
	}
	f.handoff, f.whole, f.Home = *h, fit(h) > 1, cmp.Or(string(h.Home), f.Home)
	if f.whole || !f.Exact {
		f.Session, f.Agent, f.Exact = h.Call.Session, h.Call.Agent, true
	}
	return true
}

// claim tells the hook that the command is in our hands, and whether it is fenced. If the store is
// read-only, as in some sandboxes, the hook goes on sweeping.
func (f *fence) claim(fenced bool) {
	h := &f.handoff
	// With no fence, a call that the hook has left to us is for its late sweep.
	claimed := f.whole && (fenced || f.privileged) && f.store.Drop(h) == nil
	if claimed && fenced && h.Sweep == checkpoint.SweepSpare {
		_ = f.store.DropSnapshots(&h.Call) // else the call is swept, as it would have been
	}
	if fenced && f.store != nil && (claimed || f.Wrapped && f.Session != "") {
		f.store.SetFenced(f.Session, true)
	}
}
