package loop

import (
	"errors"
	"fmt"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
)

// This file has a preparer's job of making two calibration packs.

// control returns the evidence that calibration packs are made from. It is never that of a
// candidate that can still win, and stays the same for the whole run.
func (w *worker) control() (files.Tree, error) {
	if w.State.Packs == nil {
		return w.dir.evidence(w.round, w.State.Control(w.round))
	}
	pack, err := w.dir.pack(w.State.Packs.Packs[0])
	return slate.Folder(pack, slate.Control), err
}

func (w *worker) giveBlanks() error {
	control, err := w.control()
	err = w.give(slate.Control, control, err)
	err = w.give("pack", slate.Blanks(control), err)
	return w.give("alternate", slate.Blanks(control), err)
}

func (w *worker) savePacks(body *state.PacksBody) error {
	control, err := w.control()
	if err != nil {
		return err
	}
	if w.State.Packs == nil {
		w.record.Control = w.State.Control(w.round)
	}
	var saves []func() error
	var edited [2]string
	defects := [][]state.Name{body.Pack, body.Alternate}
	criteria := state.IDs(w.State.CriteriaOf(""))
	for i, field := range []string{"pack", "alternate"} {
		edits, err := files.ReadTree(w.folder(field))
		if edits = edits.Tidy(); err != nil {
			return inField(field, err)
		}
		on, scrubbed := state.Strings(defects[i]), w.scrubber(w.round).Tree(edits)
		items, key, err := slate.NewPack(control, scrubbed, on, criteria, newRandom())
		if err != nil {
			return inField(field, err)
		}
		id := fmt.Sprintf("%d.%d-%s", w.round.Number, w.ticket.Again, field)
		pack := state.Pack{ID: id, Hash: items.Hash(), Key: files.Hash(jsonx.Encode(key))}
		w.record.Packs, edited[i] = append(w.record.Packs, pack), edits.Hash()
		saves = append(saves,
			func() error { return items.Keep(w.dir.path(layout.Packs, id)) },
			func() error { return jsonx.Save(w.dir.path(layout.PackKey(id)), key) })
	}
	if edited[0] == edited[1] {
		return errors.New("alternate: it has the same edits as pack; make others")
	}
	return inOrder(saves...)
}
