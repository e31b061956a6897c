package loop

import (
	"cmp"
	"context"
	crypto "crypto/rand"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/seal"
)

func newRandom() *rand.Rand {
	var seed [32]byte
	_, _ = crypto.Read(seed[:]) // it never fails
	return rand.New(rand.NewChaCha8(seed))
}

// Slate runs the round's capture script on each side and on the bar, and assigns the labels.
func (r *Run) Slate(ctx context.Context) (*state.Round, error) {
	return r.slowStep(state.DoSlate,
		func(r inRound) (state.Event, error) { return r.makeSlate(ctx) },
		func(round *state.Round) bool { return round.Slate != nil })
}

// secondCapture names the folder of a second capture of the first side.
const secondCapture = "again"

// makeSlate returns the round's slate, or else the outage that keeps it from being made.
func (r inRound) makeSlate(ctx context.Context) (state.Event, error) {
	script, err := r.script(r.round)
	if err != nil {
		return nil, err
	}
	key := jsonx.Encode(slate.NewKey(newRandom(), len(r.State.Lineup(r.round).Candidates)))
	made, sides := &state.Slate{Round: r.round.Number, Key: files.Hash(key)}, r.State.Sides(r.round)
	all := append(slices.Clone(sides), state.TheBar)
	if len(sides) > 0 && r.served(sides[0]) {
		all = append(all, sides[0])
	}
	// A failure counts only if it happens again, after the other sides have had their turn.
	captures := make([]capture, len(all))
	for range 2 {
		for i, of := range all {
			if !captures[i].Ran && err == nil {
				captures[i], err = r.capture(ctx, of, script)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	first := captures[0].files
	for i, c := range captures {
		if outage := r.State.BlameCapture(r.round, c.Evidence, c.failure); outage != nil {
			return outage, nil
		}
		name := c.Of
		switch c.Hash = c.files.Hash(); {
		case i > len(sides):
			name, made.Again = secondCapture, &c.Evidence
			made.Unsteady = slate.Changed(first, c.files)
		case c.Of != state.TheBar:
			made.Differences = append(made.Differences, slate.Differences(first, c.files)...)
		}
		if name == c.Of {
			made.Evidence = append(made.Evidence, c.Evidence)
		}
		if err := c.files.Keep(r.dir.path(layout.Evidence(r.round.Number, name))); err != nil {
			return nil, err
		}
	}
	return made, files.Write(r.dir.path(layout.RoundKey(r.round.Number)), key, 0o600)
}

// script returns the round's capture script, or nil if it has none.
func (r *loaded) script(round *state.Round) ([]byte, error) {
	if !r.State.Rules().Judged { // then no preparer writes one
		return []byte(cmp.Or(r.State.Piece(round.Piece).Capture, defaultCapture()) + "\n"), nil
	}
	for _, t := range round.Tickets {
		if record := t.Record(state.PartCapture); record != nil {
			return r.dir.file(layout.InRound(round.Number, layout.CaptureScript), record.Script)
		}
	}
	return nil, nil
}

// A capture is what the script made of one side.
type capture struct {
	state.Evidence
	files   files.Tree
	failure string // why it did not run, if it did not
}

// capture returns one side's evidence. If the script fails, the failure is the evidence. A bar
// that cannot be run is its own evidence.
func (r inRound) capture(ctx context.Context, of string, script []byte) (capture, error) {
	scrubber, c := r.scrubber(r.round), capture{Evidence: state.Evidence{Of: of}}
	if of == state.TheBar {
		bar, err := r.dir.tree(barOf(r.State, r.round.Piece))
		var source strings.Builder
		for _, file := range bar {
			source.Write(file.Data)
		}
		scrubber.Source = source.String()
		if _, runs := bar[seal.RunFile]; err != nil || !runs {
			c.Built, c.Ran, c.files = true, true, scrubber.Tree(bar)
			return c, err
		}
	} else { // git fails if there is no match
		scrubber.Source, _ = r.Repo.Run("grep", "-ohIE", ".{0,11}[0-9]{2}:[0-9]{2}.{0,2}", of)
	}
	var raw files.Tree
	err := r.withArtifact(ctx, side{of: of}, io.Discard, func(a *seal.Artifact) error {
		out := filepath.Join(a.Folder(), "capture")
		if err := os.Mkdir(out, 0o700); err != nil {
			return err
		}
		env, err := captureEnv(a)
		if err != nil {
			return err
		}
		result, err := a.Run(ctx, script, captureTime, append(env, "CAPTURE_DIR="+out)...)
		if err != nil {
			return err
		}
		output := slices.Concat(result.Stdout, result.Stderr)
		if c.Built, c.Ran = a.Broken == "", result.Outcome == seal.Pass; !c.Ran {
			c.failure = cmp.Or(a.Broken, state.CaptureEnds+result.Line)
			output = fmt.Appendf(output, "\nThe capture did not finish: %s.\n", result.Line)
		}
		if raw, err = files.ReadTree(out); err != nil {
			raw = files.Tree{}
			output = fmt.Appendf(output, "\nThe captured files could not be kept: %v.\n", err)
		}
		if len(output) > 0 || len(raw) == 0 {
			raw["output.txt"] = files.File{Data: append(raw["output.txt"].Data, output...)}
		}
		scrubber.Places[a.Root], scrubber.Places[a.Folder()] = ".", ".."
		scrubber.Places[strings.TrimPrefix(a.URL, "http://127.0.0.1")] = ":PORT"
		return nil
	})
	c.files = scrubber.Tree(raw.Tidy())
	return c, err
}

func (r *loaded) scrubber(round *state.Round) slate.Scrubber {
	s := slate.Scrubber{From: r.State.Began, To: r.now()}
	s.Places, s.Commits = map[string]string{r.Repo.Tree: "."}, []string{r.State.Start}
	for _, earlier := range r.State.Rounds[:round.Number+1] {
		for _, t := range earlier.Tickets {
			if c := t.Candidate(); c != nil {
				s.Commits, s.Words = append(s.Commits, c.Commit), append(s.Words, c.Direction)
			}
		}
	}
	return s
}
