package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
	"ratchet/seal"
)

// This file takes the metric tier's readings.

// Bench takes the readings that are due, and logs each. It returns the round that they belong to,
// which for the closing ones is the last.
func (r *Run) Bench(ctx context.Context) (round *state.Round, err error) {
	if s := r.State; s.Metric != nil && len(s.Open()) == 0 && s.Gain() != nil && r.Fault == nil &&
		r.Next().Status != state.Running {
		return s.Rounds[len(s.Rounds)-1], ErrDone
	}
	var g *gauge
	defer func() {
		if g != nil {
			// Once the step's lock is free, the next change forgets the export.
			closed := r.change(r.writeViews)
			err = cmp.Or(err, g.stage.Close(), closed)
		}
	}()
	round, err = r.slowStep(state.DoBench, func(r inRound) (e state.Event, err error) {
		if g == nil {
			if g, err = r.newGauge(ctx); err != nil {
				return nil, err
			}
		}
		return r.takeReading(ctx, g)
	}, func(round *state.Round) bool { return len(round.Samples) > 0 })
	if ctx.Err() != nil {
		err = errInterrupted
	}
	return round, err
}

// A gauge runs a metric's script on commits.
type gauge struct {
	*state.Metric
	script   []byte
	stage    *seal.Stage
	buildLog proc.Tail
	tried    map[string]bool // the commits that have been built ahead of their turn
}

func (r inRound) newGauge(ctx context.Context) (*gauge, error) {
	sealed, err := r.dir.tree(layout.Sealed, r.State.Sealed)
	if err != nil {
		return nil, err
	}
	for _, t := range r.round.Tickets { // a builder goes on for a while after its record
		for r.dir.held(t.ID, watching) && ctx.Err() == nil {
			pause(ctx, 50*time.Millisecond)
		}
		r.dir.endProcesses(t.ID)
	}
	if c := r.State.Champion(); c != nil {
		if err := (champions{r.Run}).restore(*c); err != nil {
			return nil, err
		}
	}
	g := &gauge{Metric: r.State.Metric, script: sealed[layout.SealedMetric].Data}
	g.tried = map[string]bool{}
	g.stage, err = seal.NewStage(r.Repo.Tree, r.exportOptions(nil, &g.buildLog))
	if err != nil {
		return nil, err
	}
	return g, nil
}

func (r inRound) takeReading(ctx context.Context, g *gauge) (state.Event, error) {
	want, sides := r.State.Wanted()
	for _, commit := range sides { // so that no build comes between the halves of a pair
		if !g.tried[commit] && commit != want.Commit {
			g.tried[commit] = true
			if _, err := g.stage.Build(ctx, commit); err != nil {
				return nil, err
			}
		}
	}
	sample, output, err := g.read(ctx, *want)
	if err != nil {
		return nil, err
	}
	log := layout.InRound(r.round.Number, "readings", want.Commit[:12]+".log")
	where := "Its output is in " + log
	if want.Series == state.Baseline {
		where = lastOutput(output)
	}
	e := r.State.Admit(sample, where)
	if sample.Failure != "" {
		err = files.Write(r.dir.path(log), output, 0o600)
	}
	return e, err
}

// read takes one reading. It also returns what was printed, which no builder may see.
func (g *gauge) read(ctx context.Context, want state.Want) (*state.Sample, []byte, error) {
	g.buildLog = proc.Tail{}
	result, err := g.stage.Run(ctx, want.Commit, g.script, time.Duration(g.Timeout))
	sample := &state.Sample{Want: want, Seconds: result.Took.Round(time.Millisecond).Seconds()}
	if failure := g.fillIn(sample, result); failure != nil {
		sample.Failure, sample.Values = failure.Error(), nil
	}
	return sample, slices.Concat(g.buildLog.Bytes(), result.Stdout, result.Stderr), err
}

// fillIn gives a sample the numbers of one run of the script, or returns why it has none.
func (g *gauge) fillIn(sample *state.Sample, result seal.Result) (err error) {
	if result.Outcome != seal.Pass {
		return errors.New(result.Ending)
	}
	sample.Values = map[state.Name]float64{}
	for _, name := range g.Names() {
		switch {
		case name == g.Name && g.From == state.FromTime:
			sample.Values[name] = float64(result.Took.Microseconds()) / 1000
		case name == g.Name && g.From == state.FromOutput:
			sample.Values[name], sample.Words, err = result.Number()
		default:
			sample.Values[name], err = result.Metric(string(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lastOutput quotes the end of what a script has printed.
func lastOutput(output []byte) string {
	const most = 400
	text := strings.ReplaceAll(strings.TrimSpace(string(output)), "\r", "")
	if text == "" {
		return "It printed nothing"
	} else if len(text) > most {
		text = "…" + strings.ToValidUTF8(text[len(text)-most:], "")
	}
	return "Its last output: " + plain.Line(strings.ReplaceAll(text, "\n", " | "))
}
