package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ratchet/internal/git"
	"ratchet/internal/task"
	"ratchet/internal/task/checkpoint"
	"ratchet/internal/task/snapshot"
	"ratchet/internal/testing/fixture"
)

var workSeeds = flag.Int("work.seeds", 3, "how many seeds TestNoWorkIsLost tries")

// TestNoWorkIsLost has two agents and a person act at random in one repository. The agents run every
// undo that a message advises. After each step:
//
//   - all content that was on disk before a call is on disk, in git or in a checkpoint;
//   - every stray of an agent's own call blocks its done, and nothing else does;
//   - no advice has had an agent change a file that someone else wrote last.
func TestNoWorkIsLost(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	for seed := range *workSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorkplace(t, uint64(seed))
			for range 20 {
				w.step()
				w.checkContent()
				w.checkBlame()
			}
		})
	}
}

var workFiles = []string{"src/1", "src/2", "docs/1", "docs/2", "lib/1", "lib/2", ".env"}

// A workplace is the repository, and what the test knows of who did what in it.
type workplace struct {
	sandbox
	rand   *rand.Rand
	agents [2]*worker
	count  int
	owed   map[string]bool   // contents that must not be lost
	author map[string]string // who changed each file last
}

type worker struct {
	name, scope string            // an empty scope is the whole project
	strays      map[string]string // what each file held before it strayed there
	// While a call's after-event is missing, anyone's change may be taken for that call's.
	unended bool
	suspect map[string]bool
}

func (a *worker) may(path string) bool { return strings.HasPrefix(path, a.scope) || path == ".env" }

func newWorkplace(t *testing.T, seed uint64) *workplace {
	w := &workplace{
		sandbox: newSandbox(t, "echo .env >> .gitignore && echo 0 | tee src/1 docs/1 lib/1 && "+
			"git add -A && git commit -qm files && echo secret > .env && echo '\"$@\"' > ../run"),
		rand: rand.New(rand.NewPCG(seed, 14)), owed: map[string]bool{}, author: map[string]string{},
	}
	for i, scope := range []string{"src/", []string{"docs/", ""}[seed%2]} {
		a := &worker{name: "ab"[i : i+1], scope: scope}
		a.strays, a.suspect, w.agents[i] = map[string]string{}, map[string]bool{}, a
		w.must(fmt.Sprintf("ratchet task start --goal g --scope '%s**' --session %s", scope, a.name))
		w.call(a, "ls")
	}
	return w
}

func (w *workplace) disk() map[string]string {
	all := map[string]string{}
	for _, path := range workFiles {
		data, _ := os.ReadFile(w.path(path))
		all[path] = string(data)
	}
	return all
}

// act runs a line as someone, and notes what it changed.
func (w *workplace) act(who, line string) string {
	before := w.disk()
	out, _ := w.bash("mkdir -p src docs lib; " + line)
	w.Logf("%s$ %s\n%s", who, line, out)
	for path, now := range w.disk() {
		if now == before[path] {
			continue
		}
		if w.author[path] = who; who == "person" {
			delete(w.owed, before[path]) // it is theirs to discard
		}
		for _, a := range w.agents {
			was, strayed := a.strays[path]
			undoes := strings.HasPrefix(line, "ratchet undo")
			switch {
			case strayed && (was == now || undoes && a.suspect[path]):
				delete(a.strays, path)
				a.suspect[path] = true // a commit may still have it
			case !strayed && a.name == who && !a.may(path) && !undoes:
				a.strays[path] = before[path]
			case a.unended:
				a.suspect[path] = true
			}
		}
	}
	return out
}

func (w *workplace) event(a *worker, when, line string) (string, bool) {
	if when == "before" {
		for _, content := range w.disk() {
			w.owed[content] = true
		}
	}
	out, code := w.hook(scriptCall("bash", line, "session_id="+a.name, "event="+when))
	w.Logf("%s %s %s: %s", a.name, when, line, out)
	a.unended = a.unended && when != "before"
	return out, code == 0
}

// call makes a whole call, and returns all that the agent is told.
func (w *workplace) call(a *worker, line string) string {
	told, allowed := w.event(a, "before", line)
	if !allowed {
		return told
	}
	told += w.act(a.name, line)
	swept, _ := w.event(a, "after", line)
	return told + swept
}

// edit returns a random command on files that pass the test.
func (w *workplace) edit(allowed func(string) bool) string {
	paths := slices.DeleteFunc(slices.Clone(workFiles), func(p string) bool { return !allowed(p) })
	w.rand.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	w.count++
	return []string{
		fmt.Sprintf("echo %d > %s", w.count, paths[0]), fmt.Sprintf("echo %d >> %s", w.count, paths[0]),
		fmt.Sprintf("echo %d > %s", w.count, paths[0]), "rm -f " + paths[0],
		"mv " + paths[0] + " " + paths[1],
	}[w.rand.IntN(5)]
}

func anywhere(string) bool { return true }

func opaque(line string) string { return "sh ../run sh -c '" + line + "'" }

func (w *workplace) step() {
	i := w.rand.IntN(2)
	a, b, told := w.agents[i], w.agents[1-i], ""
	own := func(a *worker) func(string) bool {
		return func(path string) bool { return strings.HasPrefix(path, a.scope) }
	}
	switch w.rand.IntN(14) {
	case 0, 1:
		w.act("person", w.edit(anywhere))
	case 2:
		w.act("person", "git add -A && git commit -qm person")
	case 3:
		told = w.call(a, w.edit(own(a)))
	case 4:
		told = w.call(a, []string{"git reset -q --hard", "git clean -qfd"}[w.rand.IntN(2)])
	case 5:
		told = w.call(a, opaque(w.edit(anywhere)))
	case 6:
		told = w.call(a, opaque(w.edit(anywhere))+"; git add -A; git commit -qm agent")
	case 7:
		told = w.call(a, opaque(w.edit(anywhere))+"; ratchet status --session "+a.name)
	case 8, 9, 10: // its after-event never comes
		line := opaque(w.edit(anywhere))
		told, _ = w.event(a, "before", line)
		w.act(a.name, line)
		a.unended = true
	default: // the other agent works while its script runs
		line, other := opaque(w.edit(anywhere)), w.edit(own(b))
		if w.rand.IntN(2) == 0 {
			other = opaque(other)
		}
		w.event(a, "before", line)
		parts := []func(){func() { w.act(a.name, line) }, func() { w.call(b, other) }}
		first := w.rand.IntN(2)
		parts[first]()
		parts[1-first]()
		told, _ = w.event(a, "after", line)
	}
	if w.rand.IntN(3) > 0 {
		status, _ := w.bash("ratchet status --session " + a.name)
		w.follow(a, told+status)
	}
}

var advice = regexp.MustCompile("ratchet undo[^`\n]*")

func (w *workplace) follow(a *worker, told string) {
	lines := advice.FindAllString(told, -1)
	if len(lines) == 0 {
		return
	}
	before, authors := w.disk(), maps.Clone(w.author)
	w.call(a, lines[w.rand.IntN(len(lines))])
	for path, now := range w.disk() {
		if now != before[path] && authors[path] != a.name && !a.suspect[path] {
			w.Fatalf("%s was advised to change %s, which %s wrote", a.name, path, authors[path])
		}
	}
}

func (w *workplace) checkContent() {
	repo, _ := git.At(w.path(""))
	j, err := checkpoint.Open(repo, repo.Tree).ReadAll()
	w.check(err)
	defer j.Close()
	kept := map[string]bool{}
	for _, call := range j.Calls {
		for _, f := range j.Changes(call) {
			kept[f.Before.ID] = kept[f.Before.ID] || j.Has(f.Before.Print)
		}
	}
	inGit := w.must("git rev-list --all --objects --no-object-names | git cat-file --batch=")
	onDisk := slices.Collect(maps.Values(w.disk()))
	for content := range w.owed {
		id, _ := snapshot.Identify(strings.NewReader(content), 0)
		if content != "" && !slices.Contains(onDisk, content) && !kept[id] &&
			!strings.Contains(inGit, "\n\n"+content+"\n") {
			w.Fatalf("%q is lost", content)
		}
	}
}

func (w *workplace) checkBlame() {
	for _, a := range w.agents {
		var status struct{ Review task.Review }
		w.check(json.Unmarshal([]byte(w.must("ratchet status --json --session "+a.name)), &status))
		listed := task.StrayPaths(status.Review.Strays)
		for path := range a.strays {
			if !slices.Contains(listed, path) || len(status.Review.Obstacles) == 0 {
				w.Fatalf("the stray of %s in %s does not block done: %+v", a.name, path, status)
			}
		}
		for _, path := range listed {
			if _, strayed := a.strays[path]; !strayed && !a.suspect[path] {
				w.Fatalf("%s is blamed for %s, which %s wrote", a.name, path, w.author[path])
			}
		}
	}
}
