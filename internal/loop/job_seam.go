package loop

import (
	"cmp"

	"ratchet/internal/loop/state"
	"ratchet/kit"
)

// This file has the job of a critic who finds where two pieces of the work do not fit together.

func (w *worker) seamPacket(p *kit.Packet) error {
	w.brief(p, "", w.State.CriteriaOf(""))
	return w.tellRecipe(p, w.subject())
}

func (w *worker) seam(body *state.SeamBody) error {
	w.record.Seam = &state.Seam{Assignment: body.Seam, Piece: body.Piece}
	return cmp.Or(inField("piece", w.State.CheckPiece(body.Piece)),
		w.known("seam.criteria", body.Seam.Criteria))
}
