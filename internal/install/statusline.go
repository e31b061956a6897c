package install

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"mvdan.cc/sh/v3/shell"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
)

// Claude Code reports a session's cost only to its status line, and has only one such
// line. So ours takes its place, and runs the one that was there.

const (
	statusPath  = "statusLine.command"
	statusWords = " cost --status-line"
	statusThen  = " --then "
)

// InStatusLine is a variable to set for a status line that ours runs, since that
// may be a script that runs ours.
const InStatusLine = "RATCHET_IN_STATUS_LINE"

// UserStatusLine returns the command of the status line in the user's own
// settings, or "". Ours runs it when it is given no other, so a project's
// settings need not name it, and a later change to it is followed.
func UserStatusLine() string {
	for _, h := range harnesses(func(h *harness.Facts) bool { return h.StatusLine }) {
		if home := h.Home(os.Getenv); home != "" && os.Getenv(InStatusLine) == "" {
			return theirStatusLine(filepath.Join(home, h.User))
		}
	}
	return ""
}

// theirStatusLine returns the status line of a settings file, less our part of it.
func theirStatusLine(path string) string {
	data, _ := files.ReadSmall(path, maxSettings) // a missing file has none
	command := gjson.GetBytes(plain.TrimBOM(data), statusPath).Str
	_, rest, ours := strings.Cut(command, statusWords)
	if !ours {
		return command
	}
	words, err := shell.Fields(rest, os.Getenv)
	if err == nil && len(words) == 2 && strings.HasPrefix(rest, statusThen) {
		return words[1]
	}
	if strings.Contains(rest, "--then") { // the user edited it, so it counts as theirs
		return command
	}
	return ""
}

// addStatusLine sets our status line. That runs the file's own line, or else outranked, the line
// of a file with lower priority. It notes in e what it did.
func (d *document) addStatusLine(e *entry, outranked string) (err error) {
	line, own := d.get("statusLine"), d.get(statusPath)
	if line.Exists() && own.Type != gjson.String || strings.Contains(own.Str, statusWords) {
		return nil // it is ours already, or of a kind that cannot be chained
	}
	if own.Exists() {
		outranked = own.Str
	}
	e.Status, e.Theirs = ratchetBeside(e.Program)+statusWords, own.Raw
	if strings.TrimSpace(outranked) != "" {
		e.Status += statusThen + plain.Word(outranked)
	}
	command := strings.TrimSpace(string(jsonx.EncodeLine(e.Status)))
	if line.Exists() {
		d.text, err = sjson.SetRaw(d.text, statusPath, command)
	} else {
		d.add("", "statusLine", []byte(`{"type":"command","command":`+command+"}"))
	}
	return err
}

// removeStatusLine restores the line that e replaced, unless the user has changed it since.
func (d *document) removeStatusLine(e entry) (err error) {
	switch {
	case e.Status == "" || d.get(statusPath).Str != e.Status:
	case e.Theirs == "":
		d.delete("statusLine")
	default:
		d.text, err = sjson.SetRaw(d.text, statusPath, e.Theirs)
	}
	return err
}
