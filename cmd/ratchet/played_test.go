package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ratchet/internal/files"
	"ratchet/internal/loop/state"
)

// demos has a function for each tier that plays its demo, once for all the tests, and returns the
// folder of that sandbox. What the demo printed is in the file "output" there.
var demos sync.Map

// copyDemo copies a tier's finished demo into dir.
func copyDemo(tier state.Name, dir string) error {
	s := sandbox{dir: filepath.Join(bin, "demo-"+string(tier))}
	play, _ := demos.LoadOrStore(tier, sync.OnceValue(func() error {
		if err := os.MkdirAll(s.path(""), 0o700); err != nil {
			return err
		}
		const line = "mkdir ../tmp ../home && ratchet demo loop --tier $0 --dir . > ../output"
		return run(s.command("sh", "-c", line, string(tier)))
	}))
	if err := play.(func() error)(); err != nil {
		return err
	}
	if err := run(exec.Command("cp", "-Rp", s.dir+"/.", dir)); err != nil {
		return err
	}
	return moveAnchor(dir)
}

func run(cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd.Args, err, out)
	}
	return nil
}

// moveAnchor makes a copied sandbox's anchor its own. An anchor is named for its ledger's place.
func moveAnchor(dir string) error {
	s := sandbox{dir: dir}
	anchor := files.Hash([]byte(s.path("gauntlet/log.jsonl")))[:24] + ".json"
	return run(s.command("sh", "-c", "cd ~/.local/state/ratchet/anchors && mv *.json "+anchor))
}

func played(t *testing.T, tier state.Name) sandbox {
	s := sandbox{t, t.TempDir()}
	s.check(copyDemo(tier, s.dir))
	return s
}

func cmdPlayed(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(copyDemo(state.Name(args[0]), ts.Getenv("WORK")))
	ts.Check(ts.Chdir(filepath.Join(ts.Getenv("WORK"), "repo")))
	ts.Check(ts.Exec("cat", "../output"))
}
