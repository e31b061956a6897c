package fence

import (
	"path"
	"path/filepath"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/task/snapshot"
)

// ignores remembers what git ignores. The zero value is ready for use.
type ignores struct {
	gits    map[string]*[2]git.Ignorer // for each repository: by its patterns, and by its index too
	folders map[string]folder
	keeps   map[string]bool
	began   time.Time
	watched map[string]stamp // by folder, each .gitignore that the command was allowed to change
}

// A folder is what is known of one, by its absolute path.
type folder struct {
	repo string // the innermost work tree that holds its files
	top  string // the outermost ignored folder at or above it, or ""
	all  bool   // every name below it is ignored and untracked
}

// watch notes that a .gitignore is about to change.
func (g *ignores) watch(file string) {
	if g.watched == nil {
		g.watched = map[string]stamp{}
	}
	g.watched[path.Dir(file)] = stampOf(file)
	g.close()
}

// refresh drops the answers if a watched .gitignore at or above a folder has changed.
func (g *ignores) refresh(dir string) {
	for ; g.watched != nil && dir != path.Dir(dir); dir = path.Dir(dir) {
		if seen, watched := g.watched[dir]; watched && seen != stampOf(dir+"/.gitignore") {
			g.watch(dir + "/.gitignore")
		}
	}
}

func (g *ignores) close() {
	for _, pair := range g.gits {
		pair[0].Close()
		pair[1].Close()
	}
	g.gits, g.folders = nil, nil
}

// closeIfOld keeps answers from going stale, and git from staying beside an idle job. It reports
// whether it is still to do that.
func (g *ignores) closeIfOld() (later bool) {
	if time.Since(g.began) > 2*time.Second {
		g.close()
	}
	return g.gits != nil
}

// ask returns the pattern that ignores a path, and whether nothing at or below it is tracked.
func (g *ignores) ask(repo, full, suffix string) (pattern string, untracked bool) {
	pair := g.gits[repo]
	if pair == nil {
		pair = &[2]git.Ignorer{{Tree: repo}, {Tree: repo, WithIndex: true}}
		g.gits[repo] = pair
	}
	name, _ := files.Under(repo, full)
	pattern = pair[0].Pattern(name + suffix)
	return pattern, pattern != "" && pair[1].Pattern(name+suffix) != ""
}

func (g *ignores) describe(tree, dir string) folder {
	if g.gits == nil {
		g.gits, g.folders, g.began = map[string]*[2]git.Ignorer{}, map[string]folder{}, time.Now()
	}
	if dir == "." {
		return folder{repo: tree}
	}
	full := tree + "/" + dir
	f, known := g.folders[full]
	if known {
		return f
	}
	if f = g.describe(tree, path.Dir(dir)); f.all {
		return f
	}
	pattern, untracked := g.ask(f.repo, full, "/")
	if pattern != "" && f.top == "" {
		f.top = dir
	}
	// After a pattern such as "build/*", a later one can take a name back.
	f.all = untracked && !strings.HasSuffix(pattern, "*")
	if !f.all && files.Exists(filepath.Join(full, ".git")) {
		f.repo = full
	}
	g.folders[full] = f
	return f
}

// folder returns the outermost ignored folder at or above dir, or "".
func (g *ignores) folder(tree, dir string) string {
	g.refresh(path.Join(tree, dir))
	return g.describe(tree, dir).top
}

// file reports whether git ignores a file, and does not track it.
func (g *ignores) file(tree, name string) bool {
	g.refresh(path.Join(tree, name))
	f := g.describe(tree, path.Dir(name))
	if f.all {
		return true
	}
	_, untracked := g.ask(f.repo, tree+"/"+name, "")
	return untracked
}

// worthKeeping reports whether an ignored folder, as the command found it, gets checkpoints.
func (g *ignores) worthKeeping(tree, dir string) bool {
	keeps, known := g.keeps[tree+"/"+dir]
	if !known {
		if g.keeps == nil {
			g.keeps = map[string]bool{}
		}
		keeps = snapshot.KeepsIgnored(tree, dir)
		g.keeps[tree+"/"+dir] = keeps
	}
	return keeps
}
