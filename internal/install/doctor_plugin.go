package install

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file checks a harness that loads a plugin.

func (d *doctor) checkPlugin(h *harness.Facts) bool {
	var own []source
	for _, s := range d.sources(h) {
		if s.program = pluginProgram(s.data); s.program == "" {
			continue
		}
		own = append(own, s)
		_, err := exec.LookPath(s.program)
		if err != nil || sameText(s.data, pluginText(h, s.program)) {
			d.try(h, s, plain.Word(s.program)+" "+h.ID)
		} else {
			d.add(Warn, s.file+" was edited, or written by another version of ratchet, "+
				"and may not guard", "delete it, and "+d.reinstall(s))
		}
	}
	if own == nil {
		return false
	}
	if len(own) > 1 {
		d.add(Warn, own[0].file+" and "+own[1].file+" are both loaded, so the hook may fire twice",
			"uninstall one")
	}
	d.checkLoading(h, own, own[0].ofUser)
	d.checkPluginLists(h)
	for _, tree := range d.repo.Linked() {
		hasPlugin := layout.Has(tree, h.Local) || layout.Has(tree, h.Shared)
		if !own[0].ofUser && files.Exists(tree) && !hasPlugin {
			d.add(Warn, "the work tree "+tree+" has no plugin, so a session there is not guarded",
				runInstall(h.ID)+" there, or with --user")
		}
	}
	return true
}

// checkPluginLists reports each entry that turns the plugin off.
func (d *doctor) checkPluginLists(h *harness.Facts) {
	dirs := []string{h.Home(os.Getenv)}
	if top, _, _ := strings.Cut(h.Shared, "/"); d.root != "" {
		dirs = append(dirs, d.root, filepath.Join(d.root, top))
	}
	removal := regexp.MustCompile(`"-([\w*]+)"`)
	for _, dir := range dirs {
		for _, name := range h.PluginLists {
			file := filepath.Join(dir, name)
			text, _ := files.ReadSmall(file, maxSettings) // a missing file turns nothing off
			for _, match := range removal.FindAllSubmatch(h.Uncomment(text), -1) {
				if ours, _ := path.Match(string(match[1]), command.Program); ours {
					d.add(Fail, file+" has "+string(match[0])+", which turns the plugin off",
						"take that entry out")
				}
			}
		}
	}
}
