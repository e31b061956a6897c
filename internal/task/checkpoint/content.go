package checkpoint

import (
	"os"

	"ratchet/internal/task/snapshot"
)

// Content returns the content with that fingerprint: a file's, or a link's target. It knows what
// the store has, and what [Journal.Resolve] has fetched.
func (j *Journal) Content(p snapshot.Print) ([]byte, error) {
	if path := j.found[p.ID]; path != "" {
		return read(path, p)
	}
	return j.load(p)
}

// ContentAt returns what is at a place now, as [Journal.Content] does.
func (s *Store) ContentAt(at Place) ([]byte, error) {
	if target, err := os.Readlink(s.full(at)); err == nil {
		return []byte(target), nil
	}
	return read(s.full(at), snapshot.Print{})
}
