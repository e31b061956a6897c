// Package checkpoint keeps a project's record of who changed what, and copies of what they
// replaced. It all lies in the git folder, where `git clean` does not reach and nothing is pushed.
//
// Start with [Open]. The record is in journal.go, the rule for whose change is whose in share.go,
// and putting files back in restore.go.
package checkpoint

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
)

// The limits on one checkpoint. The smallest files are kept first.
const (
	MaxBytes = 256 << 20
	MaxFiles = 20_000
)

// A Store holds the checkpoints of all of a repository's work trees.
type Store struct {
	dir   string
	root  string // of the project
	added int64  // the size of what this process has copied in
}

// Open returns the store of the project at root. It does not touch the disk.
func Open(repo git.Repo, root string) *Store {
	return &Store{dir: filepath.Join(repo.Common, layout.Checkpoints), root: root}
}

func (s *Store) path(parts ...string) string {
	return filepath.Join(s.dir, filepath.Join(parts...))
}

// full returns the absolute path of a place.
func (s *Store) full(at Place) string { return filepath.Join(s.tree(at), string(at.Path)) }

func (s *Store) tree(at Place) string { return cmp.Or(at.Tree, s.root) }

// object returns where the content with that fingerprint is kept.
func (s *Store) object(p snapshot.Print) string {
	if p.WasRead() {
		return s.path(layout.Objects, filepath.Base(p.ID))
	}
	return s.path(layout.Moved, filepath.Base(p.ID))
}

// Has reports whether the store has the content with that fingerprint.
func (s *Store) Has(p snapshot.Print) bool {
	if !p.Exists() {
		return false
	}
	info, err := os.Lstat(s.object(p))
	return err == nil && (info.Size() > 0 || !p.WasRead()) // a power cut can leave an empty file
}

// Keep copies files into the store, as far as the limits allow. It reads only those whose content
// is new to it. A file that cannot be read is left out.
func (s *Store) Keep(prints map[Place]snapshot.Print) error {
	bySize := func(a, b Place) int {
		return cmp.Or(cmp.Compare(prints[a].Size, prints[b].Size), cmp.Compare(a.Path, b.Path))
	}
	var size int64
	for i, at := range slices.SortedFunc(maps.Keys(prints), bySize) {
		p := prints[at]
		if !p.WasRead() {
			continue
		}
		if size += p.Size; size > MaxBytes || i >= MaxFiles {
			break
		}
		if err := s.keep(at, p); err != nil {
			return err
		}
	}
	return nil
}

// KeepSnapshot is [Store.Keep] for all that a snapshot has a fingerprint of.
func (s *Store) KeepSnapshot(snap *snapshot.Snapshot) error {
	prints := map[Place]snapshot.Print{}
	for path, p := range snap.Prints() {
		prints[At(snap.Tree, path)] = p
	}
	return s.Keep(prints)
}

// keep stores a copy with gzip, which also keeps it out of the results of `grep -r`.
func (s *Store) keep(at Place, p snapshot.Print) error {
	if s.Has(p) {
		return nil
	}
	data, err := read(s.full(at), p)
	if err != nil {
		return nil
	}
	p.ID, s.added = identify(data, p), s.added+p.Size // it may have changed in the meantime
	return files.WritePrivate(s.object(p), func(f *os.File) error {
		level := 2 // level 1 stores a short text as it is
		if len(data) > 1<<20 {
			level = gzip.BestSpeed
		}
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, level) // the level is valid
		_, err := w.Write(data)
		if err = errors.Join(err, w.Close()); err == nil {
			_, err = packed.WriteTo(f)
		}
		return err
	})
}

// read returns a file's content, or a link's target.
func read(path string, p snapshot.Print) ([]byte, error) {
	if p.IsLink() {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	return files.ReadSmall(path, snapshot.MaxRead)
}

// identify returns the ID of data, as a file of the same kind as p.
func identify(data []byte, p snapshot.Print) string {
	if p.IsLink() {
		return snapshot.IdentifyLink(string(data))
	}
	id, _ := snapshot.Identify(bytes.NewReader(data), 0) // reading memory cannot fail
	return p.ID[:1] + strings.TrimPrefix(id, "f")
}

var errDamaged = errors.New("its copy is damaged")

// load returns the content with that fingerprint.
func (s *Store) load(p snapshot.Print) ([]byte, error) {
	f, err := os.Open(s.object(p))
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	r, err := gzip.NewReader(f)
	if err != nil {
		return nil, errDamaged
	}
	data, err := io.ReadAll(io.LimitReader(r, snapshot.MaxRead))
	if err != nil || identify(data, p) != p.ID {
		return nil, errDamaged
	}
	return data, nil
}
