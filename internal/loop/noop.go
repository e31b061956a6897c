package loop

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"ratchet/internal/git"
	"ratchet/internal/plain"
)

// noOp reports whether two commits differ only in whitespace, if at all.
func noOp(repo git.Repo, from, to string) (bool, error) {
	diffs, err := repo.Diffs(from, to)
	for _, d := range diffs {
		if d.Modes[0] != d.Modes[1] || !strings.HasPrefix(d.Modes[0], "100") {
			return false, nil
		}
		before, after, err := d.Contents()
		if err != nil || material(d.Path, before, after) {
			return false, err
		}
	}
	return true, err
}

// Kinds of file, by extension. In any other kind, only blank lines and the whitespace at the end of
// a line mean nothing.
var (
	// In these, nor do indentation and the spaces between words, outside strings.
	freeForm = strings.Fields(".c .h .cc .cpp .hpp .cs .m .java .kt .go .rs .zig .swift .dart " +
		".js .jsx .mjs .cjs .ts .tsx .json .css .scss .less .html .htm .xml .svg .vue .svelte " +
		".php .rb .pl .lua .r .sql .tf .toml .proto .sh .bash .zsh .awk")
	// In these, nor do the spaces between words.
	indented = strings.Fields(".py .pyi .hs .elm .nim .fs .coffee .gd")
	// In these, a blank line ends a paragraph.
	prose = strings.Fields(".md .mdx .rst .adoc .tex")
	// In these, all of it has meaning.
	verbatim = strings.Fields(".diff .patch .golden .snap .csv .tsv")
	// These break on the wrong line ends, as does any file that begins with "#!".
	scripts = strings.Fields(".sh .bash .zsh .bat .cmd")
)

// material reports whether a change to a file is more than meaningless whitespace. In doubt it is:
// a duel costs less than a change that is thrown away.
func material(name, before, after string) bool {
	ext := strings.ToLower(path.Ext(name))
	howItRuns := func(text string) [2]bool {
		direct := strings.HasPrefix(text, "#!")
		picky := direct || slices.Contains(scripts, ext)
		return [2]bool{direct, picky && strings.Contains(text, "\r")}
	}
	return !plain.IsText([]byte(before+after)) || slices.Contains(verbatim, ext) ||
		howItRuns(before) != howItRuns(after) ||
		!slices.Equal(significant(before, ext), significant(after, ext))
}

// significant returns a text's lines, less the whitespace that surely means nothing.
func significant(text, ext string) (kept []string) {
	text = strings.ReplaceAll(strings.TrimRight(text, " \t\r\n"), "\r\n", "\n")
	lines, free := strings.Split(text, "\n"), slices.Contains(freeForm, ext)
	first, last := longStrings(lines)
	for i, line := range lines {
		words := strings.TrimSpace(line)
		indent := line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
		switch {
		case first <= i && i < last: // it ends inside a string
			words += line[len(indent)+len(words):]
		case words == "" && slices.Contains(prose, ext) && len(kept) > 0 && kept[len(kept)-1] != "":
			indent = ""
		case words == "":
			continue
		case free || slices.Contains(indented, ext):
			words = squeezeOutsideQuotes(words)
		}
		if !free || first < i && i <= last {
			words = indent + words
		}
		kept = append(kept, words)
	}
	return kept
}

// quotes are what may begin or end a string, a regular expression or the text of a page.
const quotes = "\"'`/\\<>"

// squeezeOutsideQuotes keeps a line as it is from its first quote to its last.
func squeezeOutsideQuotes(line string) string {
	first, last := strings.IndexAny(line, quotes), strings.LastIndexAny(line, quotes)
	if first < 0 || first == last {
		return plain.Squeeze(line)
	}
	// The letter keeps a space that comes before the quote.
	return plain.Squeeze(line[:first]+"x") + line[first:last] + plain.Squeeze(line[last:])
}

var (
	comment     = regexp.MustCompile(`^\s*(#|//|--|/?\*)`)
	escape      = regexp.MustCompile(`\\.`)
	shortString = regexp.MustCompile("\"[^\"]*\"|'[^']*'|`[^`]*`")
	longQuote   = regexp.MustCompile(`"""|'''|</?(pre|textarea)\b`)
	hereDoc     = regexp.MustCompile(`<<[-~<]? ?['"]?[A-Z_]{2}|<<[-~]?['"]?[a-zA-Z_]`)
)

// longStrings returns the first and last lines that may be part of a string of several lines. It
// knows no language, so it takes in all that lies between two such strings.
func longStrings(lines []string) (first, last int) {
	first = len(lines)
	for i, line := range lines {
		if comment.MatchString(line) && first > i {
			continue
		}
		unpaired := shortString.ReplaceAllString(escape.ReplaceAllString(line, ""), "")
		switch {
		case hereDoc.MatchString(line):
			return min(first, i), len(lines)
		case longQuote.MatchString(line) || strings.ContainsAny(unpaired, "\"'`"):
			first, last = min(first, i), i
		}
	}
	return first, last
}
