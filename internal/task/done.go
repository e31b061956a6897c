package task

import (
	"time"

	"ratchet/contract"
	"ratchet/internal/plain"
)

// Finish ends the task, unless the review finds an obstacle. Then the result is nil.
func (t *Task) Finish(cfg *contract.Config, now time.Time) (*Review, *Result, error) {
	if err := t.AcceptRunning(cfg); err != nil {
		return nil, nil, err
	}
	r, err := t.FullReview(cfg, now)
	if err != nil {
		return nil, nil, err
	}
	if len(r.Obstacles) > 0 {
		reason := plain.Clip(r.Obstacles[0], 256)
		return r, nil, t.Log(Event{Time: now, Kind: KindDone, Reason: reason})
	}
	result, err := t.finish(r, now)
	return r, &result, err
}

func (t *Task) finish(r *Review, now time.Time) (Result, error) {
	return t.release(Result{
		Outcome: Done, Time: now.UTC(), Certified: r.Checks == ChecksPassed,
		Tree: r.tree, Head: r.head, Changed: r.Changed, Approved: r.Approved, Others: r.Others,
	}, KindDone)
}
