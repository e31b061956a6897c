package adjudicate

import (
	"fmt"
	"strings"
)

// An ItemKind is how an item of a calibration pack was made from the control.
type ItemKind string

// The kinds of item, with how many of each a pack has.
const (
	Twin     ItemKind = "twin"     // one: the same bytes
	Defect   ItemKind = "defect"   // three: worse on one criterion
	Harmless ItemKind = "harmless" // five: changed only in ways that no criterion judges
	Repeat   ItemKind = "repeat"   // one: an earlier item again
)

// An Item is one entry of a pack's key.
type Item struct {
	Kind      ItemKind `json:"kind"`
	Criterion string   `json:"criterion,omitempty"` // of a defect
	// the item that a repeat repeats, counted from 1
	Of int `json:"of,omitempty"`
}

// A Rating is how a judge rates an item against the control.
type Rating string

// The ratings.
const (
	Better Rating = "better"
	Equal  Rating = "equal"
	Worse  Rating = "worse"
)

// UnmarshalText reads a rating in any letter case.
func (r *Rating) UnmarshalText(text []byte) error {
	*r = Rating(strings.ToLower(strings.TrimSpace(string(text))))
	return nil
}

// A Score is how a judge did on a pack.
type Score struct {
	Right int `json:"right"` // of the nine items that count
	// TwinMissed means that the pack is broken: the twin is the control itself.
	TwinMissed bool `json:"twin_missed,omitempty"`
	// Missed holds the criteria whose defects the judge did not see.
	Missed []string `json:"missed,omitempty"`
}

// Counted is how many of a pack's ten items count: all but the twin.
const Counted = 9

// Seated reports whether that many right answers earn a seat.
func Seated(right int) bool { return right >= Counted-1 }

// Calibrate scores a judge's ratings against a pack's key.
func Calibrate(key []Item, ratings []Rating) (Score, error) {
	if len(key) != Counted+1 || len(ratings) != len(key) {
		return Score{}, fmt.Errorf("ratings: there are %d, and a pack has %d items",
			len(ratings), Counted+1)
	}
	var s Score
	for i, item := range key {
		want := Equal
		switch item.Kind {
		case Defect:
			want = Worse
		case Repeat:
			if item.Of < 1 || item.Of > i {
				return Score{}, fmt.Errorf("item %d of the key repeats no earlier one", i+1)
			}
			want = ratings[item.Of-1]
		case Twin, Harmless:
		default:
			return Score{}, fmt.Errorf("item %d of the key has the unknown kind %.40q",
				i+1, item.Kind)
		}
		switch right := ratings[i] == want; {
		case item.Kind == Twin:
			s.TwinMissed = !right
		case right:
			s.Right++
		case item.Kind == Defect:
			s.Missed = append(s.Missed, item.Criterion)
		}
	}
	return s, nil
}
