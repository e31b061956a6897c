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

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/seal"
)

const captureScript = "capture.sh"

func newRandom() *rand.Rand {
	var seed [32]byte
	_, _ = crypto.Read(seed[:]) // it never fails
	return rand.New(rand.NewChaCha8(seed))
}

// Slate runs the round's capture script on each side and on the bar, and draws
// the labels.
func (r *Run) Slate(ctx context.Context) (*state.Round, error) {
	done := func(round *state.Round) bool { return round.Slate != nil }
	return r.step(state.DoSlate, done, func(round *state.Round) error { return r.makeSlate(ctx, round) })
}

func (r *Run) makeSlate(ctx context.Context, round *state.Round) error {
	script, err := r.script(round)
	if err != nil {
		return err
	}
	var sides []string
	if r.Champion() != nil && r.Tier != state.Gauntlet {
		sides = append(sides, round.Base)
	}
	candidates := r.Lineup(round).Candidates
	for _, candidate := range candidates {
		if commit := candidate.Candidate().Commit; !slices.Contains(sides, commit) {
			sides = append(sides, commit)
		}
	}
	if control := r.Control(round); round.Purpose == state.Begin && control != state.TheBar && !slices.Contains(sides, control) {
		sides = append(sides, control)
	}
	key := jsonx.Encode(slate.NewKey(newRandom(), len(candidates)))
	made := &state.Slate{Round: round.Number, Key: files.Hash(key)}
	var first files.Tree
	for _, of := range append(sides, state.TheBar) {
		evidence, err := r.capture(ctx, round, of, script)
		if err == nil {
			err = evidence.Keep(r.evidencePath(round, of))
		}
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
	if len(sides) > 0 && r.served(sides[0]) {
		again, err := r.capture(ctx, round, sides[0], script)
		if err == nil {
			err = again.Keep(r.againPath(round))
		}
		if err != nil {
			return err
		}
		made.Again, made.Unsteady = &state.Evidence{Of: sides[0], Hash: again.Hash()}, slate.Changed(first, again)
	}
	if err := files.Write(r.keyPath(round), key, 0o600); err != nil {
		return err
	}
	return r.append(made)
}

// script returns the round's capture script, or nil if it has none.
func (r *Run) script(round *state.Round) ([]byte, error) {
	if r.Tier == state.Gauntlet { // which has no preparer
		return []byte(cmp.Or(r.Piece(round.Piece).Capture, plainCapture()) + "\n"), nil
	}
	for _, t := range round.Tickets {
		if record := t.Record(state.PartCapture); record != nil {
			return r.keptFile(r.roundPath(round.Number, captureScript), record.Script)
		}
	}
	return nil, nil
}

// capture returns one side's evidence. A side on which the script fails has that
// for its evidence. A bar that does not run is its own.
func (r *Run) capture(ctx context.Context, round *state.Round, of string, script []byte) (files.Tree, error) {
	scrubber := r.scrubber(round)
	if of == state.TheBar {
		bar, err := r.kept(r.bar(round))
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
	err := r.withArtifact(ctx, round, of, io.Discard, func(a *seal.Artifact) error {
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
			raw, output = files.Tree{}, fmt.Appendf(output, "\nThe captured files could not be kept: %v.\n", err)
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

func (r *Run) scrubber(round *state.Round) slate.Scrubber {
	s := slate.Scrubber{Places: map[string]string{r.Repo.Tree: "."}, Commits: []string{r.Start}, From: r.Began, To: r.now()}
	for _, earlier := range r.Rounds[:round.Number+1] {
		for _, t := range earlier.Tickets {
			if c := t.Candidate(); c != nil {
				s.Commits, s.Words = append(s.Commits, c.Commit), append(s.Words, c.Direction)
			}
		}
	}
	return s
}

func (r *Run) evidencePath(round *state.Round, of string) string {
	return r.roundPath(round.Number, "evidence", of[:min(len(of), 12)])
}

// againPath returns the folder of a round's second capture of its first side.
func (r *Run) againPath(round *state.Round) string { return r.evidencePath(round, "again") }

func (r *Run) evidence(round *state.Round, of string) (files.Tree, error) {
	for _, e := range round.Slate.Evidence {
		if e.Of == of {
			return r.kept(r.evidencePath(round, of), e.Hash)
		}
	}
	return nil, fmt.Errorf("round %d has no evidence of %.12s", round.Number, of)
}

func (r *Run) keyPath(round *state.Round) string {
	return r.path("keys", fmt.Sprintf("round-%d.json", round.Number))
}

func (r *Run) key(round *state.Round) (slate.Key, error) {
	return keptJSON[slate.Key](r, r.keyPath(round), round.Slate.Key)
}

func (r *Run) packKeyPath(id string) string { return r.path("keys", "pack-"+id+".json") }

func (r *Run) packKey(pack state.Pack) (slate.PackKey, error) {
	return keptJSON[slate.PackKey](r, r.packKeyPath(pack.ID), pack.Key)
}

// control returns the evidence that calibration packs are made from. It is never
// that of a live candidate, and stays the same for the whole run.
func (r *Run) control(round *state.Round) (files.Tree, error) {
	if r.Packs == nil {
		return r.evidence(round, r.Control(round))
	}
	pack, err := r.kept(r.path("packs", r.Packs.Packs[0].ID), r.Packs.Packs[0].Hash)
	return slate.Folder(pack, slate.Control), err
}

// criticsPair returns the work and the bar, as the round's critic sees them.
func (r *Run) criticsPair(round *state.Round) (pair files.Tree, blind bool, err error) {
	key, keyErr := r.key(round)
	ours, oursErr := r.evidence(round, r.Lineup(round).Subject)
	bar, barErr := r.evidence(round, state.TheBar)
	ours, bar, blind = slate.Match(ours, bar)
	return slate.Pair(ours, bar, key.Critic), blind, cmp.Or(keyErr, oursErr, barErr)
}

// bar returns the folder and hash of a round's bar: its piece's own, or the run's.
func (r *Run) bar(round *state.Round) (path, hash string) {
	if piece := r.Piece(round.Piece); piece.BarHash != "" {
		return r.path("bars", string(piece.Name)), piece.BarHash
	}
	return r.path("bar"), r.Bar.Hash
}

// runOffSlate lays the candidates out for one seat of a run-off.
func (r *Run) runOffSlate(round *state.Round, seat int) (files.Tree, error) {
	key, err := r.key(round)
	candidates, folders := r.Lineup(round).Candidates, map[string]files.Tree{}
	for i, n := range state.SeatOrder(key.RunOff, seat) {
		evidence, evidenceErr := r.evidence(round, candidates[n].Candidate().Commit)
		folders[string(adjudicate.Labels(len(candidates))[i])], err = evidence, cmp.Or(err, evidenceErr)
	}
	return slate.Nest(folders), err
}
