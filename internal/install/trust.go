package install

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ratchet/adapters"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// This file reads whether Claude Code and Grok Build trust a folder.

// trust reads the harness's record of trusted folders. Granting it is the user's to do.
// Grok's trust in a folder above the repository, or inside it, does not count.
func (d *doctor) trust(setup adapters.Setup, userHook bool) {
	home := setup.Home(os.Getenv)
	trusted := map[string]bool{}
	switch setup.Harness {
	case adapters.Grok:
		var store struct {
			Folders map[string]struct{ Trusted bool }
		}
		data, _ := os.ReadFile(filepath.Join(home, "trusted_folders.toml"))
		_ = toml.Unmarshal(plain.TrimBOM(data), &store) // Grok trusts nothing by a missing or broken file
		for dir, entry := range store.Folders {
			trusted[filepath.Clean(dir)] = entry.Trusted
		}
	default:
		var store struct {
			Projects map[string]struct{ HasTrustDialogAccepted bool }
		}
		data, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv(setup.HomeVar), filepath.Dir(home)), ".claude.json"))
		_ = jsonx.Skim(data, &store) // likewise
		for dir, entry := range store.Projects {
			trusted[filepath.Clean(dir)] = entry.HasTrustDialogAccepted
		}
	}
	repo, _ := git.At(d.root)
	switch {
	case trusted[d.root] || trusted[repo.Main()]:
		d.add(OK, "the folder is trusted", "")
	case setup.Harness == adapters.Grok && !grokAsksTrust(home):
		d.add(OK, "folder trust is turned off, so Grok Build runs the hook in any folder", "")
	case setup.Harness != adapters.Grok:
		d.add(Warn, "the folder is not trusted yet; `claude -p` runs the hook all the same", "start `claude` here and accept its trust prompt")
	case !userHook:
		d.add(Fail, "the folder is not trusted, so Grok Build skips the hook and says nothing",
			"start `grok --trust` here once, or run `ratchet install --harness grok --user`")
	}
}

// grokAsksTrust reports whether folder trust is on. The variable outranks the config.
func grokAsksTrust(home string) bool {
	switch strings.ToLower(os.Getenv("GROK_FOLDER_TRUST")) {
	case "0", "false":
		return false
	case "":
	default:
		return true
	}
	var config struct {
		Trust struct{ Enabled *bool } `toml:"folder_trust"`
	}
	data, _ := os.ReadFile(filepath.Join(home, "config.toml"))
	err := toml.Unmarshal(plain.TrimBOM(data), &config)
	return err != nil || config.Trust.Enabled == nil || *config.Trust.Enabled
}
