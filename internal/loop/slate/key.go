package slate

import (
	"math/rand/v2"
	"slices"
	"strings"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
)

// A Key says which label is which side in one round. No agent reads it.
type Key struct {
	Version jsonx.V1         `json:"version"`
	Panels  [2]state.Orders  `json:"panels"`            // the first, and an escalation
	Critic  adjudicate.Label `json:"critic"`            // the work's label, beside the bar
	RunOff  []int            `json:"run_off,omitempty"` // the order that its first judge sees
	// Salt keeps the key from being guessed by its hash, and seeds the order in
	// which each judge is given the criteria.
	Salt uint64 `json:"salt"`
}

// NewKey draws a round's labels: two judges of each panel in each order.
func NewKey(random *rand.Rand, candidates int) Key {
	labels := []adjudicate.Label{adjudicate.A, adjudicate.B}
	draw := func() adjudicate.Label { return labels[random.IntN(2)] }
	k := Key{Critic: draw(), Salt: random.Uint64(), RunOff: random.Perm(candidates)}
	for i := range k.Panels {
		// Adjacent seats have different models, so each order is seen by more than one model.
		first := draw()
		k.Panels[i] = state.Orders{first, first, first.Other(), first.Other()}
	}
	return k
}

// Shuffle returns the criteria in the order that one seat is given them.
func (k Key) Shuffle(criteria []state.Criterion, slot state.Slot) []state.Criterion {
	order := slices.Clone(criteria)
	random := rand.New(rand.NewPCG(k.Salt, uint64(slot.Panel*adjudicate.Seats+slot.Index)))
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// ItemOrder returns, for each place in which a seat's judge is shown a calibration item, that item's
// place in the pack. Both count from 0.
func (k Key) ItemOrder(slot state.Slot) []int {
	seat := (slot.Again+1)<<8 | (slot.Panel*adjudicate.Seats + slot.Index)
	return rand.New(rand.NewPCG(k.Salt, uint64(seat))).Perm(adjudicate.Counted + 1)
}

// Pair lays two sides out as A and B, with the challenger under the label given.
func Pair(challenger, champion files.Tree, label adjudicate.Label) files.Tree {
	return Nest(map[string]files.Tree{string(label): challenger, string(label.Other()): champion})
}

// Nest makes one tree that has each of the others as a folder.
func Nest(folders map[string]files.Tree) files.Tree {
	all := files.Tree{}
	for folder, tree := range folders {
		for name, file := range tree {
			all[folder+"/"+name] = file
		}
	}
	return all
}

// Folder is the reverse of [Nest], for one folder.
func Folder(all files.Tree, folder string) files.Tree {
	tree := files.Tree{}
	for name, file := range all {
		if rest, ok := strings.CutPrefix(name, folder+"/"); ok {
			tree[rest] = file
		}
	}
	return tree
}
