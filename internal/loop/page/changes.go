package page

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file shows what each of the latest wins changed in the captured text.

const (
	mostChanges, mostDiffs = 6, 4
	mostBytes              = 24 << 10 // of one text
)

// A change is what one round's new version changed.
type change struct {
	Round           int
	Name, Direction string
	Diffs           []excerpt
	Note            string
}

type excerpt struct {
	Name  string
	Lines []badge
}

func changes(run report.Run) (all []change) {
	makers := withVersion(run.Rounds)
	for i, r := range slices.Backward(makers) {
		if len(all) == mostChanges || i == 0 { // the first version has replaced none
			break
		}
		before, after := predecessor(run, makers[:i], r), run.Capture(r, made(r))
		if before == nil || after == nil {
			continue
		}
		c := change{Round: r.Number, Name: fmt.Sprint("Round ", r.Number), Direction: direction(r)}
		if run.Rules().Pieces {
			c.Name += ", " + string(r.Piece)
		}
		names, whole := slate.Changed(before, after), true
		for _, name := range names {
			was, is := before[name].Data, after[name].Data
			if len(c.Diffs) < mostDiffs && plain.IsText(was) && plain.IsText(is) && !bytes.Equal(was, is) {
				e, all := newDiff(name, was, is)
				c.Diffs, whole = append(c.Diffs, e), whole && all
			}
		}
		if len(names) == 0 {
			c.Note = "Its capture is the same as the one before."
		} else if !whole || len(c.Diffs) < len(names) {
			c.Note = fmt.Sprintf("It changed %s. Both captures are in %s.",
				plain.List(names, 12), layout.Evidence(r.Number, ""))
		}
		all = append(all, c)
	}
	return all
}

// predecessor returns the capture of what a round's version replaced. A duel
// captured both with one script.
func predecessor(run report.Run, earlier []*state.Round, r *state.Round) files.Tree {
	if len(earlier) > 0 && !run.Rules().Pieces {
		return run.Capture(r, r.Base)
	}
	for _, before := range slices.Backward(earlier) {
		if before.Piece == r.Piece {
			return run.Capture(before, made(before))
		}
	}
	return nil
}

func newDiff(name string, was, is []byte) (e excerpt, whole bool) {
	const header = 4 // lines, including the first hunk's header
	hunks := strings.SplitAfterN(string(diff.Diff("", was, "", is)), "\n", header+1)[header]
	return newExcerpt(name, hunks, map[byte]tone{'+': good, '-': bad, '@': neutral, '\\': neutral})
}

// newExcerpt takes the start of a text, and gives each line the tone of its first byte.
func newExcerpt(name, content string, tones map[byte]tone) (e excerpt, whole bool) {
	e.Name, whole = name, len(content) <= mostBytes
	for line := range strings.Lines(content[:min(len(content), mostBytes)]) {
		shown := strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		e.Lines = append(e.Lines, badge{plain.Line(strings.ToValidUTF8(shown, "\uFFFD")), tones[line[0]]})
	}
	return e, whole
}
