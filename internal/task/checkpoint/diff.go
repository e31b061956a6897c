package checkpoint

import (
	"errors"
	"os"
	"path/filepath"

	"ratchet/internal/git"
	"ratchet/internal/task/snapshot"
)

// Diff returns the changes as a patch for `git apply`, and the places that it leaves out because
// their content is not kept. Several changes of one place must be in order.
func (j *Journal) Diff(changes []*File) (patch string, missing []Place, err error) {
	if err := j.Resolve(changes); err != nil {
		return "", nil, err
	}
	// A folder can hold one version of each path, so later ones go in further pairs of folders.
	var pairs []string
	versions := map[snapshot.Path]int{}
	for _, f := range changes {
		if err := j.Offer(f.After, j.full(f.Place)); err != nil {
			return "", nil, err
		}
		sides := map[string]snapshot.Print{"a": f.Before.Print, "b": f.After}
		if !j.canShow(sides["a"]) || !j.canShow(sides["b"]) {
			missing = append(missing, f.Place)
			continue
		}
		n := versions[f.Path]
		if versions[f.Path]++; n == len(pairs) {
			dir, err := j.tempDir()
			if err != nil {
				return "", nil, err
			}
			pairs = append(pairs, dir)
		}
		for side, p := range sides {
			err = errors.Join(err, os.MkdirAll(filepath.Join(pairs[n], side), 0o700))
			if p.Exists() {
				err = errors.Join(err, j.write(filepath.Join(pairs[n], side, string(f.Path)), p))
			}
		}
		if err != nil {
			return "", nil, err
		}
	}
	for _, dir := range pairs {
		// It exits 1 when there are differences.
		out, err := git.Repo{Tree: dir}.Run("-c", "core.quotePath=false", "diff", "--no-index",
			"--no-prefix", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv",
			"--binary", "a", "b")
		if err != nil && out == "" {
			return "", nil, err
		}
		patch += out
	}
	return patch, missing, nil
}

func (j *Journal) canShow(p snapshot.Print) bool {
	return p.ID == snapshot.Absent || p.WasRead() && j.CanGive(snapshot.Origin{Print: p})
}
