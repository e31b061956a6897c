package install

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"

	"ratchet/adapters"
	"ratchet/internal/jsonx"
)

// This file installs into the harnesses that load a plugin: one file, all ours.

var (
	//go:embed plugins/opencode.js
	openCodePlugin []byte
	//go:embed plugins/pi.ts
	piPlugin []byte
)

// programLine begins the one line of a plugin that differs between installations.
const programLine = "\nconst program = "

// pluginText returns the harness's plugin, made to run program.
func pluginText(h adapters.Harness, program string) []byte {
	line := func(program string) []byte {
		return append([]byte(programLine), bytes.TrimSpace(jsonx.EncodeLine(program))...)
	}
	text := openCodePlugin
	if h == adapters.Pi {
		text = piPlugin
	}
	return bytes.Replace(text, line(adapters.HookProgram), line(program), 1)
}

// pluginProgram is the reverse of [pluginText]. It returns "" for another's file.
func pluginProgram(text []byte) (program string) {
	_, rest, _ := bytes.Cut(text, []byte(programLine))
	_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&program) // what is no string names no program
	return program
}

// addPlugin plans the plugin. It refuses a file that is not as we left it,
// since to go on would be to report a guard that may not be there.
func (p *Plan) addPlugin(setup adapters.Setup, program string, shared bool) error {
	file := p.place.settings(setup, shared)
	s, err := p.step(file)
	if err == nil {
		err = p.addWhole(setup.Harness, s, pluginText(setup.Harness, program))
	}
	switch {
	case err != nil:
		return err
	case s.Note != "":
		return fmt.Errorf("%s is not as ratchet wrote it, so nothing was changed; move or delete it, and run this again", file)
	case file == setup.Local:
		return p.exclude(setup.Harness, file)
	}
	return nil
}
