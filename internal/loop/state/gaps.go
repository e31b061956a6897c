package state

import (
	"fmt"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/plain"
)

// An Assignment is something that is wrong with the work, in its finder's words.
type Assignment struct {
	Text     string `json:"text"`
	Criteria []Name `json:"criteria"`
	// Files are inputs that show it, by their paths in its finder's folder.
	Files []string `json:"files,omitempty"`
	Kept  Kept     `json:"kept,omitzero"`
}

// Kept says where the copies of an assignment's files are.
type Kept struct {
	Round int    `json:"round"`
	Hash  string `json:"hash"`
}

// A Gap is an assignment with a history. Equal text is always the same gap.
type Gap struct {
	Assignment
	ID     Name
	Piece  Name
	Rounds []*Round // those that it was assigned to, whatever their verdicts
	Aside  bool     // set aside, which does not mean solved
	SameAs Name     // an earlier gap that it was matched with
	seen   bool     // a critic reported it
}

// maxAssignments is how often a gap is tried before it is set aside.
const maxAssignments = 3

type gapKey struct {
	piece Name
	text  string
}

func keyOf(piece Name, text string) gapKey {
	return gapKey{piece, strings.ToLower(plain.Squeeze(text))}
}

func (s *State) gap(piece Name, a Assignment) *Gap {
	key := keyOf(piece, a.Text)
	if s.gaps[key] == nil {
		g := &Gap{Assignment: a, ID: Name(fmt.Sprintf("g%d", len(s.Gaps)+1)), Piece: piece}
		s.gaps[key], s.Gaps = g, append(s.Gaps, g)
	}
	if g := s.gaps[key]; a.Files != nil {
		g.Files, g.Kept = a.Files, a.Kept
	}
	return s.gaps[key]
}

func (s *State) isOpen(piece Name, a Assignment) bool {
	g := s.gaps[keyOf(piece, a.Text)]
	return g == nil || !g.Aside
}

// owner returns the piece that a gap found in a round belongs to: the round's
// own if that is judged on the gap's criteria, and else the first that is.
func (s *State) owner(r *Round, a Assignment) Name {
	named := func(c Criterion) bool { return slices.Contains(a.Criteria, c.ID) }
	fits := func(piece Name) bool { return slices.ContainsFunc(s.CriteriaOf(piece), named) }
	if r.Piece != "" && fits(r.Piece) {
		return r.Piece
	}
	i := slices.IndexFunc(s.Pieces, func(p Piece) bool { return fits(p.Name) })
	return s.Pieces[max(i, 0)].Name
}

// Critic returns the round's critic's ticket, if it finished.
func (r *Round) Critic() *Ticket {
	return find(r.Tickets, func(t *Ticket) bool { return t.Job == Criticise && t.Fate == Finished })
}

// critiqued returns the latest rounds of a piece that have a critique, newest
// first. Rounds for the whole work count for every piece.
func (s *State) critiqued(piece Name, most int) (rounds []*Round) {
	for _, r := range slices.Backward(s.Rounds) {
		if (r.Piece == piece || r.Piece == "") && r.Critic() != nil {
			if rounds = append(rounds, r); len(rounds) == most {
				break
			}
		}
	}
	return rounds
}

// NextGap returns what a piece works on next. The first source that has an open
// gap wins, and the last never runs out.
func (s *State) NextGap(piece Name) Assignment {
	sources := []func(Name) []Assignment{s.seams, s.regressions}
	if !s.criticDied(piece) {
		sources = append(sources, s.mostCited, s.lastCriticsGap, s.otherThingsSeen)
	}
	for _, source := range sources {
		for _, a := range source(piece) {
			if s.isOpen(piece, a) {
				return a
			}
		}
	}
	return s.coverageGap(piece)
}

func (s *State) criticDied(piece Name) bool {
	for _, r := range slices.Backward(s.Rounds) {
		if r.Piece == piece || r.Piece == "" {
			return r.Critic() == nil && r.started(Criticise)
		}
	}
	return false
}

// mostCited returns the criterion that the last three critics cited most often against the work, if
// they all preferred the bar.
func (s *State) mostCited(piece Name) []Assignment {
	rounds := s.critiqued(piece, 3)
	cited := map[Name]int{}
	for _, r := range rounds {
		if len(rounds) < 3 || r.Critic().Record(PartPick).Pick.Prefers != adjudicate.Champion {
			return nil
		}
		for _, id := range r.Critic().Record(PartCritique).Critique.Failing {
			cited[id]++
		}
	}
	criteria := s.CriteriaOf(piece)
	if len(criteria) == 0 {
		return nil
	}
	c := slices.MaxFunc(criteria, func(a, b Criterion) int { return cited[a.ID] - cited[b.ID] })
	if cited[c.ID] == 0 {
		return nil
	}
	return []Assignment{{Text: "The bar keeps winning on this: " + c.Text, Criteria: []Name{c.ID}}}
}

func (s *State) lastCriticsGap(piece Name) (gaps []Assignment) {
	for _, r := range s.critiqued(piece, 1) {
		if gap := r.Critic().Record(PartCritique).Critique.Gap; s.owner(r, gap) == piece {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// otherThingsSeen returns the piece's gaps, newest first, except those whose round was promoted.
func (s *State) otherThingsSeen(piece Name) (gaps []Assignment) {
	for _, g := range slices.Backward(s.Gaps) {
		if g.Piece == piece && g.seen && !slices.ContainsFunc(g.Rounds, promoted) {
			gaps = append(gaps, g.Assignment)
		}
	}
	return gaps
}

// coverageGap makes a gap from the state map. Its wording must not change: gaps are matched by
// their text, and old ledgers have this one.
func (s *State) coverageGap(piece Name) Assignment {
	criteria := s.CriteriaOf(piece)
	states := s.Coverage.All()
	if len(criteria) == 0 || len(states) == 0 { // no valid brief or record leads here
		return Assignment{Text: s.Goal}
	}
	for pass := 1; ; pass++ {
		for _, name := range states {
			a := Assignment{Text: "Reach the state " + name + ", and mend whatever is worst there."}
			if pass > 1 {
				a.Text += fmt.Sprintf(" (Pass %d over the state map.)", pass)
			}
			own, _, _ := strings.Cut(name, "/")
			for _, c := range criteria {
				if slices.Contains(c.States, Name(own)) || len(c.States) == 0 || pass > 1 {
					a.Criteria = append(a.Criteria, c.ID)
				}
			}
			if len(a.Criteria) > 0 && s.isOpen(piece, a) {
				return a
			}
		}
	}
}

// Attempts returns the rounds that an assignment has been given to.
func (s *State) Attempts(piece Name, a Assignment) []*Round {
	if g := s.gaps[keyOf(piece, a.Text)]; g != nil {
		return g.Rounds
	}
	return nil
}

// SameGap is the orchestrator saying that a new gap is an earlier one in other
// words, so that the two are counted as one.
type SameGap struct {
	Gap Name `json:"gap"`
	As  Name `json:"as"`
}

// Check returns an error, with the valid ids, unless the two gaps can be matched.
func (e *SameGap) Check(s *State) error {
	ids := Each(s.Gaps, func(g *Gap) Name { return g.ID })
	later, earlier := slices.Index(ids, e.Gap), slices.Index(ids, e.As)
	switch {
	case later < 0:
		return fmt.Errorf("gap %.40q is unknown; the gaps are %v", e.Gap, ids)
	case earlier < 0:
		return fmt.Errorf("gap %.40q is unknown; the gaps are %v", e.As, ids)
	case earlier >= later || s.Gaps[later].Piece != s.Gaps[earlier].Piece ||
		s.Gaps[earlier].SameAs != "":
		return fmt.Errorf("%s is not an earlier gap of the same piece as %s; "+
			"`ratchet report --json` lists them", e.As, e.Gap)
	case len(s.Gaps[later].Rounds) > 0 || s.Gaps[later].SameAs != "":
		return fmt.Errorf("gap %s has been assigned or matched already, and keeps its own count",
			e.Gap)
	}
	return nil
}

func (e *SameGap) apply(s *State, _ ledger.Line) error {
	if err := e.Check(s); err != nil {
		return err
	}
	byID := func(id Name) *Gap { return find(s.Gaps, func(g *Gap) bool { return g.ID == id }) }
	later := byID(e.Gap)
	for key, g := range s.gaps {
		if g == later {
			s.gaps[key] = byID(e.As)
		}
	}
	later.SameAs, later.seen = e.As, false
	return nil
}
