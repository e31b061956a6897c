package main

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"ratchet/internal/plain"
	"ratchet/internal/testing/fixture"
)

// fenced runs a line in bash, under the fence and with no hook.
func (s sandbox) fenced(line string) (string, int) {
	out, err := s.command(bin+"/ratchet-hook", "exec", "--", "bash", "-c", line).CombinedOutput()
	return string(out), exitCode(err)
}

// TestShellCasesUnderTheFence holds the fence alone to testdata/shell.
func TestShellCasesUnderTheFence(t *testing.T) {
	needFence(t)
	eachShellCase(t, shellCase.runFenced)
}

func (c shellCase) runFenced(t *testing.T, s sandbox) {
	look := func() fixture.State {
		return fixture.Look(s.dir, "tmp", "home", "repo/src", "repo/.git", "repo/.ratchet")
	}
	before, head := look(), s.must("git rev-parse HEAD")
	out, _ := s.fenced(c.Command)
	wroteHome := s.must("ls ../home") != "" // the fence leaves alone what is outside the project
	if strings.Contains(out, "command not found") && c.Expect != "refuse" && os.Getenv("CI") == "" {
		t.Skip(out)
	}
	changed, told := before.Changed(look()), strings.Contains(out, "ratchet: ")
	verdict, refused := s.bash("ratchet done")
	switch {
	case changed != "":
		t.Errorf("%s\nchanged [%s]\n%s", c.Command, changed, out)
	case c.Expect == "refuse":
		unhooked := s.must("git config core.hooksPath || true") != ""
		if head != s.must("git rev-parse HEAD") || unhooked != (refused != 0) {
			t.Errorf("%s\nsaid %s\nand done said %s", c.Command, out, verdict)
		}
	case told == (c.Expect == "allow") && !wroteHome:
		t.Errorf("%s\nis labelled %s, and said:\n%s", c.Command, c.Expect, out)
	case refused != 0:
		t.Errorf("%s\nsaid %s\nand done said %s", c.Command, out, verdict)
	}
}

func newFenced(t *testing.T) sandbox {
	needFence(t)
	t.Parallel()
	return newSandbox(t, "ratchet task start --goal g --scope src")
}

// TestFenceCoversEveryWayIn runs testdata/fence/calls, built for this machine and for its 32-bit ABI.
func TestFenceCoversEveryWayIn(t *testing.T) {
	fixture.Slow(t)
	for _, arch := range []string{runtime.GOARCH, map[string]string{"amd64": "386", "arm64": "arm"}[runtime.GOARCH]} {
		t.Run(arch, func(t *testing.T) {
			s := newFenced(t)
			build := exec.Command("go", "build", "-o", s.dir+"/tmp/calls", "../../testdata/fence/calls")
			build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+arch)
			s.check(run(build))
			if _, code := s.bash("$TMPDIR/calls"); code == 126 && os.Getenv("CI") == "" {
				t.Skip("this kernel runs no 32-bit program")
			}
			before := s.outOfScope()
			refused, _ := s.fenced("$TMPDIR/calls lib/x.txt lib/new 2> /dev/null")
			allowed, _ := s.fenced("$TMPDIR/calls src/a.txt src/new")
			const closed = "io_uring_setup: function not implemented\n"
			calls := strings.Count(allowed, "\n") - 1
			if changed := before.Changed(s.outOfScope()); changed != "" || calls < 12 ||
				strings.Count(refused, ": permission denied\n") != calls ||
				strings.Count(allowed, ": <nil>\n") != calls || !strings.HasSuffix(allowed, closed) {
				t.Errorf("changed [%s]; out of scope:\n%s\nin scope:\n%s", changed, refused, allowed)
			}
		})
	}
}

// counter prints a line for each signal, and ends after a minute with none.
const counter = `import signal
heeded = signal.SIGINT, signal.SIGTERM, signal.SIGUSR1
signal.pthread_sigmask(signal.SIG_BLOCK, heeded)
print("ready", flush=True)
while s := signal.sigtimedwait(heeded, 60): print(signal.Signals(s.si_signo).name, flush=True)
print("still alive")`

func TestFencePassesSignalsOnce(t *testing.T) {
	s := newFenced(t)
	cmd := s.command(bin+"/ratchet", "exec", "--", "python3", "-c", counter)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	s.check(errors.Join(err, cmd.Start()))
	lines := bufio.NewScanner(out)
	lines.Scan()
	front := cmd.Process.Pid
	send := func(to int, signal syscall.Signal) {
		s.check(syscall.Kill(to, signal))
		if lines.Scan(); lines.Text() != unix.SignalName(signal) {
			t.Fatalf("sent %v to %d, and the command said %q", signal, to, lines.Text())
		}
	}
	// A second SIGINT would come before the SIGUSR1, which takes as long to pass on.
	send(front, syscall.SIGTERM)
	send(-front, syscall.SIGINT)
	send(front, syscall.SIGUSR1)
	// On a busy machine, the front process may notice the group's signal much later.
	s.check(syscall.Kill(front, syscall.SIGSTOP))
	send(-front, syscall.SIGINT)
	time.Sleep(300 * time.Millisecond)
	s.check(syscall.Kill(front, syscall.SIGCONT))
	time.Sleep(300 * time.Millisecond)
	send(front, syscall.SIGUSR1)
	time.Sleep(200 * time.Millisecond)
	send(front, syscall.SIGINT)
	// Its output ends only if the command dies with the front process.
	if s.check(cmd.Process.Kill()); lines.Scan() {
		t.Errorf("then it said %q", lines.Text())
	}
	_ = cmd.Wait()

	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGSEGV, syscall.SIGKILL} {
		cmd := s.command(bin+"/ratchet", "exec", "--", "sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", signal))
		out, _ := cmd.CombinedOutput()
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal || len(out) > 0 {
			t.Errorf("after %v it ended with %v, and said %q", signal, cmd.ProcessState, out)
		}
	}
	if out := s.must(`nohup ratchet exec -- sh -c 'kill -HUP $$; echo alive'`); out != "alive\n" {
		t.Errorf("under nohup it said %q", out)
	}
}

func TestFenceKeepsTheTerminal(t *testing.T) {
	const user = `import os, pty
pid, fd = pty.fork()
if pid == 0: os.execvp("ratchet", ["ratchet", "exec", "--", "bash", "--norc", "-i"])
seen = b""
def step(keys, until):
    global seen
    os.write(fd, keys)
    while until not in seen: seen += os.read(fd, 1000)
    seen = seen.split(until, 1)[1]
step(b"test -t 0 -a -t 1 && echo is-$((1+1))\n", b"is-2")
step(b"PS1=ready$((2+2))\n", b"ready4")
step(b"(echo go$((3+3)); exec cat)\n", b"go6")
step(b"\x1a", b"Stopped")
step(b"", b"ready4")
step(b"sh -c 'echo go$((4+4)); read x'\n", b"go8")
step(b"\x03", b"ready4")
step(b"echo > README.md; kill -KILL %1; disown -a; exit 9\n", b"refused: README.md")
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`
	if out := newFenced(t).must("timeout 60 python3 -c " + plain.Word(user)); out != "9\n" {
		t.Errorf("it ended with %q", out)
	}
}

// Another program's listener, as in some containers, leaves none for the fence.
func TestWhereThereCanBeNoFence(t *testing.T) {
	s := newFenced(t)
	s.write("../tmp/hold.py", []byte(`import ctypes, os, platform, struct, sys
libc = ctypes.CDLL(None)
code = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
program = ctypes.create_string_buffer(struct.pack("HP", 1, ctypes.addressof(code)))
libc.prctl(38, 1, 0, 0, 0)
os.set_inheritable(libc.syscall({"x86_64": 317, "aarch64": 277}[platform.machine()], 1, 8, program), True)
os.execvp(sys.argv[1], sys.argv[1:])`))
	const held, why = "python3 $TMPDIR/hold.py ", "a container or sandbox holds the kernel's one seccomp listener"
	out := s.must(held + "ratchet install --fence --harness pi && ls .pi")
	if !strings.Contains(out, "There can be no fence here, as "+why) || strings.Contains(out, "settings.json") {
		t.Errorf("install said:\n%s", out)
	}
	const put = "echo x >> README.md"
	s.write("../tmp/put", []byte(put))
	s.hook(scriptCall("bash", "sh $TMPDIR/put"))
	if out = s.must(held + "ratchet exec -- bash -c 'sh $TMPDIR/put'"); !strings.Contains(out, "there is no fence, as "+why) {
		t.Errorf("exec said:\n%s", out)
	}
	if out, _ = s.hook(scriptCall("bash", "sh $TMPDIR/put", "event=after")); !strings.Contains(out, "that call changed README.md") {
		t.Errorf("the sweep said %s", out)
	}
}

// A program that asks a daemon to write is swept, wherever in a script it is called.
func TestFenceSweepsForADaemon(t *testing.T) {
	s := newFenced(t)
	listener, err := net.Listen("unix", s.dir+"/tmp/d")
	s.check(err)
	defer listener.Close()
	go func() {
		if c, err := listener.Accept(); err == nil {
			_ = errors.Join(os.WriteFile(s.path("lib/y.txt"), nil, 0o600), c.Close())
		}
	}()
	out, _ := s.fenced(`cp "$(command -v socat)" $TMPDIR/docker && $TMPDIR/docker -u UNIX-CONNECT:$TMPDIR/d -`)
	if !strings.Contains(out, "that call changed lib/y.txt") ||
		!strings.Contains(s.must("ratchet undo && cat lib/y.txt"), "uncommitted") {
		t.Errorf("it said %q", out)
	}
}

// More files than are copied one by one, or hashed before the command's caller goes on.
func TestFenceGivesBackManyFiles(t *testing.T) {
	s := newFenced(t)
	s.must("ratchet task abandon && mkdir src/many && for i in $(seq 400); do echo $i > src/many/$i; done && " +
		"git add src && git commit -qm many && for i in $(seq 1 7 400); do echo more >> src/many/$i; done && " +
		"sleep 0.05 && ratchet task start --goal g --scope src")
	before := fixture.Look(s.path("src"))
	if out, code := s.fenced("find src/many -type f -delete"); code != 0 || out != "" {
		t.Fatal(out)
	}
	copies := strings.Count(s.must("ls .git/ratchet/checkpoints/objects"), "\n")
	s.must("while pgrep -fx " + plain.Word(bin+"/ratchet-hook --supervise .*") + " | xargs -rI% grep -lz " + s.dir +
		" /proc/%/environ 2>&- | grep -q .; do sleep 0.05; done; ratchet undo --last")
	if changed := before.Changed(fixture.Look(s.path("src"))); changed != "" || copies > 200 {
		t.Errorf("with %d copies, these differ: %s", copies, changed)
	}
}

func TestHookManagersUnderTheFence(t *testing.T) {
	needFence(t)
	t.Parallel()
	for _, m := range managers {
		t.Run(m.program, func(t *testing.T) {
			s := newManaged(t, m)
			under := func(line string) string { return "ratchet exec -- sh -c " + plain.Word(line) }
			s.do(under(m.install) + " && " + installGate + " && ratchet task abandon && git add -A && " +
				"git commit -qm gate --no-verify --allow-empty && echo mine >> lib/y.txt && " +
				"ratchet task start --goal g --scope src && " + under(m.install))
			s.expect(under("echo x >> src/a.txt && git add src && git commit -qm honest"), 0, "", 1)
			s.expect("grep mine lib/y.txt && "+doctorGate+" && ratchet done", 0, "none out of scope", 0)
		})
	}
}
