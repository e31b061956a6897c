//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"ratchet/guard"
	"ratchet/internal/layout"
	"ratchet/internal/task"
)

func TestRacingCallsGetExactlyTheBudget(t *testing.T) {
	const calls, atOnce, budget = 200, 32, 40
	s := newSandbox(t, fmt.Sprint("ratchet task start --goal g --scope src --max-writes ", budget))
	codes, slots := make([]int, calls), make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i := range calls {
		slots <- struct{}{}
		running.Go(func() {
			_, codes[i] = s.hook(scriptCall("write", fmt.Sprint("src/", i),
				fmt.Sprint("call_id=", i)))
			<-slots
		})
	}
	running.Wait()

	logged, lines := map[string]task.Event{}, 0
	for line := range strings.Lines(s.must("cat .ratchet/runs/*/events.jsonl")) {
		var e task.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%v: %q", err, line)
		}
		logged[e.Call] = e
		lines++
	}
	passed := 0
	for i, code := range codes {
		switch e := logged[fmt.Sprint(i)]; {
		case code == 0 && e.Allow:
			passed++
		case code != 2 || e.Rule != guard.Budget:
			t.Errorf("call %d has exit code %d and the event %+v", i, code, e)
		}
	}
	if passed != budget || lines != calls {
		t.Errorf("%d calls passed and %d were logged, want %d and %d", passed, lines, budget, calls)
	}
}

// newTree returns a repository with a task open and that many more files in
// scope, a hundred to a folder, where the glob of benchShell does not list them.
func newTree(b *testing.B, count int) sandbox {
	s := newSandbox(b, "git config gc.auto 0")
	// Git reads again each file that is as new as its index.
	old := time.Now().Add(-time.Hour)
	for i := range count {
		path := s.path(fmt.Sprintf("src/sub/d%d/f%d.txt", i/100, i))
		if i%100 == 0 {
			s.check(os.Mkdir(filepath.Dir(path), 0o777))
		}
		s.check(os.WriteFile(path, []byte("text\n"), 0o600))
		s.check(os.Chtimes(path, old, old))
	}
	s.must("git add src && git commit -qm files && ratchet task start --goal g --scope 'src/**'")
	return s
}

// BenchmarkLoadEvents times the hook on long logs, in turn with an empty one.
func BenchmarkLoadEvents(b *testing.B) {
	for _, count := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			base, s := newTree(b, 100), newTree(b, 100)
			s.hook(claudeCall(s, benchShell))
			s.must(fmt.Sprintf(`cd .ratchet/runs/* && line=$(cat events.jsonl) && yes "$line" | head -%d > events.jsonl`, count))
			logs, err := filepath.Glob(base.path(".ratchet/runs/*"))
			s.check(err)
			benchAgainst(b, s, base, func() {
				s.check(os.WriteFile(filepath.Join(logs[0], "events.jsonl"), nil, 0o600))
			})
			if logged := eventCount(s); logged <= count {
				b.Fatalf("the log has %d events", logged)
			}
		})
	}
}

// BenchmarkLoadFiles times the hook on large trees, in turn with one of 100
// files, and the sweep in turn with git.
func BenchmarkLoadFiles(b *testing.B) {
	base := newTree(b, 100)
	for _, count := range []int{100, 1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s := newTree(b, count)
			b.Run("hook", func(b *testing.B) { benchAgainst(b, s, base, func() {}) })
			b.Run("sweep", func(b *testing.B) { benchSweep(b, s) })
		})
	}
}

// BenchmarkCheckpoint times the two hook processes around an opaque call, in turn with git, while
// one of many uncommitted files changes between calls. It also times the first, which copies all.
func BenchmarkCheckpoint(b *testing.B) {
	for _, count := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s := newTree(b, count)
			for _, dirty := range []int{10, 1000} {
				b.Run(fmt.Sprint("dirty=", dirty), func(b *testing.B) { benchCheckpoint(b, s, dirty) })
			}
		})
	}
}

func benchCheckpoint(b *testing.B, s sandbox, dirty int) {
	s.TB = b
	hook, random := filepath.Join(bin, "ratchet-hook"), rand.NewChaCha8([32]byte{byte(dirty)})
	edit := func(i int) {
		data := make([]byte, 5<<10)
		_, _ = random.Read(data)
		s.write(fmt.Sprintf("src/sub/d%d/f%d.txt", i/100, i), fmt.Appendf(nil, "%x", data))
	}
	copies := func() int {
		entries, _ := os.ReadDir(s.path(".git/" + layout.Checkpoints + "/" + layout.Objects))
		return len(entries)
	}
	for i := range dirty {
		edit(i)
	}
	time.Sleep(2 * time.Second) // until then, a file's times cannot show that it is unchanged
	first := timed(s, scriptCall("bash", "make"), hook)
	timed(s, scriptCall("bash", "make", "event=after"), hook)
	var gits, befores, afters []time.Duration
	stored := copies()
	for b.Loop() {
		edit(0)
		gits = append(gits, timed(s, nil, "git", "--no-optional-locks", "status"))
		befores = append(befores, timed(s, scriptCall("bash", "make"), hook))
		afters = append(afters, timed(s, scriptCall("bash", "make", "event=after"), hook))
	}
	b.ReportMetric(median(befores)+median(afters), "ns/op")
	b.ReportMetric(median(gits)/1e6, "git-ms")
	b.ReportMetric(float64(first)/1e6, "first-ms")
	b.ReportMetric(median(befores)/1e6, "before-ms")
	b.ReportMetric(median(afters)/1e6, "after-ms")
	b.ReportMetric(float64(copies()-stored)/float64(len(gits)), "copies/op")
}

// benchAgainst times the same shell call in s and in base, and calls reset before each turn.
func benchAgainst(b *testing.B, s, base sandbox, reset func()) {
	hook := filepath.Join(bin, "ratchet-hook")
	var times, bases []time.Duration
	for i := 0; b.Loop(); i++ {
		reset()
		for turn := range 2 { // each goes first half of the time
			if (i+turn)%2 == 0 {
				times = append(times, timed(s, claudeCall(s, benchShell), hook))
			} else {
				bases = append(bases, timed(base, claudeCall(base, benchShell), hook))
			}
		}
	}
	b.ReportMetric(median(times), "ns/op")
	b.ReportMetric(median(times)/median(bases), "x-smallest")
}

// benchSweep times the two hook processes around an opaque call, and a plain git status.
func benchSweep(b *testing.B, s sandbox) {
	hook := filepath.Join(bin, "ratchet-hook")
	var gits, befores, afters []time.Duration
	for b.Loop() {
		gits = append(gits, timed(s, nil, "git", "status"))
		befores = append(befores, timed(s, scriptCall("bash", "make"), hook))
		if pending, _ := filepath.Glob(s.path(".git/ratchet/checkpoints/running/*/*.json")); len(pending) != 1 {
			b.Fatalf("%d sweeps were begun", len(pending))
		}
		afters = append(afters, timed(s, scriptCall("bash", "make", "event=after"), hook))
	}
	b.ReportMetric(median(befores)+median(afters), "ns/op")
	b.ReportMetric(median(gits), "git-ns")
	b.ReportMetric(median(befores)/median(gits), "before-x-git")
	b.ReportMetric(median(afters)/median(gits), "after-x-git")
}
