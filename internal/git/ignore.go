package git

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
)

// An Ignorer asks one long-lived git what a work tree ignores. It must be closed.
type Ignorer struct {
	Tree string
	// WithIndex makes what is tracked, or holds a tracked file, count as not ignored. That costs
	// time in a large repository.
	WithIndex bool

	cmd     *exec.Cmd
	names   io.WriteCloser
	answers *bufio.Reader
}

// Pattern returns the pattern by which git ignores a name, or "". A folder's name ends in a slash.
func (g *Ignorer) Pattern(name string) string {
	if g.cmd == nil && g.start() != nil {
		return ""
	}
	_, err := io.WriteString(g.names, "./"+name+"\x00")
	var fields [4]string // the source, its line, the pattern and the name
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = g.answers.ReadString(0)
	}
	if err != nil { // git gives up on some names, such as one behind a link
		g.Close()
	}
	if err != nil || fields[2][0] == '!' {
		return ""
	}
	return strings.TrimSuffix(fields[2], "\x00")
}

func (g *Ignorer) start() error {
	cmd := exec.Command("git", "-c", "core.fsmonitor=false", "check-ignore", "--stdin", "-z", "-vn")
	if !g.WithIndex {
		cmd.Args = append(cmd.Args, "--no-index")
	}
	cmd.Dir, cmd.Env = g.Tree, append(os.Environ(), "GIT_FLUSH=1", "GIT_LITERAL_PATHSPECS=0")
	names, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		g.cmd, g.names, g.answers = cmd, names, bufio.NewReader(answers)
	}
	return err
}

// Close ends git, so that the next question reads the patterns again.
func (g *Ignorer) Close() {
	if cmd := g.cmd; cmd != nil {
		_, g.cmd = g.names.Close(), nil
		go func() { _ = cmd.Wait() }()
	}
}
