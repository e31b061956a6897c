package slate

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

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

// structured has the extensions of the text formats that not any text can pass for.
var structured = strings.Fields(".html .htm .xhtml .svg .xml .rss .atom .json .ipynb .geojson " +
	".gltf .har .pdf .ps .eps .rtf .ppm .pgm .pbm")

// sameFormat reports whether two files can pass for one kind under an extension. Any text can be
// Markdown or source code, but not any text is a page or a picture.
func sameFormat(ext string, a, b []byte) bool {
	textual := func(data []byte) bool { return plain.IsText(data) && extension(data) != ".pdf" }
	return extension(a) == extension(b) ||
		!slices.Contains(structured, strings.ToLower(ext)) && textual(a) && textual(b)
}

// fragment matches a part of a page, which need not begin with one of the usual tags.
var fragment = regexp.MustCompile(`(?s)^\s*<[a-zA-Z!].*</[a-zA-Z][\w-]*>\s*$`)

// extension returns the file name extension that fits data.
func extension(data []byte) string {
	data = plain.TrimBOM(data)
	switch ext := mimetype.Detect(data).Extension(); {
	case ext != ".txt" || !fragment.Match(data):
		return cmp.Or(ext, ".bin")
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("<svg")): // with no xmlns
		return ".svg"
	}
	return ".html"
}
