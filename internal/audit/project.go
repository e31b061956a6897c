package audit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/layout"
)

// A Table is one file, audited.
type Table struct {
	File   string `json:"file"`
	Failed int    `json:"failed"`
	Rules  []Rule `json:"rules"`
}

// defaultTables is where tables are kept, relative to the root.
var defaultTables = []string{layout.Rules, "rules.tsv"}

const maxTable = 1 << 20

// Run audits a table or, if file is "", those of the repository that dir is in.
// Commands lists ratchet's own.
func Run(dir, file string, commands []string) (tables []Table, err error) {
	repo, inRepo := git.Locate(dir)
	if !inRepo {
		repo = git.Repo{Tree: dir}
	}
	p := Project{Files: os.DirFS(repo.Tree), Commands: commands,
		OnPath: func(program string) bool { _, err := exec.LookPath(program); return err == nil },
		Mentions: func(word string) bool {
			_, err := repo.With("GIT_LITERAL_PATHSPECS=0").
				Run("grep", "-qwF", "--untracked", "-e", word, "--", ":!*.tsv", ":!*.md")
			return err == nil
		},
	}
	if file != "" {
		t, err := p.table(file, file)
		return []Table{t}, err
	}
	for _, name := range defaultTables {
		t, err := p.table(name, filepath.Join(repo.Tree, name))
		switch {
		case err == nil:
			tables = append(tables, t)
		case errors.Is(err, os.ErrNotExist):
		case errors.Is(err, errNoHeader) && len(tables) > 0: // the root's may be another tool's
		default:
			return nil, err
		}
	}
	if tables == nil {
		return nil, errors.New("there is no rules.tsv in .ratchet/ or the root; " +
			"`ratchet init` writes one to start from")
	}
	return tables, nil
}

func (p Project) table(name, path string) (Table, error) {
	t := Table{File: name}
	data, err := files.ReadSmall(path, maxTable)
	if err == nil {
		t.Rules, err = Parse(data)
	}
	if err != nil {
		return t, fmt.Errorf("%s: %w", name, err)
	}
	t.Failed = p.Audit(t.Rules)
	return t, nil
}
