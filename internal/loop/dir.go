package loop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/integrity"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/hookstate"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// A dir is the work tree that has a run. Its methods find the run's files, and check them
// against the hashes in the ledger.
type dir string

// path takes a name from package layout.
func (d dir) path(name string, below ...string) string {
	return filepath.Join(string(d), name, filepath.Join(below...))
}

// ticket returns a path in the one folder where a ticket's holder may write.
func (d dir) ticket(id string, below ...string) string {
	return d.path(layout.Tickets+"/"+id, below...)
}

// gone reports whether there is no run. One that has lost only its ledger is there, and faulted.
func (d dir) gone() bool {
	return !files.Exists(d.path(layout.Ledger)) &&
		!files.Exists(d.path(layout.Sealed, layout.SealedIndex))
}

func (d dir) hook() hookstate.Dir { return hookstate.Dir(d) }

// tree returns a folder's files. With no hash there are none, as for a run that has no bar.
func (d dir) tree(name, hash string) (files.Tree, error) {
	if hash == "" && name == layout.Bar {
		return files.Tree{}, nil
	}
	tree, err := files.ReadTree(d.path(name))
	if err == nil {
		// An earlier release may have frozen a file manager's litter with the rest.
		for _, tree := range []files.Tree{tree.Tidy(), tree} {
			if tree.Hash() == hash {
				return tree, nil
			}
		}
	}
	return nil, d.altered(name)
}

func (d dir) file(name, hash string) ([]byte, error) {
	data, err := os.ReadFile(d.path(name))
	if err != nil || files.Hash(data) != hash {
		return nil, d.altered(name)
	}
	return data, nil
}

func decodeFile[T any](d dir, name, hash string) (v T, err error) {
	data, err := d.file(name, hash)
	if err == nil {
		err = jsonx.Decode(data, &v)
	}
	return v, err
}

func (d dir) altered(name string) error {
	if !files.Exists(d.path(name)) {
		return integrity.Errorf("%s is missing", name)
	}
	return integrity.Errorf("%s has changed since the ledger recorded it", name)
}

// evidence returns what a round captured of a commit, or of the bar.
func (d dir) evidence(round *state.Round, of string) (files.Tree, error) {
	for _, e := range round.Slate.Evidence {
		if e.Of == of {
			return d.tree(layout.Evidence(round.Number, of), e.Hash)
		}
	}
	return nil, fmt.Errorf("round %d has no evidence of %.12s", round.Number, of)
}

func (d dir) key(round *state.Round) (slate.Key, error) {
	return decodeFile[slate.Key](d, layout.RoundKey(round.Number), round.Slate.Key)
}

func (d dir) pack(pack state.Pack) (files.Tree, error) {
	return d.tree(layout.Packs+"/"+pack.ID, pack.Hash)
}

func (d dir) packKey(pack state.Pack) (slate.PackKey, error) {
	return decodeFile[slate.PackKey](d, layout.PackKey(pack.ID), pack.Key)
}

// barOf returns the folder and hash of a piece's bar: its own, or else the run's.
func barOf(s *state.State, piece state.Name) (name, hash string) {
	if hash := s.Piece(piece).BarHash; hash != "" {
		return layout.PieceBars + "/" + string(piece), hash
	}
	return layout.Bar, s.Bar.Hash
}

// ignoreAll makes a folder that git ignores.
func (d dir) ignoreAll(name string) error {
	if files.Exists(d.path(name, ".gitignore")) {
		return nil
	}
	return files.Write(d.path(name, ".gitignore"), []byte("*\n"), 0o644)
}

func (d dir) makeTicket(id string) error {
	// The folders lie in the user's work tree, whose repository a child's git must not find.
	err := errors.Join(d.ignoreAll(layout.Tickets), git.Barrier(d.path(layout.Tickets)))
	if err != nil {
		return err
	}
	return os.MkdirAll(d.ticket(id), 0o755)
}

func (d dir) dropTicket(repo git.Repo, id string) error {
	d.endProcesses(id)
	return errors.Join(repo.ForgetWorktrees(id), files.RemoveAll(d.ticket(id)), d.hook().Forget(id),
		os.RemoveAll(d.lock(id, watching)), os.RemoveAll(d.lock(id, recording)))
}

// endProcesses kills what a spawned child has left running.
func (d dir) endProcesses(id string) { proc.KillWith(d.mark(id)) }

// mark is in the environment of all that a spawned child starts. A copy of the run has the same
// tickets, so it names the folder.
func (d dir) mark(id string) string { return "RATCHET_FOLDER=" + d.ticket(id) }
