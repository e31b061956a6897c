package brief

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/kit"
	"ratchet/seal"
)

// This file writes a brief for the metric tier from the flags of `ratchet loop init`.

// A Sketch is all that such a brief needs. Its commands are lines for sh.
type Sketch struct {
	Goal    string
	Command string
	From    state.Source // the command's time, or its output
	Better  adjudicate.Direction
	Exact   bool
	Build   string
	Checks  []string
	Frozen  []string
	Cap     state.Cap
	Harness *harness.Facts // nil if the agent command is given later
}

// stopsReading matches a pipe that is closed early. Its writer's failure then means nothing.
var stopsReading = regexp.MustCompile(`\|\s*(head\b|grep\s+(-\S+\s+)*-\w*[qm])`)

// Files returns the brief and its scripts. The commands are to run in dir, a folder of the project.
func (s Sketch) Files(dir string) (files.Tree, error) {
	inDir := func(command string) string {
		if dir != "." {
			return "cd " + plain.Word("./"+dir) + " || exit\n" + command
		}
		return command
	}
	script := func(command string) files.File {
		head := "#!/bin/sh\n"
		if strings.Contains(strings.ReplaceAll(command, "||", ""), "|") &&
			!stopsReading.MatchString(command) {
			head = "#!/usr/bin/env bash\nset -o pipefail\n"
		}
		return files.File{Data: []byte(head + inDir(command) + "\n")}
	}
	tree := files.Tree{".gitignore": {Data: []byte("*\n")}, "metric.sh": script(s.Command)}
	var checks []string
	for i, command := range s.Checks {
		name := strings.TrimSuffix(fmt.Sprint("tests-", i+1), "-1")
		measure := "`" + plain.Clip(plain.Squeeze(command), 280) + "` passes"
		tree[name+".sh"], checks = script(command), append(checks, name)
		tree[name+".toml"] = files.File{Data: fmt.Appendf(nil,
			"version = 1\nbinding = true\nmeasure = %s\ntimeout = \"30m\"\n", tomlString(measure))}
	}
	if s.Build != "" {
		tree[seal.RunFile] = files.File{Data: jsonx.Encode(seal.Recipe{Build: inDir(s.Build)})}
	}
	t, err := template.New("sketch.toml").Funcs(template.FuncMap{"string": tomlString}).
		ParseFS(kit.Files, "sketch.toml")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, struct {
		Sketch
		Agent      *harness.Facts
		CheckNames []string
	}{s, cmp.Or(s.Harness, &harness.Facts{ID: "script"}), checks})
	tree[layout.Brief] = files.File{Data: text.Bytes()}
	return tree, err
}

// tomlString quotes text as JSON does, which TOML reads alike but for one character.
func tomlString(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(string(jsonx.EncodeLine(text))), "\x7f", `\u007f`)
}
