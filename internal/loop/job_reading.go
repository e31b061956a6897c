package loop

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/reading"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file has what all the jobs that compare evidence share: the digest that a child reads, the
// quotes that it gives from the evidence, and the count of what it was told to read.

// The folders of a ticket that hold evidence.
const slateFolder, packFolder, samplesFolder = "slate", "calibration", "evidence"

// giveSlate gives the child some sides under their labels, and their digest.
func (w *worker) giveSlate(sides files.Tree, err error) error {
	if err := w.give(slateFolder, sides, err); err != nil {
		return err
	}
	c := reading.Comparison{Folder: "the folder `" + slateFolder + "`"}
	for _, label := range labelsOf(sides) {
		c.Sides = append(c.Sides, reading.Side{Name: label, Files: slate.Folder(sides, label)})
	}
	return w.giveReading(c)
}

func labelsOf(sides files.Tree) []string {
	return slices.Compact(state.Each(sides.Names(), func(name string) string {
		label, _, _ := strings.Cut(name, "/")
		return label
	}))
}

// giveReading replaces the digest of the child's last step.
func (w *worker) giveReading(comparisons ...reading.Comparison) error {
	if !w.State.Digested() {
		return nil
	}
	text, crops := reading.New(filepath.ToSlash(w.folder()), comparisons...)
	if len(comparisons) == 0 {
		text = []byte("This step has nothing to read.\n")
	}
	err := cmp.Or(w.give(reading.Crops, crops), files.RemoveAll(w.folder(reading.File)))
	return cmp.Or(err, files.Write(w.folder(reading.File), text, 0o644))
}

func (w *worker) giveNoReading() error { return w.giveReading() }

// checkQuote requires that a file is one of the sides', and has the quote. It looks in the round's
// own evidence, since the child can write in its folder. An error begins with its field's name.
func (w *worker) checkQuote(sides files.Tree, q state.Quotation) error {
	file, quote := q.File, q.Quote
	if file == "" && quote != "" {
		return errors.New(`file: is missing; name the one that the quote is from, as in "A/output.txt"`)
	} else if file == "" {
		return nil
	}
	name := strings.TrimPrefix(filepath.ToSlash(file), filepath.ToSlash(w.folder())+"/")
	name = path.Clean(strings.TrimSpace(name))
	meant := maps.Clone(sides)
	maps.DeleteFunc(meant, func(full string, _ files.File) bool {
		_, own, _ := strings.Cut(full, "/")
		if _, exact := sides[name]; exact {
			return full != name
		}
		return !slices.Contains([]string{slateFolder + "/" + full, own, reading.Crops + "/" + own}, name)
	})
	_, own, _ := strings.Cut(strings.TrimPrefix(name, slateFolder+"/"), "/")
	elsewhere := func(label string) bool { _, has := sides[label+"/"+own]; return has }
	if quote == "" && slices.ContainsFunc(labelsOf(sides), elsewhere) { // a side may lack it
		return nil
	} else if len(meant) == 0 {
		return fmt.Errorf("file: the evidence has no %.100q; give a side and one of its files, "+
			"as in %.600s, or leave file and quote out", file, plain.List(sides.Names(), 3))
	}
	for _, f := range meant {
		if quote == "" || !slate.IsPNG(f.Data) && reading.Quotes(f.Data, quote) {
			return nil
		} else if slate.IsPNG(f.Data) {
			return errors.New("quote: a picture cannot be quoted; leave the quote out")
		}
	}
	return fmt.Errorf("quote: %.80q is not in %.100s; copy a few words exactly, "+
		"and name the side that has them", quote, plain.Line(name))
}

// workload counts what the child was told to read for the record that is due.
func (w *worker) workload(packet string) state.Workload {
	evidence := []string{reading.File, reading.Crops}
	told := map[state.Part][]string{
		state.PartCalibration: evidence, state.PartBallot: evidence, state.PartRunOff: evidence,
		state.PartPick: evidence, state.PartRubric: {samplesFolder}, state.PartPacks: {slate.Control},
		state.PartBuild: {layout.GapFiles}, state.PartCapture: {layout.GapFiles},
	}
	load := state.Workload{Bytes: len(packet)}
	for _, name := range told[w.ticket.Due()] {
		tree, _ := files.ReadTree(w.folder(name)) // what the child has removed is not counted
		for _, file := range tree {
			if slate.IsPNG(file.Data) {
				load.Pictures++
			} else {
				load.Bytes += len(file.Data)
			}
		}
	}
	return load
}
