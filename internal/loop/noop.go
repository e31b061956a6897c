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

// Kinds of file, by extension or name, in which more of the whitespace has meaning.
var (
	indented = strings.Fields(".py .pyi .yaml .yml .md .rst .hs .elm .nim .fs .coffee .sass " +
		".styl .pug .haml .slim .gd .tsv .mk makefile gnumakefile justfile")
	// In these, the text needs no quotes, so the spaces between its words are part of it.
	unquoted = strings.Fields(".txt .csv .tsv .md .rst .yaml .yml .ini .env .properties")
	verbatim = strings.Fields(".diff .patch .golden .snap")
)

// material reports whether a change to a file is more than meaningless whitespace. In doubt it is:
// a duel costs less than a change that is thrown away.
func material(name, before, after string) bool {
	name = strings.ToLower(path.Base(name))
	among := func(kinds []string) bool {
		return slices.Contains(kinds, name) || slices.Contains(kinds, path.Ext(name))
	}
	if !plain.IsText([]byte(before+after)) || among(verbatim) {
		return true
	}
	return !slices.Equal(significant(before, among), significant(after, among))
}

// significant returns a text's lines, less the whitespace that surely means nothing.
func significant(text string, among func(kinds []string) bool) (kept []string) {
	text = strings.ReplaceAll(strings.TrimRight(text, " \t\r\n"), "\r\n", "\n")
	lines := strings.Split(text, "\n")
	first, last := longStrings(lines)
	for i, line := range lines {
		words := strings.TrimSpace(line)
		indent := line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]
		switch {
		case first <= i && i < last: // it ends inside a string
			words += line[len(indent)+len(words):]
		case words == "":
			continue
		case !among(unquoted):
			words = squeezeOutsideQuotes(words)
		}
		if among(indented) || first < i && i <= last {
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
