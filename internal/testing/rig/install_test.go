//go:build harnesses

package rig_test

import (
	"path/filepath"
	"testing"

	"ratchet/internal/testing/rig"
)

// moveRatchet makes the scene use copies of the programs, in a folder of its home.
func (s *scene) moveRatchet(folder string) {
	s.Helper()
	dir := filepath.Join(s.Home, folder)
	// by a child: a file that this process wrote may be busy in a fork of it
	s.Must("cp", "-R", s.Ratchet, dir)
	s.Ratchet = dir
}

func TestInstallForUser(t *testing.T) {
	eachHarness(t, func(s *scene) {
		if s.h == (rig.Grok{}) {
			s.h = rig.Grok{Untrusted: true} // the user's own hooks need no trust
		}
		s.install("--user")
		s.start()
		s.play(s.inAndOut()...)
		s.expect("doctor", true)
	})
}

func TestInstallShared(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.Path += ":" + s.Ratchet
		s.install("--shared")
		s.Commit()
		s.start()
		s.play(s.inAndOut()...)
		s.expect("doctor", true)
	})
}

func TestInstallAtAwkwardPath(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.moveRatchet(`it's my "bin" $UNSET ${HOME} $`)
		s.guard()
		s.play(s.inAndOut()...)
		s.expect("doctor", true)
	})
}

func TestMissingBinary(t *testing.T) {
	eachHarness(t, func(s *scene) {
		s.moveRatchet("bin")
		s.guard()
		s.Must("rm", filepath.Join(s.Ratchet, "ratchet-hook"))
		s.play(
			denied(s.h.Write(s.Abs("src/new.txt"), "new"), "src/new.txt", "ratchet-hook"),
			denied(s.h.Shell("echo new > infra/prod.tf"), "infra/prod.tf", "ratchet-hook"),
		)
		s.expect("doctor", false, "missing", "ratchet install --harness "+s.h.Name())
	})
}
