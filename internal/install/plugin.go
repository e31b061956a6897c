package install

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"path"

	"ratchet/internal/command"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
)

// This file installs into the harnesses that load a plugin: one file, all ours.

//go:embed plugins
var plugins embed.FS

// programLine begins the one line of a plugin that differs between installations.
const programLine = "\nconst program = "

// pluginText returns the harness's plugin, made to run program.
func pluginText(h *harness.Facts, program string) []byte {
	line := func(program string) []byte {
		return append([]byte(programLine), bytes.TrimSpace(jsonx.EncodeLine(program))...)
	}
	text, _ := plugins.ReadFile("plugins/" + h.ID + path.Ext(h.User)) // it is embedded
	return bytes.Replace(text, line(command.HookProgram), line(program), 1)
}

// pluginProgram is the reverse of [pluginText]. It returns "" for a file that is not ours.
func pluginProgram(text []byte) (program string) {
	_, rest, _ := bytes.Cut(text, []byte(programLine))
	_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&program) // on failure, it stays ""
	return program
}

// addPlugin plans the plugin. It refuses a file that was edited, which may no longer guard.
func (p *Plan) addPlugin(h *harness.Facts) error {
	file := p.file(h)
	s, err := p.step(file)
	if err == nil {
		err = p.addWhole(h.ID, s, pluginText(h, p.program))
	}
	switch {
	case err != nil:
		return err
	case s.Note != "":
		return fmt.Errorf("%s is not as ratchet wrote it, so nothing was changed; "+
			"move or delete it, and run this again", file)
	case file == h.Local:
		return p.exclude(h.ID, file)
	}
	return nil
}
