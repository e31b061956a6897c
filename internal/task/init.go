package task

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
)

// Setup is what [Init] found or made.
type Setup struct {
	Root    string           `json:"root"`
	Created bool             `json:"created"`
	Config  *contract.Config `json:"config"`
}

// Init sets ratchet up in the repository that dir is in. A config that is there already is kept.
// detect finds the checks and the build folders for a new one.
func Init(dir string, detect func(fs.FS) ([]string, contract.Globs)) (Setup, error) {
	repo, err := git.Require(dir, ", and the sweep needs one; run `git init` first")
	if err != nil {
		return Setup{}, err
	}
	p := &Project{Root: layout.Root(repo), Repo: repo}
	if !repo.Bare() {
		p.Root = cmp.Or(repo.Main(), p.Root)
	}
	setup := Setup{Root: p.Root}
	if files.Exists(p.path(layout.Config)) {
		if setup.Config, err = p.Config(); err != nil {
			return setup, err
		}
		return setup, errors.Join(p.prepare(), p.starterRules())
	}
	entries, _ := os.ReadDir(p.path(layout.State)) // a missing folder has none
	if !layout.InUse(p.Root) && slices.ContainsFunc(entries, foreign) {
		return setup, errors.New(layout.State +
			" holds another tool's files; move them away and run `ratchet init` again")
	}
	checks, builds := detect(os.DirFS(repo.Tree))
	var scratch contract.Globs
	repo = repo.With("GIT_LITERAL_PATHSPECS=0")
	for _, glob := range builds {
		// A folder that holds tracked files is source, whatever its name.
		tracked, err := repo.Names("ls-files", "-z", "--", ":(glob)"+glob)
		if err != nil {
			return setup, err
		}
		if len(tracked) == 0 && !slices.Contains(scratch, glob) {
			scratch = append(scratch, glob)
		}
	}
	setup.Config, setup.Created = contract.NewConfig(checks, scratch), true
	if err := errors.Join(p.prepare(), p.ignoreState(), p.starterRules()); err != nil {
		return setup, err
	}
	return setup, files.Write(p.path(layout.Config), jsonx.Encode(setup.Config), 0o644)
}

const starterRules = "# version 1\n" +
	"# `ratchet audit` checks that each rule whose layer is not prose " +
	"has an enforcer and a proof that exist.\n" +
	"rule\tlayer\tenforcer\tproof\n" +
	"An agent writes only inside its task's scope\thook\tratchet guard\tratchet doctor\n" +
	"An agent cannot change the policy or the hooks\thook\tratchet guard\t" +
	"ratchet explain 'rm " + layout.Config + "'\n" +
	"A task ends only when its checks pass on the files as they are\t" +
	"command\tratchet done\tratchet status\n" +
	"Make the smallest change that meets the goal\tprose\t\t\n"

// starterRules writes a table of rules, unless the project has one, or has a task
// open that the new file would count against.
func (p *Project) starterRules() error {
	if layout.Has(p.Root, layout.Rules) || layout.Has(p.Root, path.Base(layout.Rules)) ||
		p.Lookup(Caller{}).ID != "" || len(p.Serving()) > 0 {
		return nil
	}
	return files.Write(p.path(layout.Rules), []byte(starterRules), 0o644)
}

// foreign reports whether an entry of the state folder is not one that ratchet can make before
// it has a config.
func foreign(e fs.DirEntry) bool {
	ours := []string{ignoreFile, layout.Rules, layout.Tickets, layout.Drafts, layout.Past}
	return !strings.HasPrefix(e.Name(), files.TempPrefix) &&
		!slices.Contains(ours, layout.State+"/"+e.Name())
}
