package report

import (
	"fmt"
	"slices"

	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file counts what children were told to read, and how many rulings had a quote.

// A RoleLoad is what all the children of one role were told to read.
type RoleLoad struct {
	Role     state.Role `json:"role"`
	Children int        `json:"children"`
	state.Workload
	Most state.Workload `json:"most"` // of each, for any one child
}

func (l RoleLoad) String() string {
	return fmt.Sprintf("%s: %d bytes and %s; at most %d and %d for one",
		plain.Count(l.Children, string(l.Role)), l.Bytes, plain.Count(l.Pictures, "picture"),
		l.Most.Bytes, l.Most.Pictures)
}

// ownRecords leaves out those that a ticket took over from one that was withdrawn.
func ownRecords(t *state.Ticket) []*state.Record {
	isOthers := func(r *state.Record) bool { return r.Ticket != t.ID }
	return slices.DeleteFunc(slices.Clone(t.Records), isOthers)
}

func roleLoads(s *state.State) []RoleLoad {
	all := []RoleLoad{}
	for _, t := range s.Launched() {
		var own state.Workload
		for _, r := range ownRecords(t) {
			own.Bytes, own.Pictures = own.Bytes+r.Read.Bytes, own.Pictures+r.Read.Pictures
		}
		if own.Bytes == 0 { // it recorded nothing, or its run is too old to count
			continue
		}
		i := slices.IndexFunc(all, func(l RoleLoad) bool { return l.Role == t.Job.Role() })
		if i < 0 {
			i, all = len(all), append(all, RoleLoad{Role: t.Job.Role()})
		}
		l := &all[i]
		l.Children, l.Bytes, l.Pictures = l.Children+1, l.Bytes+own.Bytes, l.Pictures+own.Pictures
		l.Most.Bytes, l.Most.Pictures = max(l.Most.Bytes, own.Bytes), max(l.Most.Pictures, own.Pictures)
	}
	return all
}

// Citations counts the rulings of duels and run-offs, and those whose quote was found in its file.
type Citations struct {
	Rulings int     `json:"rulings"`
	Checked int     `json:"checked"`
	Share   float64 `json:"share"` // from 0 to 1
}

func citations(s *state.State) (c Citations) {
	for _, t := range s.Launched() {
		for _, r := range ownRecords(t) {
			if r.Part != state.PartBallot && r.Part != state.PartRunOff {
				continue
			}
			for _, ruling := range state.Body[state.BallotBody](r).Rulings {
				if c.Rulings++; plain.Squeeze(ruling.Quote) != "" {
					c.Checked++
				}
			}
		}
	}
	c.Share = float64(c.Checked) / float64(max(c.Rulings, 1))
	return c
}
