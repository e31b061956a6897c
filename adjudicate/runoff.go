package adjudicate

import "slices"

// C is the label of a run-off's third candidate.
const C Label = "C"

// Labels returns the labels of a run-off between that many candidates, of which there are
// three at most.
func Labels(candidates int) []Label { return []Label{A, B, C}[:min(max(candidates, 0), 3)] }

// A Choice is one run-off judge's answer.
type Choice struct {
	Order []int   // the candidates, by number from 0, that it saw as A, B and C
	Picks []Label // for each criterion, the best of them, or Tie
}

// A Selection is how a run-off ended. It promotes nothing: the winner only goes
// on to the duel.
type Selection struct {
	Winner    int   `json:"winner"`
	ByDefault bool  `json:"by_default"`
	Asked     int   `json:"asked"`
	Answered  int   `json:"answered"`
	Won       []int `json:"won"` // criteria, by candidate
}

// RunOffSeats is how many judges a run-off has, in opposite orders.
const RunOffSeats = 2

// RunOff picks the candidate that won most criteria. After a tie, or with fewer than two answers,
// the lowest-numbered wins by default. A choice whose Order does not fit the candidates is ignored.
// With no candidates, Winner is -1.
func RunOff(candidates int, choices []Choice) Selection {
	if candidates <= 0 {
		return Selection{Winner: -1, ByDefault: true, Asked: RunOffSeats, Won: []int{}}
	}
	s := Selection{Asked: RunOffSeats, Won: make([]int, candidates)}
	for _, c := range choices {
		order := c.Order
		if len(order) != candidates || slices.Min(order) < 0 || slices.Max(order) >= candidates {
			continue
		}
		s.Answered++
		for _, pick := range c.Picks {
			if i := slices.Index(Labels(candidates), pick); i >= 0 {
				s.Won[order[i]]++
			}
		}
	}
	if s.ByDefault = s.Answered < s.Asked; !s.ByDefault {
		s.Winner = slices.Index(s.Won, slices.Max(s.Won))
		s.ByDefault = slices.Contains(s.Won[s.Winner+1:], s.Won[s.Winner])
	}
	return s
}
