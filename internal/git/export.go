package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// This file copies a commit out of a repository, as plain files or as a repository of its own.

// Export writes a commit's files into dir, an empty folder, and confirms that dir then holds
// exactly those. Unlike an archive, it leaves none out. A submodule is included if the repository
// has its commit; nothing is fetched.
func (r Repo) Export(commit, dir string) error {
	return r.eachRepo(commit, dir, Repo.exportFiles)
}

// eachRepo calls do for a commit, and then for those of its submodules that are at hand.
func (r Repo) eachRepo(commit, dir string, do func(r Repo, commit, dir string) error) error {
	if err := do(r, commit, dir); err != nil {
		return err
	}
	modules, err := r.Submodules(commit)
	for _, m := range modules {
		if err == nil && m.Repo != nil {
			err = m.Repo.eachRepo(m.Commit, filepath.Join(dir, m.Path), do)
		}
	}
	return err
}

func (r Repo) exportFiles(commit, dir string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".index-")
	if err != nil {
		return err
	}
	defer func() { _ = files.RemoveAll(scratch) }()
	index := filepath.Join(scratch, "index")
	r = r.With("GIT_INDEX_FILE="+index, "GIT_DIR="+r.Dir, "GIT_WORK_TREE="+dir)
	r.Tree = dir
	off := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false",
		"-c", "core.fsmonitor=false", "-c", "submodule.recurse=false"}
	if _, err := r.Run(append(off, "read-tree", "--reset", "-u", commit)...); err != nil {
		return err
	}
	odd, err := r.Names(append(off, "ls-files", "-z", "--modified", "--deleted", "--others")...)
	for _, name := range odd {
		if err == nil && !r.AsCheckedOut(commit, name) {
			err = fmt.Errorf("the export does not hold commit %.10s: %s differs", commit, name)
		}
	}
	return err
}

// AsCheckedOut reports whether a file in the work tree is just what git writes for it. Git may
// still list it as changed, as it does one with eol=crlf that was committed with CRLF.
func (r Repo) AsCheckedOut(commit, name string) bool {
	want, err := r.Run("cat-file", "--filters", commit+":"+name)
	got, readErr := os.ReadFile(filepath.Join(r.Tree, name))
	return err == nil && readErr == nil && string(got) == want
}

// A Submodule is one that a commit names.
type Submodule struct {
	Path, Commit string
	Repo         *Repo // one that has that commit, or nil if there is none on this machine
}

// Submodules lists a commit's submodules.
func (r Repo) Submodules(commit string) (all []Submodule, err error) {
	paths, _ := r.Names("config", "-z", "--blob", commit+":.gitmodules",
		"--get-regexp", `^submodule\..*\.path$`) // it fails if there are none
	for _, setting := range paths {
		key, path, _ := strings.Cut(setting, "\n")
		entry, err := r.Line("ls-tree", commit, "--", path)
		if !filepath.IsLocal(path) || !strings.HasPrefix(entry, ModeSubmodule) {
			continue
		} else if err != nil {
			return nil, err
		}
		m := Submodule{Path: path, Commit: strings.Fields(entry)[2]}
		// It is checked out, or else git has kept it, as after a switch to a branch without it.
		places := []Repo{}
		if here, ok := At(filepath.Join(r.Tree, path)); ok {
			places = append(places, here)
		}
		if name := key[len("submodule.") : len(key)-len(".path")]; filepath.IsLocal(name) {
			for _, dir := range []string{r.Dir, r.Common} {
				dir = filepath.Join(dir, "modules", name)
				kept := Repo{Tree: dir, Dir: dir, Common: dir}
				places = append(places, kept.With("GIT_DIR="+dir, "GIT_WORK_TREE="+dir))
			}
		}
		has := func(place Repo) bool { return errOf(place.Commit(m.Commit)) == nil }
		if i := slices.IndexFunc(places, has); i >= 0 {
			m.Repo = &places[i]
		}
		all = append(all, m)
	}
	return all, nil
}

func errOf(_ string, err error) error { return err }

// Lend checks a commit out in dir, a new folder, as a repository of its own. That reads r's
// objects, and shares nothing else with it: no ref, stash, hook, remote or config file.
func (r Repo) Lend(commit, dir string) error {
	return r.eachRepo(commit, dir, func(r Repo, commit, dir string) error {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := r.exportFiles(commit, dir); err != nil {
			return err
		}
		own, err := r.initBorrower(dir, len(commit) > 40)
		if err == nil {
			_, err = own.Run("update-ref", "--no-deref", "HEAD", commit)
		}
		if err == nil {
			_, err = own.Run("reset", "-q")
		}
		if err != nil {
			return err
		}
		return own.keepLineEnds()
	})
}

// lentSettings matches the settings that say who commits, and how line ends and merges are treated.
const lentSettings = `^(user|merge)\.|` +
	`^core\.(autocrlf|eol|symlinks|filemode|excludesfile|attributesfile)$`

func (r Repo) initBorrower(dir string, sha256 bool) (Repo, error) {
	own := Repo{Tree: dir, Dir: filepath.Join(dir, ".git")}
	own.Common = own.Dir
	own = own.With("GIT_DIR="+own.Dir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+own.Dir+"/index")
	format := map[bool]string{false: "sha1", true: "sha256"}[sha256]
	_, err := own.Run("init", "-q", "--template=", "--object-format="+format)
	// The path is relative, so that a copy of the whole project reads its own objects.
	objects, relErr := filepath.Rel(own.Dir+"/objects", r.Common+"/objects")
	if err = errors.Join(err, relErr); err != nil {
		return own, err
	}
	err = own.write("objects/info/alternates", filepath.ToSlash(objects)+"\n")
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data, missing := os.ReadFile(filepath.Join(r.Common, name)); missing == nil {
			err = errors.Join(err, own.write(name, string(data)))
		}
	}
	settings, _ := r.Names("config", "-z", "--local", "--includes", "--get-regexp", lentSettings)
	filters, _ := r.Names("config", "-z", "--get-regexp", `^filter\.`)
	for _, setting := range filters {
		// A filter may keep its keys or its store in r's git folder, as LFS and git-crypt do.
		if key, command, _ := strings.Cut(setting, "\n"); command != "" &&
			!strings.HasSuffix(key, ".required") {
			dir := plain.Word(r.Dir)
			if !strings.HasSuffix(key, ".process") { // in the others, git expands %f
				dir = strings.ReplaceAll(dir, "%", "%%")
			}
			setting = key + "\nexport GIT_DIR=" + dir + "; " + command
		}
		settings = append(settings, setting)
	}
	for _, setting := range settings {
		key, value, given := strings.Cut(setting, "\n")
		if !given {
			value = "true"
		}
		err = errors.Join(err, errOf(own.Run("config", "--local", "--", key, value)))
	}
	return own, err
}

func (r Repo) write(name, text string) error {
	return files.Write(filepath.Join(r.Dir, name), []byte(text), 0o644)
}

// keepLineEnds stops git from converting the files that it lists as changed in a fresh checkout.
// Otherwise every commit there would rewrite them.
func (r Repo) keepLineEnds() error {
	changed, err := r.Names("ls-files", "-z", "--modified")
	if err != nil || len(changed) == 0 {
		return err
	}
	attributes, _ := os.ReadFile(filepath.Join(r.Dir, "info", "attributes")) // there may be none
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, name := range changed {
		attributes = fmt.Appendf(attributes, "\n%s -text", strconv.Quote("/"+literal.Replace(name)))
	}
	if err := r.write("info/attributes", string(attributes)+"\n"); err != nil {
		return err
	}
	return errOf(r.Run("reset", "-q"))
}

// Take copies a commit, and all that it needs, from another repository. It moves no ref.
func (r Repo) Take(from Repo, commit string) error {
	if errOf(r.Commit(commit)) == nil {
		return nil
	}
	return errOf(r.Run("-c", "protocol.file.allow=always", "-c", "protocol.version=2",
		"fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
		"--no-recurse-submodules", "--", from.Dir, commit))
}
