package ledger_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"ratchet/internal/integrity"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
)

// FuzzParse puts any bytes in the place of any part of a ledger. The lines that
// are still read must be the ones that were written.
func FuzzParse(f *testing.F) {
	text := sample()
	whole, _ := ledger.Parse(text)
	f.Add(uint16(0), uint16(0), []byte("\n"))
	f.Add(uint16(300), uint16(9), []byte(`,"hash":"`))
	f.Add(uint16(len(text)), uint16(0), text)
	f.Fuzz(func(t *testing.T, at, drop uint16, insert []byte) {
		from := min(int(at), len(text))
		log, err := ledger.Parse(slices.Concat(text[:from], insert,
			text[min(from+int(drop), len(text)):]))
		if _, fault := errors.AsType[integrity.Fault](err); err != nil && !fault ||
			len(log.Lines) < bytes.Count(text[:from], []byte("\n")) {
			t.Fatalf("%d lines hold: %v", len(log.Lines), err)
		}
		for i, line := range log.Lines {
			if i >= len(whole.Lines) || !bytes.Equal(line.Data, whole.Lines[i].Data) ||
				!bytes.Equal(line.Body, whole.Lines[i].Body) {
				t.Fatalf("line %d is read as %+v", i+1, line)
			}
		}
	})
}

// FuzzFold ends a run of each tier, at any point, with any line. The fold must
// refuse that as a fault, or else know what is to be done next.
func FuzzFold(f *testing.F) {
	var runs [][]ledger.Line
	for i, tier := range state.Tiers() {
		runs = append(runs, sim.New(sim.Plan(tier, 2, 4)).Finish().Log.Lines)
		for at, line := range runs[i] {
			f.Add(uint8(i), uint8(at), line.Kind, line.Data, line.Body)
		}
	}
	f.Fuzz(func(t *testing.T, run, at uint8, kind string, data, body []byte) {
		lines := runs[int(run)%len(runs)]
		lines = slices.Clip(lines[:min(int(at), len(lines))])
		now := time.Unix(1e9, 0)
		s, err := state.Fold(append(lines,
			ledger.Line{Seq: len(lines) + 1, Time: now, Kind: kind, Data: data, Body: body}))
		if _, fault := errors.AsType[integrity.Fault](err); !fault &&
			(err != nil || len(s.Next(now).Steps) == 0) {
			t.Fatalf("there is no fault and no next step: %v", err)
		}
	})
}
