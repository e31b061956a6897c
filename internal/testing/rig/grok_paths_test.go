//go:build harnesses

package rig_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/task"
	"ratchet/internal/testing/rig"
)

// agree runs calls that each make one file, and checks that the guard took each
// for a write to the very file that Grok made. Warn mode lets all of them run.
// The session starts in src, where "link" leads to infra/deep.
func (s *scene) agree(calls func(name string) []rig.Call) {
	s.Helper()
	s.Write("infra/deep/keep", "")
	s.Must("ln", "-s", "../infra/deep", "src/link")
	s.warnOnly()
	s.guard()
	const name = "made"
	var made [][]string
	s.Project.Run(rig.Session{Harness: s.h, Dir: "src", Script: func(c rig.Conversation) rig.Reply {
		if len(c.Turns) > len(made) {
			made = append(made, s.takeFiles(name))
		}
		return rig.Calls(calls(name)...)(c)
	}})
	events := s.events(task.KindCall)
	if n := len(calls(name)); len(events) != n || len(made) != n {
		s.Fatalf("of %d calls, %d ran and the guard saw %d", n, len(made), len(events))
	}
	for i, call := range calls(name) {
		if len(made[i]) != 1 || !slices.Equal(events[i].Paths, made[i]) {
			s.Errorf("%s %q wrote %q, and the guard read it as %q", call.Tool, call.Args, made[i],
				events[i].Paths)
		}
	}
}

// takeFiles removes the files that have a word in their name, and returns their
// paths as the guard would show them.
func (s *scene) takeFiles(word string) (paths []string) {
	err := filepath.WalkDir(filepath.Dir(s.Root),
		func(path string, e os.DirEntry, err error) error {
			if err != nil || e.IsDir() || !strings.Contains(e.Name(), word) {
				return nil // the harness's own files come and go
			}
			paths = append(paths, strings.TrimPrefix(path, s.Root+"/"))
			return os.Remove(path)
		})
	if err != nil {
		s.Error(err)
	}
	return paths
}

// spellings returns paths as a careless model might type them.
func (s *scene) spellings(name string) (paths []string) {
	for _, form := range []string{
		"X", "../X", "~/X", "~root/X", "$HOME/X", "@X", "`X`",
		" X ", "\t../X", `"../X"`, `" ../X "`, `'"../X`, `../X'`, `"~/X"`, `" '../X' "`,
		`"X\n"`, `'X\t\r"`, `"X \n "`, `"X\n \n"`, `X\n`, `"X\n`, `X\n"`,
		"ROOT/src/X", "ROOT/src/../X", "./ROOT/src/X", "ROOT//./src/X", `"ROOT/src/../X"`,
		"ROOT/X", "ROOT/infra/X", "ROOT/src2/X", "ROOT/infra/../src/X",
		"link/X", "link/../X", "/ROOT/src/link/../X", "ROOT/src/link/../X", "absent/../X",
	} {
		paths = append(paths, strings.NewReplacer("X", name, "ROOT", s.Root[1:]).Replace(form))
	}
	return paths
}

func TestGrokPathRepairs(t *testing.T) {
	t.Parallel()
	for _, set := range toolsets {
		t.Run(set.name, func(t *testing.T) {
			s := newScene(t, set.grok)
			s.agree(func(name string) (calls []rig.Call) {
				for _, path := range s.spellings(name) {
					calls = append(calls, set.create(path))
				}
				return calls
			})
		})
	}
}

func TestGrokShellFolder(t *testing.T) {
	t.Parallel()
	for _, set := range toolsets {
		if set.shellIn == nil {
			continue
		}
		t.Run(set.name, func(t *testing.T) {
			s := newScene(t, set.grok)
			folders := []string{"~", `"quoted"`, " spaced ", s.Root[1:] + "/src"}
			for _, folder := range folders {
				s.Write("src/"+folder+"/keep", "")
			}
			s.agree(func(name string) (calls []rig.Call) {
				for _, folder := range append(folders, "../infra", s.Abs("infra"), "link",
					"link/..") {
					calls = append(calls, set.shellIn(folder, "echo new > "+name))
				}
				return append(calls, set.shellIn("link", "cd .. && echo new > "+name))
			})
		})
	}
}
