package loop

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
)

// This file takes the records that come with files: a builder's and a preparer's.

// own returns the real path of a file that a child names, in its own folder.
func (s *submission) own(field, name string) (string, error) {
	folder := s.folder(s.ticket.ID)
	if !filepath.IsAbs(name) {
		name = filepath.Join(folder, name)
	}
	path, err := filepath.EvalSymlinks(name)
	switch {
	case err != nil || path == folder:
		return "", fmt.Errorf("%s: there is no %.200s in your folder, %s", field, name, folder)
	case !files.Within(folder, path):
		return "", fmt.Errorf("%s: %.200s leads outside your folder; give a file in %s", field, name, folder)
	}
	return path, nil
}

func (s *submission) build(body *state.BuildBody) error {
	tree, ok := git.At(s.folder(s.ticket.ID, "tree"))
	commit, err := tree.Commit(body.Commit)
	if !ok || err != nil || !tree.Descends("HEAD", commit) {
		return fmt.Errorf("commit: %.60q is not a commit of your worktree; commit there, and give HEAD", body.Commit)
	}
	base := cmp.Or(s.ticket.Base, s.round.Base)
	if !s.Repo.Descends(commit, base) {
		return fmt.Errorf("commit: it does not descend from %.10s, where your worktree began; rebase your work onto that commit", base)
	}
	if s.record.Needs = strings.TrimSpace(body.Needs); s.record.Needs != "" && s.round.Purpose != state.Attempt {
		return errors.New("needs: nobody is there to ask; leave it out, and do what can be done without")
	}
	if err := s.settles(commit); err != nil {
		return err
	}
	c := &state.Candidate{Commit: commit, Direction: strings.TrimSpace(body.Direction)}
	if c.NoOp, err = noOp(s.Repo, base, commit); err != nil {
		return err
	}
	if c.NoOp && s.record.Needs == "" {
		if status, _ := tree.Status(); slices.ContainsFunc(status.Changes, func(c git.Change) bool { return !c.Untracked || base == s.Start }) {
			return errors.New("commit: it changes nothing, and your worktree has uncommitted changes; commit them")
		}
	}
	if _, err := s.recipe(commit); err != nil && !c.NoOp {
		return fmt.Errorf("commit: %w", err)
	}
	path, err := s.own("capture", body.Capture)
	if err != nil {
		return err
	}
	capture, err := files.ReadTree(path)
	if err != nil {
		return fmt.Errorf("capture: %w", err)
	}
	s.record.Candidate = c
	files.BeforeWrite()
	_, err = s.Repo.Run("update-ref", s.candidateRef(commit), commit)
	return cmp.Or(err, capture.Write(s.roundPath(s.round.Number, "builds", s.ticket.ID)))
}

func (s *submission) criteria(body *state.CriteriaBody) error {
	for _, fault := range s.CheckCriteria(body.Criteria) {
		return errors.New(fault[0] + ": " + fault[1])
	}
	text := criteriaText(body.Criteria)
	s.record.Criteria = &state.Frozen{List: body.Criteria, Hash: files.Hash(text)}
	return files.Write(s.path(criteriaFile), text, 0o444)
}

func (s *submission) captureScript(body *state.CaptureBody) error {
	path, err := s.own("script", body.Script)
	if err != nil {
		return err
	}
	script, err := files.ReadSmall(path, maxRecord)
	if err == nil && strings.TrimSpace(string(script)) == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		return fmt.Errorf("script: %w", err)
	}
	s.record.Script = files.Hash(script)
	return files.Write(s.roundPath(s.round.Number, captureScript), script, 0o644)
}

func (s *submission) rubric(body *state.RubricBody) error {
	s.record.Added = body.States
	return cover("rubric", s.CriteriaOf(""), body.Rubric, func(g state.Guide) state.Name { return g.Criterion })
}

func (s *submission) packs(body *state.PacksBody) error {
	control, err := s.control(s.round)
	if err != nil {
		return err
	}
	if s.Packs == nil {
		s.record.Control = s.Control(s.round)
	}
	var save []func() error
	var edited [2]string
	for i, field := range []string{"pack", "alternate"} {
		edits, err := files.ReadTree(s.folder(s.ticket.ID, field))
		if err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
		on := state.Strings([][]state.Name{body.Pack, body.Alternate}[i])
		items, key, err := slate.NewPack(control, s.scrubber(s.round).Tree(edits), on, state.IDs(s.CriteriaOf("")), newRandom())
		if err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
		pack := state.Pack{ID: fmt.Sprintf("%d.%d-%s", s.round.Number, s.ticket.Again, field), Hash: items.Hash(), Key: files.Hash(jsonx.Encode(key))}
		s.record.Packs, edited[i] = append(s.record.Packs, pack), edits.Hash()
		save = append(save, func() error {
			return cmp.Or(items.Keep(s.path("packs", pack.ID)), jsonx.Save(s.packKeyPath(pack.ID), key))
		})
	}
	if edited[0] == edited[1] {
		return errors.New("alternate: it has the same edits as pack; make others")
	}
	return cmp.Or(save[0](), save[1]())
}
