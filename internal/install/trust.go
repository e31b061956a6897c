package install

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"ratchet/internal/harness"
	"ratchet/internal/plain"
)

// This file reads whether a harness trusts the project's folder. Only the user can grant that.

// checkTrust reports on the folder's trust, as far as it matters to the installed hooks.
func (d *doctor) checkTrust(h *harness.Facts, projectHook, userHook bool) {
	skips := "the folder is not trusted, so " + h.Title +
		" skips the project's hook and says nothing"
	switch trusted, listed := d.trusted(h); {
	case trusted:
		d.add(OK, "the folder is trusted", "")
	case trustWaived(h, listed):
		d.add(OK, "folder trust is turned off, so "+h.Title+" runs the hook in any folder", "")
	case h.Trust.Optional:
		d.add(Warn, "the folder is not trusted yet; a headless session runs the hook all the same",
			h.Trust.Grant)
	case projectHook && userHook:
		d.add(Warn, skips+"; your own hook still runs", h.Trust.Grant)
	case projectHook:
		d.add(Fail, skips, h.Trust.Grant+", or "+runInstall(h.ID+" --user"))
	}
}

// trusted reports whether the harness's record trusts the folder, and whether it has an entry
// that applies to it at all.
func (d *doctor) trusted(h *harness.Facts) (trusted, listed bool) {
	t, file := h.Trust, inHome(h, h.Trust.File)
	if t.BesideHome && os.Getenv(h.HomeVar) == "" {
		file = filepath.Join(filepath.Dir(h.Home(os.Getenv)), t.File)
	}
	entries := map[string]bool{}
	for dir, entry := range readConfig(h, file).Get(cmp.Or(t.Table, "@this")).ForEach {
		switch value := entry.Get(cmp.Or(t.Field, "@this")); {
		case dir.Type != gjson.String: // the table is a list of folders
			entries[filepath.Clean(entry.Str)] = true
		case t.YesForParent != "" && value.Str == t.YesForParent:
			entries[filepath.Dir(filepath.Clean(dir.Str))] = true
		case value.Type != gjson.Null:
			entries[filepath.Clean(dir.Str)] = value.String() == t.Yes
		}
	}
	for dir := d.root; ; dir = filepath.Dir(dir) {
		if trusted, listed = entries[dir]; listed || !t.Inherited || dir == filepath.Dir(dir) {
			return trusted || !t.Inherited && entries[d.repo.Main()], listed && t.Inherited
		}
	}
}

// trustWaived reports whether the harness is set to ask for no trust. A setting in a file is only
// a default, and gives way to an entry for the folder.
func trustWaived(h *harness.Facts, listed bool) bool {
	for _, s := range h.Trust.Waivers {
		value := os.Getenv(s.Var)
		if s.File != "" && !listed {
			value = readConfig(h, inHome(h, s.File)).Get(s.Key).Raw
		}
		if value != "" {
			return s.Holds(value)
		}
	}
	return false
}

// readConfig reads one of a harness's JSON or TOML files. A missing or broken one sets nothing.
func readConfig(h *harness.Facts, path string) gjson.Result {
	data, _ := os.ReadFile(path)
	data = plain.TrimBOM(data)
	if filepath.Ext(path) == ".toml" {
		var tree map[string]any
		_ = toml.Unmarshal(data, &tree)
		data, _ = json.Marshal(tree)
	}
	if data = h.Uncomment(data); !gjson.ValidBytes(data) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(data)
}
