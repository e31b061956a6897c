package guard

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"ratchet/contract"
	"ratchet/guard/shell"
	"ratchet/internal/access"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
)

// clockSlack is how far a clock may go back unnoticed, as when it is corrected.
const clockSlack = 5 * time.Minute

// NewPolicy returns the policy for calls made at the time now, in the work tree at root. It
// looks at the disk and the environment to find what is protected. The contract may be nil; one
// that has expired allows no write. With no root or no config, the policy denies every call.
func NewPolicy(root string, cfg *contract.Config, c *contract.Contract, now time.Time) *Policy {
	dir, err := filepath.Abs(root)
	if root == "" || err != nil {
		return new(Policy)
	}
	p := &Policy{Site: newSite(dir), Host: shell.Local(), Config: cfg}
	switch {
	case c == nil:
	case c.Expired(now):
		p.Lapse = "task " + c.ID + " expired at " + c.Expires.Format(time.RFC3339) + ". Ask the " +
			"user to run " + renewal(c) + ", or to start a new one (ratchet task start)."
	case c.Created.Sub(now) > clockSlack:
		p.Lapse = fmt.Sprintf("the clock has gone back to before %s, when task %s began, so the "+
			"task may have expired. Ask the user to set the clock, or to run %s.",
			c.Created.Format(time.RFC3339), c.ID, renewal(c))
	default:
		p.Contract = c
	}
	return p
}

func renewal(c *contract.Contract) string {
	return "`ratchet task amend --ttl 8h --task " + c.ID + "`"
}

func newSite(tree string) Site {
	resolve := shell.Resolver(shell.Local())
	tree = resolve(tree)
	repo, _ := git.At(tree)
	repo.Tree = tree
	root := layout.Root(repo)
	s := Site{
		Trees: repo.Trees(root), Protected: make([]string, 0, 64),
		Drafts: filepath.Join(root, layout.Drafts), FoldsCase: foldsCase(root), root: root,
	}
	for _, dir := range s.Trees {
		top := newDirCache(dir, resolve)
		for name := range access.Names {
			s.Protected = append(s.Protected, top.real(name))
		}
		if (dir == root || dir == tree) && layout.Has(dir, layout.Ledger) {
			s.Protected = append(s.Protected, top.real(layout.Run))
		}
	}
	s.protectGit(repo, resolve)
	s.protectHarnesses(resolve)
	s.protectPrograms(resolve)
	s.freeTempFolders(root, resolve)
	return s
}

func (s *Site) protectGit(repo git.Repo, resolve func(string) string) {
	if repo.Dir == "" {
		return
	}
	s.gitDir = repo.Common
	trees := s.Trees
	s.hookFiles = sync.OnceValue(func() hookFiles { return findHookFiles(repo, trees, resolve) })
	// Of these names, people symlink only the hooks folder.
	s.Protected = append(s.Protected, resolve(filepath.Join(repo.Common, "hooks")))
	for _, dir := range slices.Compact([]string{repo.Common, repo.Dir}) {
		for _, name := range access.InGitDir {
			s.Protected = append(s.Protected, dir+filepath.FromSlash("/"+name))
		}
	}
	for _, dir := range slices.Compact([]string{repo.Common, repo.Dir}) {
		if layout.Has(dir, layout.RunCopies) { // they have a run's checks and keys
			s.Secret = append(s.Secret, filepath.Join(dir, layout.RunCopies))
		}
	}
	if repo.Dir != repo.Common {
		s.Protected = append(s.Protected, filepath.Join(repo.Tree, ".git"))
	}
}

// protectHarnesses protects the user's own hook settings, and leaves plans and memories writable.
func (s *Site) protectHarnesses(resolve func(string) string) {
	userHome := os.Getenv("HOME")
	user := newDirCache(cmp.Or(userHome, "/"), resolve)
	for i := range harness.All {
		h := &harness.All[i]
		home := h.Home(os.Getenv)
		if home == "" {
			continue
		}
		dir, prefix := user, h.HomeDir+"/"
		if home != userHome+"/"+h.HomeDir {
			dir, prefix = &dirCache{dir: home, resolve: resolve}, ""
		}
		for _, name := range h.UserSettings {
			s.Protected = append(s.Protected, dir.real(prefix+name))
		}
		if h.ID == harness.PluginHost && os.Getenv(harness.PluginVar) != "" {
			s.Protected = append(s.Protected, resolve(os.Getenv(harness.PluginVar)))
		}
		for _, glob := range h.Notes {
			notes := filepath.ToSlash(dir.real(path.Clean(prefix)))
			s.FreeGlobs = append(s.FreeGlobs, notes+"/"+glob)
		}
	}
}

func (s *Site) protectPrograms(resolve func(string) string) {
	if state, err := layout.UserState(); err == nil {
		s.Protected = append(s.Protected, filepath.Join(state, layout.Wrappers))
	}
	self, err := os.Executable()
	if err != nil {
		return
	}
	if runtime.GOOS != "linux" { // on Linux it is already resolved
		self = resolve(self)
	}
	for _, name := range []string{command.Program, command.HookProgram} {
		s.Protected = append(s.Protected, command.Beside(self, name))
	}
}

// freeTempFolders makes TMPDIR and the usual temp folders writable. It excepts the user's home,
// wherever that is, and the project's neighbours if it lies in a temp folder other than TMPDIR.
func (s *Site) freeTempFolders(root string, resolve func(string) string) {
	s.Free = []string{resolve(os.TempDir())}
	for _, dir := range []string{"/tmp", "/var/tmp"} {
		if dir = resolve(dir); dir == s.Free[0] {
			continue
		}
		s.Free = append(s.Free, dir)
		rel, _ := files.Under(dir, root)
		if rel != "" && rel != "." && !files.Within(s.Free[0], root) {
			top, _, _ := strings.Cut(rel, "/")
			s.Kept = append(s.Kept, filepath.Join(dir, top))
		}
	}
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		s.Kept = append(s.Kept, resolve(home))
	}
}

func foldsCase(root string) bool {
	other, err := os.Stat(filepath.Join(root, strings.ToUpper(layout.State)))
	if err != nil {
		return false
	}
	ours, err := os.Stat(filepath.Join(root, layout.State))
	return err == nil && os.SameFile(ours, other)
}
