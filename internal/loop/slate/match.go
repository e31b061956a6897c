package slate

import (
	"bytes"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// Match gives the work's evidence the same file names as the bar's, if it can, and reports
// whether a pick between them is then blind. No file gets a name that misstates its format.
func Match(ours, bar files.Tree) (_, _ files.Tree, blind bool) {
	if len(ours) == 1 && len(bar) == 1 {
		name := "evidence" + path.Ext(bar.Names()[0])
		ours = files.Tree{name: ours[ours.Names()[0]]}
		bar = files.Tree{name: bar[bar.Names()[0]]}
	}
	shown, blind := files.Tree{}, true
	for name, file := range ours {
		twin, found := bar[name]
		if ext := path.Ext(name); found && !sameFormat(ext, file.Data, twin.Data) {
			if len(ours) == 1 {
				name = strings.TrimSuffix(name, ext)
			}
			name, blind = name+extension(file.Data), false
		}
		shown[name] = file
	}
	twins := files.Tree{} // our files that the bar has too; the rest are for the judges
	for name := range bar {
		file, found := shown[name]
		twins[name], blind = file, blind && found
	}
	if !blind {
		return shown, bar, false
	}
	return twins, bar, true
}

// sameFormat reports whether two files can pass for one kind under an extension. Any text can be
// Markdown or source code, but not any text is a page or a picture.
func sameFormat(ext string, a, b []byte) bool {
	textual := func(data []byte) bool { return plain.IsText(data) && extension(data) != ".pdf" }
	markup := slices.Contains([]string{".html", ".htm", ".svg"}, strings.ToLower(ext))
	return extension(a) == extension(b) || !markup && textual(a) && textual(b)
}

var svg = regexp.MustCompile(`(?is)^(<\?.*?>\s*|<!--.*?-->\s*|<!doctype svg.*?>\s*)*<svg\b`)

// extension returns the file name extension that fits data.
func extension(data []byte) string {
	_, sniffed, _ := strings.Cut(http.DetectContentType(data), "/")
	switch text := bytes.TrimSpace(plain.TrimBOM(data)); {
	case !plain.IsText(data) && strings.ContainsAny(sniffed, "-;"): // as in "octet-stream"
		return ".bin"
	case !plain.IsText(data) || sniffed == "pdf":
		return "." + sniffed
	case svg.Match(text):
		return ".svg"
	case bytes.HasPrefix(text, []byte("<")):
		return ".html"
	}
	return ".txt"
}
