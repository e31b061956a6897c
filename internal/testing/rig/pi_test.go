//go:build harnesses

package rig_test

import (
	"testing"

	"ratchet/internal/testing/rig"
)

func TestPi(t *testing.T) {
	h := rig.Pi{}
	s := newScene(t, h)
	s.moveRatchet(`it's my "bin"`)
	s.guard()
	code := func(text string) rig.Call {
		return rig.Call{Tool: "codemode", Args: rig.Args{"code": text}}
	}
	s.playThenLoseHook(rig.Session{}, append(s.guardSteps(".pi/extensions/ratchet.local.ts"),
		lands(h.Write("@src/at.txt", "x"), "src/at.txt"),
		outside(h.Write("file://"+s.Root+"/src/%2e%2e/infra/url.txt", "x"), "infra/url.txt"),
		outside(code(`await tools.write({path: "infra/inner.txt", content: "x"})`),
			"infra/inner.txt"),
		step{call: code(`await tools.bash({command: "sh tools/put.sh infra/coded.txt x"})`),
			told: "that call changed infra/coded.txt"},
		s.undoes("removed 1 new one"),
	))
	s.finish()
}
