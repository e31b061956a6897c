package install

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/plain"
)

// codexConfig is what matters to us in a config.toml of Codex.
type codexConfig struct {
	Features struct {
		Hooks *bool
		TTY   *bool `toml:"unified_exec_tty"`
	}
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	}
	Hooks struct {
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool
		}
	}
}

func (d *doctor) codexConfig(path string) (config codexConfig) {
	data, _ := os.ReadFile(path) // a missing file sets nothing
	if err := toml.Unmarshal(plain.TrimBOM(data), &config); err != nil {
		d.add(Fail, fmt.Sprintf("%s is unreadable: %v", path, err), "mend that file")
	}
	return config
}

// A codexSource is a hooks file of Codex that has our hooks.
type codexSource struct {
	source
	path string
	data []byte
}

func (d *doctor) codexSources(paths []string) (sources []codexSource) {
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !bytes.Contains(data, []byte(adapters.HookProgram)) {
			continue
		}
		s := codexSource{source{file: path, ofUser: i == 0}, path, data}
		if rel, ok := files.Under(d.root, path); ok {
			s.file = rel
		}
		if err = cmp.Or(err, codexTakes(data)); err != nil {
			d.add(Fail, fmt.Sprintf("%s is skipped, hooks and all: %v", s.file, err), "mend that file")
		} else if s.Hooks, _ = adapters.Codex.ReadHooks(data); len(s.Programs) > 0 { // it has been parsed
			sources = append(sources, s)
		}
	}
	return sources
}

func (d *doctor) checkCodex(setup adapters.Setup) bool {
	home, main := setup.Home(os.Getenv), ""
	paths := []string{filepath.Join(home, setup.User)}
	if d.root != "" {
		repo, _ := git.At(d.root)
		main = cmp.Or(repo.Main(), d.root)
		paths = append(paths, filepath.Join(main, setup.Shared))
	}
	sources := d.codexSources(paths)
	if len(sources) == 0 {
		return false
	}
	userFile := filepath.Join(home, "config.toml")
	user := d.codexConfig(userFile)
	trusted := cmp.Or(user.Projects[d.root].Trust, user.Projects[main].Trust) == "trusted"
	shut := Fail // a shut gate is only worth a warning once the user's own hook is known to run
	for _, s := range sources {
		reinstall := "`ratchet install --harness codex"
		if s.ofUser {
			reinstall += " --user"
		} else if s.Programs[adapters.Before] == adapters.HookProgram {
			reinstall += " --shared"
		}
		d.source(setup, s.source, reinstall+"`")
		if !s.ofUser {
			d.codexProject(setup, trusted, shut)
		}
		if d.codexApproval(setup, s, user, shut) {
			shut = Warn
		}
	}
	d.codexFeatures(setup, user, userFile, trusted)
	return true
}

func (d *doctor) codexProject(setup adapters.Setup, trusted bool, shut Level) {
	if trusted {
		d.add(OK, "the folder is trusted", "")
	} else {
		d.add(shut, "the folder is not trusted, so Codex skips the project's hook and says nothing", "start `codex` here and accept its trust prompt")
	}
	if !files.Exists(filepath.Join(d.root, setup.HomeDir)) {
		d.add(shut, "this worktree has no .codex folder, so Codex skips the main checkout's hook", "run `ratchet install --harness codex` here")
	}
}

// codexEvents has the names under which Codex records an approval.
var codexEvents = map[adapters.Moment]string{
	adapters.Before: "pre_tool_use", adapters.After: "post_tool_use", adapters.Prompt: "user_prompt_submit", adapters.Stop: "stop",
}

// codexApproval reports whether the user has approved each of our hooks in a file, as it now stands.
func (d *doctor) codexApproval(setup adapters.Setup, s codexSource, user codexConfig, shut Level) bool {
	var lacking []string
	for _, when := range setup.Moments {
		approved := false
		for i, g := range gjson.GetBytes(s.data, "hooks."+string(when)).Array() {
			for j, h := range g.Get("hooks").Array() {
				state := user.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", s.path, codexEvents[when], i, j)]
				approved = approved || h.Get("command").Str == adapters.Codex.Command(s.Programs[when], when) &&
					state.Hash == codexHash(when, g, h) && !isOff(state.Enabled)
			}
		}
		if !approved {
			lacking = append(lacking, string(when))
		}
	}
	if len(lacking) > 0 {
		d.add(shut, fmt.Sprintf("hooks in %s are not approved as they stand (%s), so Codex skips them and says nothing", s.file, strings.Join(lacking, ", ")),
			"start `codex`, type /hooks, and approve ratchet's")
		return false
	}
	d.add(OK, "the hooks in "+s.file+" are approved", "")
	return true
}

// codexHash is the digest by which Codex knows a handler: that of its fields as JSON, with sorted keys.
func codexHash(when adapters.Moment, group, h gjson.Result) string {
	type handler struct {
		Async     bool   `json:"async"`
		Command   string `json:"command"`
		OnFailure string `json:"onFailure,omitempty"`
		Status    string `json:"statusMessage,omitempty"`
		Timeout   int64  `json:"timeout"`
		Type      string `json:"type"`
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // these types always encode
		Event   string    `json:"event_name"`
		Hooks   []handler `json:"hooks"`
		Matcher string    `json:"matcher,omitempty"`
	}{codexEvents[when], []handler{{
		h.Get("async").Bool(), h.Get("command").Str, h.Get("onFailure").Str, h.Get("statusMessage").Str, cmp.Or(h.Get("timeout").Int(), 600), h.Get("type").Str,
	}}, group.Get("matcher").Str})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

// codexFeatures checks the switches that bear on hooks. A trusted project's outrank the user's.
func (d *doctor) codexFeatures(setup adapters.Setup, user codexConfig, userFile string, trusted bool) {
	features, hooksFile := user.Features, userFile
	if projectFile := filepath.Join(d.root, setup.HomeDir, "config.toml"); trusted {
		project := d.codexConfig(projectFile).Features
		if features.TTY = cmp.Or(project.TTY, features.TTY); project.Hooks != nil {
			features.Hooks, hooksFile = project.Hooks, projectFile
		}
	}
	if isOff(features.Hooks) {
		d.add(Fail, hooksFile+" sets hooks = false, which turns off every hook", "take that line out")
	}
	if !isOff(features.TTY) {
		d.add(Warn, "what the agent types into a running terminal reaches no hook; `ratchet done` still finds what that changes",
			"set `unified_exec_tty = false` under [features] in "+userFile)
	}
}

// Advice returns what the user has to do, after installing, before those harnesses run the hook.
func Advice(setups []adapters.Setup, forUser bool) (advice string) {
	switch {
	case among(setups, adapters.Codex) && forUser:
		advice = " Codex runs it only once you approve it: start `codex` and type /hooks."
	case among(setups, adapters.Codex):
		advice = " Codex runs it only in a trusted folder, once you approve it: start `codex` here, accept its trust prompt and type /hooks."
	}
	if among(setups, adapters.Pi) && !forUser {
		advice += " pi loads it only when started at the root of a trusted folder: start `pi` here and type /trust."
	}
	if among(setups, T3) {
		advice += " T3 Code asks for no provider's trust or approval: `ratchet doctor --harness t3` lists what to grant in a terminal."
	}
	return advice
}
