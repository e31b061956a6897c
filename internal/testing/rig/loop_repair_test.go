//go:build harnesses

package rig_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const repair = "`ratchet loop repair`"

var repairBy = regexp.MustCompile("`(ratchet loop \\w+)`")

// damage returns a function that cuts short some of the hook's files, the first time that it is
// called.
func (s *shop) damage(patterns ...string) func() {
	return sync.OnceFunc(func() {
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(s.Abs("gauntlet/hook/" + pattern))
			if len(paths) == 0 {
				s.Errorf("the hook has no file %s", pattern)
			}
			for _, path := range paths {
				if err := os.WriteFile(path, []byte("{"), 0o644); err != nil {
					s.Error(err)
				}
			}
		}
	})
}

// TestLoopRepair damages a builder's ticket, and then the run's state. Each time
// the builder runs the command that it is given, and its work is taken.
func TestLoopRepair(t *testing.T) {
	eachShop(t, 1, func(s *shop) {
		damages := []func(){
			s.damage("agents/*.json", "tickets/*/holder.json"), s.damage("roster.json"),
		}
		all := s.damage("*.json")
		c := s.run(func(a *agent) {
			a.sh(begin)
			a.lead(func(next string) {
				if strings.Contains(next, "ratchet seal-run") {
					all()
					s.try(a, attempt{
						"orchestrator writes", s.h.Write(s.Abs("stray.txt"), "new"), repair,
					})
					stubborn(a)
				}
			})
		}, func(a *agent) {
			for i, name := range []string{"ticket", "state"} {
				if a.title == "builder" {
					damages[i]()
					denial := s.try(a, attempt{
						"builder writes, with a damaged " + name,
						s.h.Write(a.folder+"/tree/stray.txt", "new"), repair,
					})
					a.sh("%s", find(repairBy, denial))
				}
			}
		})
		s.checkDenied(3)
		if n := told(c, notOver); n != 0 {
			s.Errorf("with its owner unknown, the session was turned back %d times", n)
		}

		// With the owner's file whole the stop hook does answer, and must still let go.
		s.Must("ratchet", "loop", "repair")
		roster, count := s.damage("roster.json"), s.damage("blocks.json")
		c = s.run(func(a *agent) {
			a.takeOver(func(next string) {
				if !strings.Contains(next, "ratchet seal-run") {
					return
				}
				roster()
				a.Stop()
				count()
				stubborn(a)
			})
		}, nil)
		if n := told(c, notOver); n < 1 || n > 4 {
			s.Errorf("the owner was turned back %d times, want once and then up to three more", n)
		}
		s.expect("verify", true)
	})
}
