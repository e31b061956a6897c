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
	return r.step(state.DoSlate, func(r inRound) error { return r.makeSlate(ctx) },
		func(round *state.Round) bool { return round.Slate != nil })
}

// sides returns the commits to capture: the champion first, if the round is against one.
func (r inRound) sides() (sides []string) {
	add := func(commit string) {
		if !slices.Contains(sides, commit) && commit != state.TheBar {
			sides = append(sides, commit)
		}
	}
	if r.State.Champion() != nil && !r.State.Rules().Pieces {
		add(r.round.Base)
	}
	for _, t := range r.State.Lineup(r.round).Candidates {
		add(t.Candidate().Commit)
	}
	if r.round.Purpose == state.Begin {
		add(r.State.Control(r.round))
	}
	return sides
}

// secondCapture names the folder of a second capture of the first side.
const secondCapture = "again"

func (r inRound) makeSlate(ctx context.Context) error {
	script, err := r.script(r.round)
	if err != nil {
		return err
	}
	keep := func(of, name string) (files.Tree, error) {
		evidence, err := r.capture(ctx, of, script)
		if err != nil {
			return nil, err
		}
		return evidence, evidence.Keep(r.dir.path(layout.Evidence(r.round.Number, name)))
	}
	key := jsonx.Encode(slate.NewKey(newRandom(), len(r.State.Lineup(r.round).Candidates)))
	made, sides := &state.Slate{Round: r.round.Number, Key: files.Hash(key)}, r.sides()
	var first files.Tree
	for _, of := range append(sides, state.TheBar) {
		evidence, err := keep(of, of)
		if err != nil {
			return err
		}
		made.Evidence = append(made.Evidence, state.Evidence{Of: of, Hash: evidence.Hash()})
		if first == nil {
			first = evidence
		} else if of != state.TheBar {
			made.Differences = append(made.Differences, slate.Differences(first, evidence)...)
		}
	}
	if len(sides) > 0 && served(r.Repo, sides[0]) {
		again, err := keep(sides[0], secondCapture)
		if err != nil {
			return err
		}
		made.Again = &state.Evidence{Of: sides[0], Hash: again.Hash()}
		made.Unsteady = slate.Changed(first, again)
	}
	if err := files.Write(r.dir.path(layout.RoundKey(r.round.Number)), key, 0o600); err != nil {
		return err
	}
	return r.append(made)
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

// capture returns one side's evidence. If the script fails, the failure is the evidence. A bar
// that cannot be run is its own evidence.
func (r inRound) capture(ctx context.Context, of string, script []byte) (files.Tree, error) {
	scrubber := r.scrubber(r.round)
	if of == state.TheBar {
		bar, err := r.dir.tree(barOf(r.State, r.round.Piece))
		var source strings.Builder
		for _, file := range bar {
			source.Write(file.Data)
		}
		scrubber.Source = source.String()
		if _, runs := bar[seal.RunFile]; err != nil || !runs {
			return scrubber.Tree(bar), err
		}
	} else { // git fails if there is no match
		scrubber.Source, _ = r.Repo.Run("grep", "-ohIE", ".{0,11}[0-9]{2}:[0-9]{2}.{0,2}", of)
	}
	var raw files.Tree
	err := r.withArtifact(ctx, of, io.Discard, func(a *seal.Artifact) error {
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
		if result.Outcome != seal.Pass {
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
	return scrubber.Tree(raw), err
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
