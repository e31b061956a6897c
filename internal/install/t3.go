package install

import (
	"os"
	"slices"
	"strings"

	"ratchet/internal/command"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
)

// T3 Code has no hooks of its own. It starts other harnesses, its providers, and often in a new
// worktree, which has none of a project's untracked files. So the hook must be in the user's home,
// or in files that are committed.

const removeT3 = "`ratchet uninstall --harness t3` removes that."

// providers returns T3 Code's providers that are on this machine or named, or all if none is.
func providers(named []*harness.Facts) []*harness.Facts {
	known := append(Detect(), named...)
	found := harnesses(func(h *harness.Facts) bool { return h.InT3 && slices.Contains(known, h) })
	if found != nil {
		return found
	}
	return harnesses(func(h *harness.Facts) bool { return h.InT3 })
}

func (p *Plan) addT3(*harness.Facts) error {
	if p.home != nil {
		p.Note = "T3 Code works in new worktrees, which lack this project's untracked files. So " +
			"its providers (" + Names(providers(p.named)) + ") get the hook in your home too, " +
			"where it acts only in projects that use ratchet. " + removeT3
		return nil
	}
	if p.Shared {
		p.named = Targets() // whichever the team uses
	}
	for _, h := range providers(p.named) {
		its := func(e entry) bool { return e.Harness == h.ID }
		had := slices.ContainsFunc(p.manifest.Entries, its)
		if err := installerOf(h).plan(p, h); err != nil {
			return err
		}
		if !had && slices.ContainsFunc(p.manifest.Entries, its) {
			p.manifest.ForT3 = append(p.manifest.ForT3, h.ID)
		}
	}
	return nil
}

// forgetT3 notes that these harnesses are no longer installed only for T3 Code's sake.
func (p *Plan) forgetT3(targets []*harness.Facts) {
	p.manifest.ForT3 = slices.DeleteFunc(p.manifest.ForT3, func(id string) bool {
		return slices.Contains(targets, harness.Get(id))
	})
}

func (p *Plan) t3Next() string {
	if !slices.Contains(p.Targets, t3) {
		return ""
	}
	return "T3 Code asks for no provider's trust or approval: " +
		"`ratchet doctor --harness t3` lists what to grant in a terminal."
}

// checkT3 checks that each provider's hook will be there in a new worktree.
func (d *doctor) checkT3(*harness.Facts) bool {
	fix := runInstall(t3.ID)
	var project manifest
	_ = jsonx.Load(d.manifest, &project) // a missing one lists nothing
	if !slices.Contains(d.named, t3) && len(project.ForT3)+len(userManifest().ForT3) == 0 {
		return false
	}
	for _, h := range providers(nil) {
		own, _ := os.ReadFile(inHome(h, h.User)) // a missing file has no hook
		committed := ""
		if d.root != "" {
			committed, _ = d.repo.Run("cat-file", "blob", "HEAD:"+h.Shared) // likewise
		}
		switch {
		case strings.Contains(string(own), command.HookProgram):
			d.add(OK, h.Title+" has the hook in every worktree, from your own settings", "")
		case strings.Contains(committed, command.HookProgram):
			d.add(OK, h.Title+" has the hook in worktrees made from this commit", "")
		default:
			d.add(Fail, h.Title+" has no hook in a new worktree",
				fix+", or add --shared and commit the files")
			continue
		}
		if d.named != nil && !slices.Contains(d.named, h) { // otherwise Doctor checks it
			d.subject = h.ID
			if !installerOf(h).check(d, h) {
				d.add(Fail, "the hook is not installed", fix)
			}
			d.subject = t3.ID
		}
	}
	d.add(Warn, "ratchet has not been run under T3 Code itself, only under its providers",
		"ask a thread to write outside a task's scope, and see it refused")
	return true
}
