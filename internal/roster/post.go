package roster

import (
	"path/filepath"
	"time"

	"ratchet/contract"
)

// A Role is what a caller is to a run: a ticket's role, or one of those below.
type Role string

// The roles that the rules tell apart.
const (
	Bystander    Role = ""
	Orchestrator Role = "orchestrator"
	Newcomer     Role = "newcomer" // a child of the orchestrator's that has no ticket yet
	Discharged   Role = "discharged"
	Builder      Role = "builder"
	Judge        Role = "judge"
)

// A Post is a caller's place in a run.
type Post struct {
	*Roster
	Dir    Dir
	Caller Note // its Ticket is set if `ratchet spawn` started it
	Owner  string
	Role   Role
	Ticket Ticket // that it holds, or held
}

// Post works out who a caller is. With an error, that cannot be told.
func (d Dir) Post(caller Note) (p Post, err error) {
	p = Post{Dir: d, Caller: caller}
	if p.Roster, err = d.Read(); err != nil {
		return p, err
	}
	known := caller
	if caller.Agent != "" && caller.Ticket == "" {
		if known, err = d.note(d.agentFile(caller.Agent)); err != nil {
			return p, err
		}
	}
	if known.Ticket != "" {
		return p.holding(known.Ticket), nil
	}
	owner, err := d.Owner()
	switch p.Owner = owner.Session; {
	case p.Owned && p.Owner == "":
		err = d.damaged(d.path("owner.json"))
	case !p.Running || p.Owner == "":
	case caller.Agent == "" && caller.Session == p.Owner:
		p.Role = Orchestrator
	case caller.Session == p.Owner || known.Session == p.Owner: // in Grok Build a child has a session of its own
		p.Role = Newcomer
	}
	return p, err
}

func (p Post) holding(ticket string) Post {
	var open bool
	if p.Ticket, open = p.ticket(ticket); open {
		p.Role = p.Ticket.Role
	} else {
		p.Role = Discharged
	}
	return p
}

// Holds reports whether the caller holds a ticket that is open.
func (p Post) Holds() bool { return p.Ticket.Role != "" }

// Folder returns the caller's own folder, or "" if it has none.
func (p Post) Folder() string {
	if !p.Holds() {
		return ""
	}
	return p.Dir.Folder(p.Ticket.ID)
}

// Contract returns what the guard holds the caller to. A bystander has none
// from the run, and keeps its task's.
func (p Post) Contract(now time.Time) *contract.Contract {
	c := &contract.Contract{ID: p.Ticket.ID, Role: string(p.Role), Created: now, Expires: now}
	switch {
	case p.Role == Bystander:
		return nil
	case p.Holds():
		c.Scope, c.Hide = contract.Globs{ticketFolders + "/" + p.Ticket.ID}, contract.Globs{"gauntlet", ".ratchet"}
	default:
		c.ReadOnly, c.Hide = true, contract.Globs{ticketFolders, "gauntlet/{rounds,champions,hook,progress.html}"}
	}
	return c
}

// Secrets returns the paths that the caller may not read, under any contract.
// Once a run is over, its user may have any session look into it.
func (p Post) Secrets() (paths []string) {
	if p.Role == Bystander && !p.Unfinished() {
		return nil
	}
	for _, name := range []string{"sealed", "keys", "packs", "log.jsonl"} {
		paths = append(paths, filepath.Join(string(p.Dir), "gauntlet", name))
	}
	if p.Role == Bystander {
		return paths
	}
	for _, path := range p.Sealed {
		if !filepath.IsAbs(path) {
			path = filepath.Join(string(p.Dir), path)
		}
		paths = append(paths, path)
	}
	return paths
}
