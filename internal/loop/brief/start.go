package brief

import (
	"errors"
	"io/fs"
	"path/filepath"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/seal"
)

// This file reads whether the start commit is to defend its place.

// FindRecipe returns the run.json for a repository's HEAD: the committed one, or else the one in
// the brief's folder. If there is neither, the error is [fs.ErrNotExist].
func FindRecipe(repo git.Repo, folder string) (recipe seal.Recipe, committed bool, err error) {
	return findRecipe(repo, folder, seal.Options{})
}

func findRecipe(repo git.Repo, folder string,
	o seal.Options) (recipe seal.Recipe, committed bool, err error) {
	text, err := repo.Run("cat-file", "blob", "HEAD:"+seal.RunFile)
	data := []byte(text)
	if committed = err == nil; !committed {
		if data, err = files.ReadSmall(filepath.Join(folder, seal.RunFile), maxBrief); err != nil {
			return recipe, false, err
		}
	}
	recipe, err = o.ParseRecipe(data)
	return recipe, committed, err
}

func (r *reader) start() {
	measured := r.Plan.Rules().Measured // the start commit then always defends
	if r.form.Start == "" && !measured {
		return
	}
	recipe, committed, err := findRecipe(r.repo, r.dir, seal.Options{BuildOnly: measured})
	switch {
	case r.form.Start != "defends" && r.form.Start != "":
		r.fail("start", `can only be "defends"; leave it out to have round 0 build a first version`)
	case r.Plan.Rules().Pieces:
		r.fail("start", "needs duels, which the %s tier does not have; "+
			"choose another tier, or leave it out", r.Plan.Tier)
	case errors.Is(err, fs.ErrNotExist) && measured:
	case errors.Is(err, fs.ErrNotExist):
		r.fail("start", "needs a %s that says how to run the project, such as "+
			`{"version": 1, "build": "make", "run": "./app"}; `+
			"commit one in the root, or put it beside the brief", seal.RunFile)
	case err != nil:
		r.fail("start", "%v", err)
	case !committed:
		r.Plan.Recipe = string(jsonx.EncodeLine(recipe))
	}
	r.Plan.Defends = true
}
