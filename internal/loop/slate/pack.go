package slate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/state"
)

// A preparer edits this many copies of the control: the first three get a
// defect each, and the rest a harmless change.
const defects, edited = 3, 8

// Control is the folder of a pack that its items are rated against.
const Control = "control"

// A PackKey says what each item of a pack is. No agent reads it.
type PackKey struct {
	Version jsonx.V1          `json:"version"`
	Items   []adjudicate.Item `json:"items"`
	Salt    uint64            `json:"salt"` // so that it cannot be guessed by its hash
}

// Blanks returns the copies of the control that a preparer makes one pack from.
func Blanks(control files.Tree) files.Tree {
	copies := map[string]files.Tree{}
	for i := range edited {
		copies[strconv.Itoa(i+1)] = control
	}
	return Nest(copies)
}

// NewPack checks a preparer's edits, adds an identical copy and a repeated one, and shuffles. On
// names the criteria of the defects, which must differ as far as the list of criteria allows.
func NewPack(control, edits files.Tree, on, criteria []string,
	random *rand.Rand) (pack files.Tree, key PackKey, err error) {
	type item struct {
		adjudicate.Item
		tree files.Tree
	}
	if err := checkDefects(on, criteria); err != nil {
		return nil, key, err
	}
	items := []item{{adjudicate.Item{Kind: adjudicate.Twin}, control}}
	seen := map[string]string{control.Hash(): "the control"}
	for i := range edited {
		name := strconv.Itoa(i + 1)
		it := item{adjudicate.Item{Kind: adjudicate.Harmless}, Folder(edits, name)}
		if i < defects {
			it.Kind, it.Criterion = adjudicate.Defect, on[i]
		}
		if len(it.tree) == 0 {
			return nil, key, fmt.Errorf("copy %s is missing or empty; "+
				"copy the control there, and edit it", name)
		}
		if twin, repeated := seen[it.tree.Hash()]; repeated {
			return nil, key, fmt.Errorf("copy %s is the same as %s; "+
				"give each copy an edit of its own", name, twin)
		}
		seen[it.tree.Hash()], items = "copy "+name, append(items, it)
	}
	again := items[1+random.IntN(edited)].tree
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	hash := again.Hash()
	first := 1 + slices.IndexFunc(items, func(it item) bool { return it.tree.Hash() == hash })
	repeat := item{adjudicate.Item{Kind: adjudicate.Repeat, Of: first}, again}
	items = slices.Insert(items, first+random.IntN(len(items)-first+1), repeat)

	key, folders := PackKey{Salt: random.Uint64()}, map[string]files.Tree{Control: control}
	for i, it := range items {
		key.Items, folders[strconv.Itoa(i+1)] = append(key.Items, it.Item), it.tree
	}
	pack = Nest(folders)
	for name, file := range pack {
		pack[name] = files.File{Data: file.Data} // an editor may have changed a mode
	}
	return pack, key, nil
}

func checkDefects(on, criteria []string) error {
	if len(on) != defects {
		return fmt.Errorf("name the criterion of each of the %d defects", defects)
	}
	if err := state.CheckKnown(criteria, on...); err != nil {
		return err
	}
	want := min(defects, len(criteria))
	if len(slices.Compact(slices.Sorted(slices.Values(on)))) < want {
		return fmt.Errorf("the defects must be on %d different criteria", want)
	}
	return nil
}
