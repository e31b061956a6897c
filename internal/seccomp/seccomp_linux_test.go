package seccomp

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"ratchet/internal/testing/fixture"
)

// TestNumbers holds the table to the lists that package unix generates from the kernel's headers.
func TestNumbers(t *testing.T) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "golang.org/x/sys/unix").Output()
	if err != nil {
		t.Fatal(err)
	}
	for a, abi := range abis {
		list, err := os.ReadFile(strings.TrimSpace(string(dir)) + "/zsysnum_linux_" + abi.goarch + ".go")
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range slices.Concat(calls, missing, []call{prctl}) {
			want := "0"
			if m := regexp.MustCompile(`SYS_` + strings.ToUpper(c.name) + ` += (\d+)`).FindSubmatch(list); m != nil {
				want = string(m[1])
			}
			if fmt.Sprint(c.nr[a]) != want {
				t.Errorf("%s is %d on %s, want %s", c.name, c.nr[a], abi.goarch, want)
			}
		}
	}
}

// evaluate runs a filter as the kernel would.
func evaluate(p program, audit, nr uint32, args ...uint32) uint32 {
	data := [16]uint32{atNumber / 4: nr, atABI / 4: audit}
	for i, arg := range args {
		data[atArgs/4+2*i] = arg
	}
	for i, word := 0, uint32(0); ; i++ {
		passes := map[uint16]bool{unix.BPF_JEQ: word == p[i].K, unix.BPF_JGE: word >= p[i].K, unix.BPF_JSET: word&p[i].K != 0}
		switch {
		case p[i].Code == unix.BPF_RET:
			return p[i].K
		case p[i].Code&7 == unix.BPF_LD:
			word = data[p[i].K/4]
		case !passes[p[i].Code&^unix.BPF_JMP]:
			i += int(p[i].Jf)
		}
	}
}

// TestFilter covers both families, whichever this machine is.
func TestFilter(t *testing.T) {
	for a, abi := range abis {
		writes, reads := filter(a&^1, false), filter(a&^1, true)
		for nr := range uint32(600) {
			c, want, wantOfRead := findCall(abi.audit, nr), uint32(allow), uint32(allow)
			switch {
			case nr == 0:
			case c != nil && strings.Contains(c.args, "f"):
				want = notify
			case c != nil:
				want, wantOfRead = notify, notify
			case slices.ContainsFunc(missing, func(c call) bool { return c.nr[a] == nr }):
				want, wantOfRead = unknown, unknown
			}
			got := [3]uint32{
				evaluate(writes, abi.audit, nr, 0, unix.O_RDWR, unix.O_RDWR),
				evaluate(writes, abi.audit, nr), evaluate(reads, abi.audit, nr),
			}
			if got != [3]uint32{want, wantOfRead, want} {
				t.Errorf("call %d on %s gets %x", nr, abi.goarch, got)
			}
		}
		other := abis[(a+2)%len(abis)].audit
		if evaluate(writes, other, 1) != unknown || evaluate(writes, abi.audit, x32Bit|257) != unknown {
			t.Errorf("on %s, a call of another ABI gets by", abi.goarch)
		}
	}
}

// TestResolve compares the resolver with the kernel, on random paths through links.
func TestResolve(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	if out, err := exec.Command("sh", "-c", `mkdir -p a/b && touch f a/f && ln -s a/b deep &&
		ln -s .. a/up && ln -s "$PWD/a/f" a/b/far && ln -s new a/none && ln -s loop loop`).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	self := &target{inProc: Self(), buffer: make([]byte, unix.PathMax)}
	part := rapid.SampledFrom(strings.Split("a a b f deep up far none loop . .. ", " "))
	start := rapid.SampledFrom([]string{"./", dir + "/", "/proc/self/cwd/", "a/", "deep/"})
	rapid.Check(t, func(t *rapid.T) {
		n := name{dir: unix.AT_FDCWD, follows: rapid.Bool().Draw(t, "follows")}
		n.path = start.Draw(t, "start") + strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "path"), "/")
		flags := unix.O_PATH
		if !n.follows {
			flags |= unix.O_NOFOLLOW
		}
		got, errno := self.resolve(n)
		fd, err := unix.Open(n.path, flags, 0)
		if err != nil {
			return
		}
		defer unix.Close(fd)
		if want, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", fd)); got.Path != want || !got.Exists || errno != 0 {
			t.Fatalf("got %+v (%v), want %s", got, errno, want)
		}
	})
}

func TestMain(m *testing.M) {
	fixture.Seed(5000)
	os.Exit(m.Run())
}
