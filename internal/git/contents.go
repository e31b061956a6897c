package git

import (
	"fmt"
	"strconv"
	"strings"
)

// Contents returns what those of the files that a commit has hold. That of a link is its target.
func (r Repo) Contents(commit string, paths []string) (map[string]string, error) {
	found, err := r.Files(commit, paths)
	var names []string
	var ids strings.Builder
	for name, f := range found {
		if f.Mode != ModeSubmodule {
			names = append(names, name)
			ids.WriteString(f.ID + "\n")
		}
	}
	if err != nil || len(names) == 0 {
		return nil, err
	}
	return r.blobs(names, ids.String())
}

// blobs reads the objects with those ids, one a line, and returns them under the names.
func (r Repo) blobs(names []string, ids string) (map[string]string, error) {
	out, err := r.Feed(ids, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	contents := map[string]string{}
	for _, name := range names {
		header, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cannot read %q; run `git fsck`", name)
		}
		contents[name], out = rest[:size], rest[size+1:]
	}
	return contents, nil
}
