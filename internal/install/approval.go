package install

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
)

// This file checks a harness whose user must approve each hook. The records are in Codex's form.

// checkApproval reports whether the user's own hook is approved, and so known to run.
func (d *doctor) checkApproval(h *harness.Facts, own []source) (userHook bool) {
	userFile := inHome(h, h.SwitchFile)
	data, _ := os.ReadFile(userFile)
	if toml.Unmarshal(plain.TrimBOM(data), new(struct{})) != nil {
		d.add(Fail, userFile+" is unreadable: it is not valid TOML", "fix that file")
	}
	user, level := readConfig(h, userFile), Fail
	for _, s := range own {
		if s.managed { // it needs no approval
			level, userHook = Warn, true
			continue
		}
		if !s.ofUser && !layout.Has(d.root, h.HomeDir) {
			d.add(level, "this worktree has no "+h.HomeDir+" folder, so "+h.Title+
				" skips the main checkout's hook", runInstall(h.ID)+" here")
		}
		if lacking := unapproved(h, s, user.Get("hooks.state").Map()); lacking != nil {
			d.add(level, "hooks in "+s.file+" are not approved as they stand ("+
				strings.Join(lacking, ", ")+"), so "+h.Title+" skips them and says nothing",
				"start `"+h.ID+"`, type /hooks, and approve ratchet's")
			continue
		}
		d.add(OK, "the hooks in "+s.file+" are approved", "")
		if s.ofUser {
			level, userHook = Warn, true
		}
	}

	// A trusted project's features outrank the user's.
	feature := func(name string) (off bool, file string) {
		key := "features." + name
		file = filepath.Join(d.root, h.HomeDir, h.SwitchFile)
		if trusted, _ := d.trusted(h); !trusted || !readConfig(h, file).Get(key).Exists() {
			file = userFile
		}
		return readConfig(h, file).Get(key).Type == gjson.False, file
	}
	if off, file := feature("hooks"); off {
		d.add(Fail, file+" sets hooks = false, which turns off every hook", "take that line out")
	}
	if off, _ := feature("unified_exec_tty"); !off {
		d.add(Warn, "what the agent types into a running terminal reaches no hook; `ratchet done` "+
			"still lists what that changes",
			"set `unified_exec_tty = false` under [features] in "+userFile)
	}
	return userHook
}

// unapproved returns the events for which our hook in a file, as it now stands, is not approved.
func unapproved(h *harness.Facts, s source, approvals map[string]gjson.Result) (events []string) {
	for _, event := range h.Events {
		when, approved := adapters.Moment(event), false
		name := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(event, "_$0"))
		ours := adapters.Harness(h.ID).Command(s.Programs[when], when)
		for i, g := range gjson.GetBytes(s.data, "hooks."+event).Array() {
			for j, k := range g.Get("hooks").Array() {
				approval := approvals[fmt.Sprintf("%s:%s:%d:%d", s.path, name, i, j)]
				approved = approved || approval.Get("enabled").Type != gjson.False &&
					k.Get("command").Str == ours &&
					approval.Get("trusted_hash").Str == hookHash(name, g, k)
			}
		}
		if !approved {
			events = append(events, event)
		}
	}
	return events
}

// hookHash is how an approval names a hook: the digest of its fields as JSON, with sorted keys.
func hookHash(event string, group, k gjson.Result) string {
	type handler struct {
		Async     bool   `json:"async"`
		Command   string `json:"command"`
		OnFailure string `json:"onFailure,omitempty"`
		Status    string `json:"statusMessage,omitempty"`
		Timeout   int64  `json:"timeout"`
		Type      string `json:"type"`
	}
	text := jsonx.EncodeLine(struct {
		Event   string    `json:"event_name"`
		Hooks   []handler `json:"hooks"`
		Matcher string    `json:"matcher,omitempty"`
	}{event, []handler{{
		k.Get("async").Bool(), k.Get("command").Str, k.Get("onFailure").Str,
		k.Get("statusMessage").Str, cmp.Or(k.Get("timeout").Int(), 600), k.Get("type").Str,
	}}, group.Get("matcher").Str})
	return "sha256:" + files.Hash(bytes.TrimSpace(text))
}
