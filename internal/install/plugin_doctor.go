package install

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ratchet/adapters"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// A plugin is an installed copy of one.
type plugin struct {
	file, program string
	flag          string // of `ratchet install`, that writes this copy
	intact        bool
}

func (d *doctor) plugins(setup adapters.Setup) (found []plugin) {
	for i, file := range d.settings(setup) {
		text, _ := files.ReadSmall(file, maxSettings) // what cannot be read is not loaded either
		if program := pluginProgram(text); program != "" {
			if rel, ok := files.Under(d.root, file); ok {
				file = rel
			}
			found = append(found, plugin{file, program, []string{" --user", " --shared", ""}[i], sameText(text, pluginText(setup.Harness, program))})
		}
	}
	return found
}

func (d *doctor) checkPlugin(setup adapters.Setup) bool {
	found := d.plugins(setup)
	if len(found) == 0 {
		return false
	}
	install := "run `ratchet install --harness " + string(setup.Harness)
	for _, p := range found {
		d.plugin(setup, p, install+p.flag+"`")
	}
	if len(found) > 1 {
		d.add(Warn, fmt.Sprintf("%s and %s are both loaded, so the hook may fire twice", found[0].file, found[1].file), "uninstall one")
	}
	ofUser := found[0].flag == " --user"
	if setup.Harness == adapters.OpenCode {
		d.openCodeSwitches(setup, ofUser)
	}
	if ofUser {
		return true
	}
	if setup.Harness == adapters.Pi {
		d.piTrust(setup)
		d.add(Warn, "pi loads a project's extension only when it is started at the root, and says nothing elsewhere", install+" --user`")
	}
	repo, _ := git.At(d.root)
	for _, tree := range repo.Linked() {
		if files.Exists(tree) && !files.Exists(filepath.Join(tree, setup.Local)) && !files.Exists(filepath.Join(tree, setup.Shared)) {
			d.add(Warn, "the work tree "+tree+" has no plugin, so a session there is not guarded", install+"` there, or with --user")
		}
	}
	return true
}

func (d *doctor) plugin(setup adapters.Setup, p plugin, reinstall string) {
	if _, err := exec.LookPath(p.program); err != nil {
		d.add(Fail, fmt.Sprintf("%s runs %s, which is missing or not executable, so every tool call is denied", p.file, p.program),
			getHook+", then "+reinstall)
	} else if !p.intact {
		d.add(Warn, p.file+" was edited, or written by another version of ratchet, and may not guard", "delete it, and "+reinstall)
	} else if err := probePlugin(setup.Harness, p.program); err != nil {
		d.add(Fail, fmt.Sprintf("the hook that %s runs does not work: %v", p.file, err), getHook+", then "+reinstall)
	} else {
		d.add(OK, fmt.Sprintf("the hook that %s runs denied a write and passed a read, sent as the plugin sends them", p.file), "")
	}
}

// pluginProbes holds a payload for each form that a plugin sends. It takes a folder and a tool.
var pluginProbes = map[adapters.Harness][]string{
	adapters.OpenCode: {
		`{"hook":"tool.execute.before","directory":%s,"event":{"input":{"tool":%q,"sessionID":"doctor"},"output":{"args":{"filePath":"probe.txt"}}}}`,
		`{"hook":"execute.before","directory":%s,"event":{"tool":%q,"sessionID":"doctor","input":{"path":"probe.txt"}}}`,
	},
	adapters.Pi: {`{"ctx":{"cwd":%s,"sessionId":"doctor"},"event":{"type":"tool_call","toolName":%q,"input":{"path":"probe.txt"}}}`},
}

// probePlugin is [probe] for the program that a plugin runs.
func probePlugin(h adapters.Harness, program string) error {
	dir, err := scratchProject()
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	for _, form := range pluginProbes[h] {
		for _, tool := range []string{"write", "read"} {
			var out bytes.Buffer
			cmd := exec.CommandContext(ctx, program, string(h))
			cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader(fmt.Sprintf(form, jsonx.EncodeLine(dir), tool)), &out, &out
			switch code, err := proc.Run(cmd); {
			case err != nil:
				return err
			case tool == "write" && (code != 2 || !strings.Contains(out.String(), "probe.txt")):
				return fmt.Errorf("it did not deny a write made with no task (exit code %d, output %q)", code, plain.Clip(out.String(), 100))
			case tool == "read" && (code != 0 || out.Len() > 0):
				return fmt.Errorf("it did not pass a read in silence (exit code %d, output %q)", code, plain.Clip(out.String(), 100))
			}
		}
	}
	return nil
}

// openCodeSwitches reports what makes OpenCode skip the plugin in silence.
func (d *doctor) openCodeSwitches(setup adapters.Setup, ofUser bool) {
	for _, name := range []string{"OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"} {
		if on := slices.Contains([]string{"1", "true"}, strings.ToLower(os.Getenv(name))); on && (name == "OPENCODE_PURE" || !ofUser) {
			d.add(Fail, name+" is set, so OpenCode skips the plugin", "unset it")
		}
	}
	dirs := []string{setup.Home(os.Getenv)}
	if d.root != "" {
		dirs = append(dirs, d.root, filepath.Join(d.root, ".opencode"))
	}
	// The files may have comments, so they are searched and not parsed.
	comment, removal := regexp.MustCompile(`(?m)^\s*//.*$`), regexp.MustCompile(`"-([\w*]+)"`)
	for _, dir := range dirs {
		for _, name := range []string{"opencode.json", "opencode.jsonc"} {
			text, _ := files.ReadSmall(filepath.Join(dir, name), maxSettings) // a missing file turns nothing off
			for _, match := range removal.FindAllSubmatch(comment.ReplaceAll(text, nil), -1) {
				if ours, _ := path.Match(string(match[1]), "ratchet"); ours {
					d.add(Fail, fmt.Sprintf("%s has %s, which turns the plugin off in OpenCode 2", filepath.Join(dir, name), match[0]), "take that entry out")
				}
			}
		}
	}
}

// piTrust reads pi's record of trusted folders, where the nearest entry at or
// above the project counts. Granting trust is the user's to do.
func (d *doctor) piTrust(setup adapters.Setup) {
	var store map[string]*bool
	var settings struct{ DefaultProjectTrust string }
	data, _ := os.ReadFile(filepath.Join(setup.Home(os.Getenv), "trust.json"))
	_ = jsonx.Skim(data, &store) // a missing or broken file trusts nothing
	data, _ = os.ReadFile(filepath.Join(setup.Home(os.Getenv), "settings.json"))
	_ = jsonx.Skim(data, &settings) // likewise
	dir := d.root
	for store[dir] == nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if entry := store[dir]; entry != nil && *entry || entry == nil && settings.DefaultProjectTrust == "always" {
		d.add(OK, "the folder is trusted", "")
		return
	}
	d.add(Fail, "the folder is not trusted, so `pi -p` skips the extension and says nothing",
		"start `pi` here and trust the folder (/trust), or run `ratchet install --harness pi --user`")
}
