package install

import (
	"slices"

	"ratchet/adapters"
)

// An installer is how one thing that --harness can name is installed and checked.
type installer struct {
	// plan adds its files. Program is the hook's path, or its bare name if shared.
	plan func(p *Plan, setup adapters.Setup, program string, shared bool) error
	// check adds the doctor's findings, and reports whether it is installed at all.
	check func(d *doctor, setup adapters.Setup) (installed bool)
}

func installerOf(h adapters.Harness) installer {
	switch h {
	case Git:
		return installer{(*Plan).addGitHook, (*doctor).checkGitHook}
	case adapters.Claude, adapters.Grok:
		return installer{(*Plan).addHooksAndKit, (*doctor).checkHooksAndKit}
	case adapters.OpenCode, adapters.Pi:
		return installer{(*Plan).addPlugin, (*doctor).checkPlugin}
	case adapters.Codex:
		return installer{(*Plan).addCodex, (*doctor).checkCodex}
	case T3:
		return installer{(*Plan).addT3, (*doctor).checkT3}
	}
	panic("there is no installer for " + h)
}

// Targets returns all that --harness can name: the harnesses, and what is
// installed like one.
func Targets() []adapters.Setup {
	return slices.Concat(adapters.Setups(), []adapters.Setup{t3Setup, gitSetup})
}
