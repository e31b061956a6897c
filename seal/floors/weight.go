package floors

import (
	"fmt"
	"time"

	"ratchet/seal"
)

// What a page may grow by besides the tolerance, since a percentage of a small
// page is almost nothing.
const (
	slackBytes  = 10_000
	slackMillis = 400
)

// weight takes the best of two loads, or of up to six while that is too
// slow. Noise only ever adds time, so the fastest load is the most accurate.
func (r *run) weight() (Result, error) {
	const least, most = 2, 6
	var best Load
	var took time.Duration
	tooSlow := func() bool {
		return r.Baseline != nil && best.Millis > limit(*r.Baseline, r.Tolerance).Millis
	}
	for n := 0; n < least || n < most && tooSlow(); n++ {
		if n > 0 && (r.late() || time.Until(r.deadline) < 2*took) {
			break
		}
		start, v := time.Now(), r.open("")
		millis := ask[int](v, "loadTime()")
		if took = time.Since(start); n == 0 {
			v.settle(3 * time.Second)
			best = Load{v.events.bytes(), millis}
		}
		if v.close(); v.err != nil {
			return Result{}, v.err
		}
		best.Millis = min(best.Millis, millis)
	}
	return weigh(best, r.Baseline, r.Tolerance), nil
}

func limit(baseline Load, tolerance float64) Load {
	return Load{int64(float64(baseline.Bytes)*(1+tolerance)) + slackBytes,
		int(float64(baseline.Millis)*(1+tolerance)) + slackMillis}
}

func weigh(load Load, baseline *Load, tolerance float64) Result {
	result := Result{Outcome: seal.Pass, Load: &load,
		Evidence: fmt.Sprintf("%d bytes in %d ms", load.Bytes, load.Millis)}
	if baseline == nil {
		result.Evidence += "; there is no baseline to compare with"
		return result
	}
	most := limit(*baseline, tolerance)
	if load.Millis > most.Millis {
		result.Outcome, result.Evidence = seal.Fail, "too slow: "+result.Evidence
	}
	if load.Bytes > most.Bytes {
		result.Outcome, result.Evidence = seal.Fail, "too large: "+result.Evidence
	}
	result.Evidence += fmt.Sprintf("; the limit is %d bytes and %d ms (the baseline's %d and "+
		"%d, plus a tolerance of %.4g%%, plus %d and %d)",
		most.Bytes, most.Millis, baseline.Bytes, baseline.Millis, tolerance*100, slackBytes,
		slackMillis)
	return result
}
