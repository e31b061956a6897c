package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkFence times what each way of guarding adds to a command that does nothing, in turn. It
// includes sandbox-runtime if that is on PATH. Run it with .ci/bench.
func BenchmarkFence(b *testing.B) {
	for _, count := range []int{100, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			s := newTree(b, count)
			empty, hook := installCopies(s)
			s.must("cp " + bin + "/ratchet ../bin && ../bin/ratchet install --fence --harness pi")
			s.write("../home/.srt-settings.json", []byte(`{"network": {"allowedDomains": [], "deniedDomains": []},
				"filesystem": {"denyRead": [], "allowWrite": ["src"], "denyWrite": []}}`))
			peer, _ := exec.LookPath("srt")
			const writes = "echo x > src/a.txt"
			times := map[string][]time.Duration{}
			add := func(name string, argv ...string) { times[name] = append(times[name], timed(s, nil, argv...)) }
			for i := 0; b.Loop(); i++ {
				add("empty", empty)
				add("plain", "/bin/sh", "-c", ":")
				add("fence", hook, "exec", "--", "/bin/sh", "-c", ":")
				add("bash", "bash", "-c", ":")
				add("wrapper", s.path(".git/ratchet/shell/pi/bash"), "-c", ":")
				add("plain write", "/bin/sh", "-c", writes)
				add("write", hook, "exec", "--", "/bin/sh", "-c", writes)
				if i%40 != 0 {
					continue
				}
				times["sweep"] = append(times["sweep"], timed(s, scriptCall("bash", "make", "session_id=s"), hook)+
					timed(s, scriptCall("bash", "make", "session_id=s", "event=after"), hook))
				if peer != "" {
					add("peer", peer, "-c", ":")
				}
			}
			added := func(name, base string) float64 { return median(times[name]) - median(times[base]) }
			fence, unit := added("fence", "plain"), median(times["empty"])
			b.ReportMetric(fence, "ns/op")
			b.ReportMetric(fence/unit, "x-empty")
			b.ReportMetric(added("wrapper", "bash")/unit, "x-empty-wrapper")
			b.ReportMetric(added("write", "plain write")/unit, "x-empty-write")
			b.ReportMetric(median(times["sweep"]), "sweep-ns")
			if peer != "" {
				b.ReportMetric(added("peer", "plain"), "peer-ns")
				b.ReportMetric(added("peer", "plain")/fence, "x-less-than-peer")
			}
			reportFenceMemory(b, s, hook, writes)
		})
	}
}

// reportFenceMemory reads both of the fence's processes at the end of a command. Their shares of
// the pages that they have in common add up to what they take together.
func reportFenceMemory(b *testing.B, s sandbox, hook, line string) {
	out := s.must(hook + ` exec -- sh -c '` + line + `; front=$(cut -d" " -f4 /proc/$PPID/stat)
		awk "/^VmHWM/ { print \$2 }" /proc/$PPID/status
		cat /proc/$PPID/smaps_rollup /proc/$front/smaps_rollup | awk "/^Pss:/ { n += \$2 } END { print n }"'`)
	var supervisor, both float64
	if _, err := fmt.Sscan(out, &supervisor, &both); err != nil {
		b.Fatal(out)
	}
	b.ReportMetric(supervisor/1024, "MB-supervisor")
	b.ReportMetric(both/1024, "MB-both")
}

// benchFenced times a line with and without the fence, in turn. Reset runs before each.
func benchFenced(b *testing.B, s sandbox, reset, line string) {
	s.TB = b
	var plain, fenced []time.Duration
	hook := filepath.Join(bin, "ratchet-hook")
	for i := 0; i < 5 || i < b.N; i++ {
		s.must(reset)
		plain = append(plain, timed(s, nil, "sh", "-c", line))
		s.must(reset)
		fenced = append(fenced, timed(s, nil, hook, "exec", "--", "sh", "-c", line))
	}
	b.ReportMetric(median(fenced), "ns/op")
	b.ReportMetric(median(fenced)/median(plain), "x-unfenced")
	s.must(reset)
	reportFenceMemory(b, s, hook, "{ "+line+"; } > /dev/null 2>&1")
	if log := s.must("ratchet log --denied"); !strings.Contains(log, "No events") {
		b.Fatal(log)
	}
}

// BenchmarkFenceUnpack unpacks 15,000 files of 2 KB, ten to a folder.
func BenchmarkFenceUnpack(b *testing.B) {
	s := newSandbox(b, "ratchet task start --goal g --scope src")
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for i := range 15_000 {
		if i%10 == 0 {
			s.check(w.WriteHeader(&tar.Header{Name: fmt.Sprintf("p/d%d/", i/10), Mode: 0o755}))
		}
		s.check(w.WriteHeader(&tar.Header{Name: fmt.Sprintf("p/d%d/f%d", i/10, i), Mode: 0o644, Size: 2048}))
		_, err := fmt.Fprintf(w, "%2048d", i)
		s.check(err)
	}
	s.check(w.Close())
	s.write("../tmp/p.tar", archive.Bytes())
	// For root, tar also sets each file's mode, which is one more call for the fence.
	const asUser, asRoot = "--no-same-permissions", "--same-permissions"
	for _, c := range [][3]string{
		{"ignored", "build", asUser}, {"in-scope", "src", asUser},
		{"ignored-with-modes", "build", asRoot}, {"in-scope-with-modes", "src", asRoot},
	} {
		dir := c[1]
		b.Run(c[0], func(b *testing.B) {
			// Each turn has a new folder, since the disk is slow to reuse what was just removed.
			reset := "sleep 1; mkdir -p build " + dir + "/p && mv " + dir + "/p $(mktemp -d)/ && sync"
			benchFenced(b, s, reset, "tar xf $TMPDIR/p.tar "+c[2]+" -C "+dir)
		})
	}
}

// BenchmarkFenceBuild builds and tests the Go project of testdata/day, with an empty build cache.
func BenchmarkFenceBuild(b *testing.B) {
	for name, flags := range map[string]string{"plain": "", "hiding": " --hide secret"} {
		b.Run(name, func(b *testing.B) {
			d := &day{sandbox: sandbox{b, b.TempDir()}}
			d.unpack("any")
			d.unpack("go")
			d.must(daySetup + " && ratchet task start --goal g --scope src" + flags)
			benchFenced(b, d.sandbox, "rm -rf ~/.cache", "go build ./... && go test ./...")
		})
	}
}
