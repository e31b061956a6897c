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
func (r inRound) makeSlate(ctx context.Context) (_ state.Event, err error) {
	trees := map[string]files.Tree{} // by their hashes
	capture := func(of string, scriptOf *state.Round) (c state.Capture) {
		var script []byte
		var inputs, tree files.Tree
		if err == nil {
			script, err = r.script(scriptOf)
		}
		if err == nil {
			inputs, err = r.gapFilesUpTo(scriptOf)
		}
		if err == nil {
			c, tree, err = r.capture(ctx, of, script, inputs)
		}
		c.Of, c.Hash = of, tree.Hash()
		trees[c.Hash] = tree
		return c
	}
	// A server is captured twice, to show what in its evidence is noise.
	twice := r.served(r.State.Sides(r.round)[0])
	captures, again, outage := r.State.Evidence(r.round, twice, capture, r.runner(ctx, "", &err))
	if err != nil || outage != nil {
		return outage, err
	}
	key := jsonx.Encode(slate.NewKey(newRandom(), len(r.State.Lineup(r.round).Candidates)))
	made, first := &state.Slate{Round: r.round.Number, Key: files.Hash(key)}, trees[captures[0].Hash]
	keep := func(c state.Capture, name string) {
		err = cmp.Or(err, trees[c.Hash].Keep(r.dir.path(layout.Evidence(r.round.Number, name))))
	}
	for i, c := range captures {
		keep(c, c.Of)
		if made.Evidence = append(made.Evidence, c.Evidence); i > 0 && c.Of != state.TheBar {
			made.Differences = append(made.Differences, slate.Differences(first, trees[c.Hash])...)
		}
	}
	if again != nil {
		keep(*again, secondCapture)
		made.Again, made.Unsteady = &again.Evidence, slate.Changed(first, trees[again.Hash])
	}
	return made, cmp.Or(err, files.Write(r.dir.path(layout.RoundKey(r.round.Number)), key, 0o600))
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
func (r inRound) capture(ctx context.Context, of string, script []byte,
	inputs files.Tree) (c state.Capture, _ files.Tree, _ error) {
	scrubber := r.scrubber(r.round)
	if of == state.TheBar {
		bar, err := r.dir.tree(barOf(r.State, r.round.Piece))
		var source strings.Builder
		for _, file := range bar {
			source.Write(file.Data)
		}
		scrubber.Source = source.String()
		if _, runs := bar[seal.RunFile]; err != nil || !runs {
			c.Built, c.Ran = true, true
			return c, scrubber.Tree(bar), err
		}
	} else { // git fails if there is no match
		scrubber.Source, _ = r.Repo.Run("grep", "-ohIE", ".{0,11}[0-9]{2}:[0-9]{2}.{0,2}", of)
	}
	var raw files.Tree
	err := r.withArtifact(ctx, side{of: of}, io.Discard, func(a *seal.Artifact) error {
		result, tree, err := RunCapture(ctx, a, script, inputs)
		if c.Built, c.Ran, raw = a.Broken == "", result.Outcome == seal.Pass, tree; !c.Ran {
			c.Failure = cmp.Or(a.Broken, "its capture ends with "+result.Line)
			c.Unrunnable = result.Line == "exit code 77" // 126 and 127 may be the work's doing
		}
		scrubber.Places[a.Root], scrubber.Places[a.Folder()] = ".", ".."
		scrubber.Places[strings.TrimPrefix(a.URL, "http://127.0.0.1")] = ":PORT"
		return err
	})
	return c, scrubber.Tree(raw), err
}

// RunCapture runs a capture script on a version, with the files of gaps as its inputs. It returns
// the evidence, which has what the script printed and why it failed, if it did.
func RunCapture(ctx context.Context, a *seal.Artifact, script []byte,
	inputs files.Tree) (result seal.Result, raw files.Tree, err error) {
	out, gap := filepath.Join(a.Folder(), "capture"), filepath.Join(a.Folder(), layout.GapFiles)
	env, err := captureEnv(a)
	if err := cmp.Or(err, os.Mkdir(out, 0o700), inputs.Write(gap)); err != nil {
		return result, nil, err
	}
	env = append(env, "CAPTURE_DIR="+out, "GAP_DIR="+gap)
	if result, err = a.Run(ctx, script, captureTime, env...); err != nil {
		return result, nil, err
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
	return result, raw.Tidy(), nil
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
