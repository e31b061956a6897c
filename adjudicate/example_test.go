package adjudicate_test

import (
	"fmt"

	"ratchet/adjudicate"
)

// Four judges all pick what they see as A. Two of them saw the challenger there, so a bias for
// one position promotes nothing.
func Example() {
	panel := adjudicate.Panel{Criteria: []string{"clear"}, BuilderModel: "builder"}
	for i, label := range []adjudicate.Label{"A", "A", "B", "B"} {
		panel.Ballots = append(panel.Ballots, adjudicate.Ballot{
			Judge: fmt.Sprint("judge-", i), Model: "other", Challenger: label, Calibration: new(9),
			Rulings: []adjudicate.Ruling{{Criterion: "clear", Pick: "A", Citation: "A/out.txt"}},
		})
	}
	result := adjudicate.Duel(panel)
	fmt.Println(result.Verdict)
	fmt.Println(result.Reason)
	// Output:
	// tie
	// of 4 seated judges, 2 prefer the challenger, 2 the champion and 0 neither
}

func ExampleRunOff() {
	s := adjudicate.RunOff(2, []adjudicate.Choice{
		{Order: []int{0, 1}, Picks: []adjudicate.Label{"B", "TIE"}},
		{Order: []int{1, 0}, Picks: []adjudicate.Label{"A", "A"}},
	})
	fmt.Println(s.Winner, s.Won)
	none := adjudicate.RunOff(0, make([]adjudicate.Choice, 2))
	fmt.Println(none.Winner, none.ByDefault)
	// Output:
	// 1 [0 3]
	// -1 true
}
