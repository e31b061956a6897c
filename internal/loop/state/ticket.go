package state

import (
	"fmt"
	"slices"
	"time"

	"ratchet/contract"
	"ratchet/internal/loop/ledger"
)

// A Job is what a ticket is for.
type Job string

// The jobs.
const (
	Probe         Job = "probe" // tests the hook, and belongs to no round
	Build         Job = "build"
	WriteCriteria Job = "criteria"
	WriteCapture  Job = "capture"
	WriteRubric   Job = "rubric"
	WritePacks    Job = "packs"
	Judge         Job = "judge"
	Criticise     Job = "critique"
	Choose        Job = "run-off"
	Cohere        Job = "coherence"
	Compare       Job = "grade" // a critic's, in the gauntlet
)

// A Role is the kind of child that does a job.
type Role string

// The roles.
const (
	RoleBuilder  Role = "builder"
	RolePreparer Role = "preparer"
	RoleJudge    Role = "judge"
	RoleCritic   Role = "critic"
)

var jobs = map[Job]struct {
	role  Role
	parts []Part // the records that it takes, in order
	doing string
}{
	Probe:         {RoleBuilder, []Part{PartProbe}, "testing the hook"},
	Build:         {RoleBuilder, []Part{PartBuild}, "building a candidate"},
	WriteCriteria: {RolePreparer, []Part{PartCriteria}, "writing the criteria"},
	WriteCapture:  {RolePreparer, []Part{PartCapture}, "writing the capture"},
	WriteRubric:   {RolePreparer, []Part{PartRubric}, "writing the rubric"},
	WritePacks:    {RolePreparer, []Part{PartPacks}, "making calibration packs"},
	Judge:         {RoleJudge, []Part{PartCalibration, PartExpect, PartBallot}, "judging the duel"},
	Criticise:     {RoleCritic, []Part{PartPick, PartCritique}, "finding the next gap"},
	Choose:        {RoleJudge, []Part{PartRunOff}, "judging the run-off"},
	Cohere:        {RoleCritic, []Part{PartSeam}, "looking for seams"},
	Compare:       {RoleCritic, []Part{PartPick, PartGrade}, "comparing with the bar"},
}

// Doing says what a child is doing while it has the job.
func (j Job) Doing() string { return jobs[j].doing }

// Role returns who does the job.
func (j Job) Role() Role { return jobs[j].role }

// A Slot is a place in a round that one child after another may fill.
type Slot struct {
	Job   Job `json:"job"`
	Index int `json:"index,omitempty"` // which builder, or which seat
	Panel int `json:"panel,omitempty"` // 1 for an escalation, or for the smoothing after a merge
	Again int `json:"again,omitempty"` // after a no-op, a failed calibration or a broken pack
}

// A Launch starts a child's clock. Until it is logged, its ticket is only an offer, which the state
// computes each time with the same result.
type Launch struct {
	ID    string `json:"ticket"`
	Round int    `json:"round"`
	Slot
	Model    string    `json:"model"`
	Deadline time.Time `json:"deadline"`
	// Uptime is how long the machine had been awake. Set against the clock, it shows a sleep.
	Uptime contract.Duration `json:"uptime,omitzero"`
	Why    string            `json:"why,omitempty"` // why it is needed, unless it is a first try

	Base   string   `json:"base,omitempty"`   // where a builder starts, if not at the round's base
	Merge  string   `json:"merge,omitempty"`  // a commit that it is to merge there
	Judge  string   `json:"judge,omitempty"`  // a judge's id, which stays the same after a resume
	Pack   string   `json:"pack,omitempty"`   // the one that it is calibrated on
	Visit  []string `json:"visit,omitempty"`  // the states that a critic must report on
	Attest string   `json:"attest,omitempty"` // the hash of a secret that only the child was given
	Fenced bool     `json:"fenced,omitempty"` // the kernel held the child to its role's paths
}

// A Fate is how a ticket ended.
type Fate string

// The fates.
const (
	Live     Fate = ""
	Finished Fate = "finished"
	Dead     Fate = "dead"
	Void     Fate = "void" // withdrawn, through no fault of the child's
)

// A Ticket is one child's part in a round.
type Ticket struct {
	Launch
	Launched, Ended time.Time
	Session         string // the run's driver at its launch, if any
	Claimed         bool   // the child asked for its packet
	Agent           string // as in its Claim
	Briefed         bool
	Fate            Fate
	Cause           string        // of its death, or of the outage
	Error           string        // as in its Death
	Interrupted     bool          // it is void because of an outage
	Asleep          time.Duration // by which its deadline has moved
	Records         []*Record
	Dollars         *float64
	metered         metered
}

// Ticket returns the ticket with that id, if it has been launched.
func (s *State) Ticket(id string) *Ticket { return s.tickets[id] }

// Launched returns every ticket that has been launched: the probes, and then each round's.
func (s *State) Launched() []*Ticket { return s.ticketsIn(s.Rounds) }

// Live returns the tickets that are open.
func (s *State) Live() []*Ticket {
	return filter(s.ticketsIn(s.open), func(t *Ticket) bool { return t.Fate == Live })
}

// ticketsIn returns the probes, and then the tickets of those rounds.
func (s *State) ticketsIn(rounds []*Round) []*Ticket {
	all := slices.Clone(s.Probes)
	for _, r := range rounds {
		all = append(all, r.Tickets...)
	}
	return all
}

func (s *State) openTicket(id string) (*Ticket, error) {
	t := s.tickets[id]
	if t == nil || t.Fate != Live {
		return nil, fmt.Errorf("ticket %s is not open", id)
	}
	return t, nil
}

func (t *Ticket) end(fate Fate, at time.Time) {
	if t.Fate == Live {
		t.Fate, t.Ended = fate, at
	}
}

// Late reports whether the ticket is open past its deadline. Its child is then
// dead, however busy it looks.
func (t *Ticket) Late(now time.Time) bool { return t.Fate == Live && now.After(t.Deadline) }

// Due returns the record that the ticket takes next, or "".
func (t *Ticket) Due() Part {
	if parts := jobs[t.Job].parts; len(t.Records) < len(parts) && !t.Failed() {
		return parts[len(t.Records)]
	}
	return ""
}

// Record returns the ticket's record of that part, or nil.
func (t *Ticket) Record(part Part) *Record {
	return find(t.Records, func(r *Record) bool { return r.Part == part })
}

func (r *Round) inSlot(slot Slot) []*Ticket {
	return filter(r.Tickets, func(t *Ticket) bool { return t.Slot == slot })
}

func (r *Round) started(job Job) bool {
	return slices.ContainsFunc(r.Tickets, func(t *Ticket) bool { return t.Job == job })
}

func (l *Launch) apply(s *State, line ledger.Line) error {
	t := &Ticket{Launch: *l, Launched: line.Time, Session: s.Driver().ID}
	if l.Job == Probe && len(s.Rounds) == 0 && s.tickets[l.ID] == nil {
		s.tickets[l.ID], s.Probes = t, append(s.Probes, t)
		return nil
	}
	r, err := s.openRound(l.Round)
	if _, known := jobs[l.Job]; err != nil || !known || s.tickets[l.ID] != nil {
		return fmt.Errorf("ticket %s cannot be launched", l.ID)
	}
	if earlier := last(r.inSlot(l.Slot)); earlier != nil && earlier.Fate == Void {
		t.Records = slices.Clone(earlier.Records) // finished records are kept
		if earlier.Interrupted {
			r.idle += line.Time.Sub(earlier.Launched) - earlier.Asleep
		}
	}
	s.tickets[l.ID], r.Tickets = t, append(r.Tickets, t)
	return nil
}

// A Claim is a child asking for its packet, the first time.
type Claim struct {
	Ticket  string `json:"ticket"`
	Agent   string `json:"agent,omitempty"`   // the one that the hook bound to it, if any
	Briefed bool   `json:"briefed,omitempty"` // the hook saw it started with its text and model
}

func (c *Claim) apply(s *State, _ ledger.Line) error {
	t, err := s.openTicket(c.Ticket)
	if err == nil {
		t.Claimed, t.Agent, t.Briefed = true, c.Agent, c.Briefed
	}
	return err
}

// A Wait is the orchestrator waiting for one child.
type Wait struct {
	Ticket  string `json:"ticket"`
	Seconds int    `json:"seconds"`
}

func (*Wait) apply(*State, ledger.Line) error { return nil }

// A Death ends a ticket that was not finished.
type Death struct {
	Ticket string `json:"ticket"`
	Cause  string `json:"cause"`
	Error  string `json:"error,omitempty"` // the agent's own, if it gave one
}

func (d *Death) apply(s *State, line ledger.Line) error {
	t, err := s.openTicket(d.Ticket)
	if err == nil {
		t.end(Dead, line.Time)
		t.Cause, t.Error = d.Cause, d.Error
	}
	return err
}

// A Cost is what one child's session cost, counted from zero.
type Cost struct {
	Ticket  string  `json:"ticket"`
	Dollars float64 `json:"dollars"`
	Session string  `json:"session,omitempty"` // the child's own
}

func (c *Cost) apply(s *State, _ ledger.Line) error {
	t := s.tickets[c.Ticket]
	if t == nil {
		return fmt.Errorf("there is no ticket %s", c.Ticket)
	}
	t.Dollars, t.metered.own = &c.Dollars, c.Session
	return nil
}
