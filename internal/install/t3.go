package install

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/adapters"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
)

// T3 is T3 Code. It has no hooks of its own: it starts other harnesses, its
// providers, and often in a new worktree, where no untracked file follows.
const T3 adapters.Harness = "t3"

var t3Setup = adapters.Setup{Harness: T3, Title: "T3 Code"}

func providers() []adapters.Setup {
	return slices.DeleteFunc(Targets(), func(s adapters.Setup) bool {
		return !slices.Contains([]adapters.Harness{"claude", "codex", "grok", "opencode", "pi"}, s.Harness)
	})
}

// presentProviders returns those on this machine, or all if it shows none.
func presentProviders() []adapters.Setup {
	found := Detect()
	present := slices.DeleteFunc(providers(), func(s adapters.Setup) bool { return !among(found, s.Harness) })
	if len(present) == 0 {
		return providers()
	}
	return present
}

func among(setups []adapters.Setup, h adapters.Harness) bool {
	return slices.ContainsFunc(setups, func(s adapters.Setup) bool { return s.Harness == h })
}

func (p *Plan) addT3(_ adapters.Setup, program string, shared bool) error {
	wanted := presentProviders()
	if shared {
		wanted = providers() // whichever the team uses
	} else if p.place.repo.Tree != "" {
		return errors.New("a project's untracked files do not reach T3 Code's worktrees; install t3 with --user or --shared")
	}
	for _, setup := range wanted {
		its := func(e entry) bool { return e.Harness == setup.Harness }
		had := slices.ContainsFunc(p.manifest.Entries, its)
		if err := installerOf(setup.Harness).plan(p, setup, program, shared); err != nil {
			return err
		}
		if !had && slices.ContainsFunc(p.manifest.Entries, its) {
			p.manifest.ForT3 = append(p.manifest.ForT3, setup.Harness)
		}
	}
	return nil
}

// claim notes that the user has asked for these harnesses by name, to install or to
// remove. It returns them, and with T3 Code those that were installed only for its sake.
func (p *Plan) claim(setups []adapters.Setup, removing bool) []adapters.Setup {
	if removing && among(setups, T3) {
		brought := slices.DeleteFunc(providers(), func(s adapters.Setup) bool { return !slices.Contains(p.manifest.ForT3, s.Harness) })
		setups = slices.Concat(setups, brought)
	}
	p.manifest.ForT3 = slices.DeleteFunc(p.manifest.ForT3, func(h adapters.Harness) bool { return among(setups, h) })
	return setups
}

// checkT3 checks that each provider's hook will be there in a new worktree.
func (d *doctor) checkT3(adapters.Setup) bool {
	if !among(d.named, T3) && !d.installedT3() {
		return false
	}
	repo, _ := git.At(d.root)
	for _, setup := range presentProviders() {
		own, _ := os.ReadFile(filepath.Join(setup.Home(os.Getenv), setup.User)) // a missing file has no hook
		committed := ""
		if d.root != "" {
			committed, _ = repo.Run("cat-file", "blob", "HEAD:"+setup.Shared) // likewise
		}
		switch {
		case strings.Contains(string(own), adapters.HookProgram):
			d.add(OK, setup.Title+" has the hook in every worktree, from your own settings", "")
		case strings.Contains(committed, adapters.HookProgram):
			d.add(OK, setup.Title+" has the hook in worktrees made from this commit", "")
		default:
			d.add(Fail, setup.Title+" has no hook in a new worktree", "run `ratchet install --harness t3`, or add --shared and commit the files")
			continue
		}
		if len(d.named) > 0 && !among(d.named, setup.Harness) { // otherwise it has a turn of its own
			d.subject = string(setup.Harness)
			if !installerOf(setup.Harness).check(d, setup) {
				d.add(Fail, "the hook is not installed", "run `ratchet install --harness t3`")
			}
			d.subject = string(T3)
		}
	}
	d.add(Warn, "ratchet has not been run under T3 Code itself, only under its providers", "ask a thread to write outside a task's scope, and see it refused")
	return true
}

func (d *doctor) installedT3() bool {
	user, _ := ForUser() // a place that cannot be found has no manifest
	places := []Place{user}
	if project, err := InProject(d.root); d.root != "" && err == nil {
		places = append(places, project)
	}
	return slices.ContainsFunc(places, func(p Place) bool {
		var m manifest
		return jsonx.Load(p.manifest, &m) == nil && len(m.ForT3) > 0
	})
}
