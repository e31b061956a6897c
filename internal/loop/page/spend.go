package page

import (
	"fmt"
	"math"

	"ratchet/internal/loop/state"
)

// The size of the chart's plot, in its own units.
const plotWidth, plotHeight = 300.0, 100.0

// A spend is what a run has cost, with a chart of the running total by round.
type spend struct {
	Total, Unknown, Trend string
	Bars                  []bar
	CapY                  float64
	Ahead                 string // the points of the trend's line
	Last                  int    // the round at the chart's right edge
}

type bar struct {
	X, Y, Width, Height float64
	Title               string
	Unknown             bool
}

// cost formats a spend so that an unknown cost never reads as zero.
func cost(s state.Spend) string {
	switch {
	case !s.Incomplete():
		return money(s.Dollars)
	case s.Dollars == 0:
		return "unknown"
	}
	return "≥ " + money(s.Dollars)
}

func newSpend(s *state.State) spend {
	all := s.Spend()
	out := spend{Total: cost(all)}
	if all.Incomplete() {
		out.Unknown = all.Missing()
	}
	if all.Dollars == 0 || len(s.Rounds) == 0 {
		return out
	}
	each, ahead := s.Outlook()
	if each > 0 {
		out.Trend = "Lately up to " + money(each) + " a round."
	}
	end := all.Dollars + s.StillDue(each) + each*float64(ahead)
	if ahead > 0 {
		out.Trend += fmt.Sprintf(" At that rate the cap allows %d more, for %s in all.",
			ahead, money(end))
	}
	out.Last = len(s.Rounds) + ahead - 1
	step, scale := plotWidth/float64(out.Last+1), plotHeight/max(end, s.Cap.Dollars)
	y := func(dollars float64) float64 { return tenth(plotHeight - dollars*scale) }
	sum := 0.0
	for i, r := range s.Rounds {
		own := r.Spend()
		sum += own.Dollars
		height := max(tenth(sum*scale), 2)
		out.Bars = append(out.Bars, bar{
			tenth((float64(i) + .1) * step), plotHeight - height, max(tenth(.8*step), .1), height,
			fmt.Sprintf("Round %d: %s; %s so far", i, cost(own), money(sum)), own.Incomplete(),
		})
	}
	if out.CapY = y(s.Cap.Dollars); ahead > 0 {
		x := float64(len(s.Rounds)) * step
		out.Ahead = fmt.Sprintf("%.1f,%.1f %.1f,%.1f", x, y(all.Dollars), plotWidth, y(end))
	}
	return out
}

func tenth(x float64) float64 { return math.Round(x*10) / 10 }
