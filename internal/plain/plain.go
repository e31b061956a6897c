// Package plain makes text from users and models safe to show in a terminal, a one-line reason or
// a command to copy. Start with [Line].
package plain

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes the characters that would break a line, control a terminal or
// reorder what is shown. Other scripts are left as they are.
func Line(s string) string {
	if !strings.ContainsFunc(s, needsEscape) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if needsEscape(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func needsEscape(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' ||
		r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Clip returns s as a [Line] of at most n bytes. It cuts from the middle,
// because a path's two ends matter most.
func Clip(s string, n int) string {
	const gap = "..."
	s = Line(s)
	if len(s) <= n {
		return s
	}
	head := max(n-len(gap), 0) / 2
	tail := len(s) - head
	for head > 0 && !utf8.RuneStart(s[head]) {
		head--
	}
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
	}
	return s[:head] + gap + s[tail:]
}

// List joins the first few items, each as [fmt.Print] would show it, and counts the rest.
func List[T any](items []T, few int) string {
	var shown []string
	for _, item := range items[:min(len(items), few)] {
		shown = append(shown, fmt.Sprint(item))
	}
	list := Line(strings.Join(shown, ", "))
	if len(items) > few {
		list += fmt.Sprintf(" and %d more", len(items)-few)
	}
	return list
}

// Count writes a number with a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Word quotes s, if it needs it, as one word for a POSIX shell.
func Word(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+:,@", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Quote makes text a Markdown quotation, so that no line of it reads as ours.
func Quote(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		lines = append(lines, strings.TrimSpace("> "+Line(line)))
	}
	return strings.Join(lines, "\n")
}

// Code makes a Markdown code span that no backtick in s can close.
func Code(s string) string {
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + Line(s) + fence
}

// Squeeze turns each run of blank space into one space, and trims both ends.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// TrimBOM removes the mark that some editors put before UTF-8 text.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// IsText reports whether data is text, in any encoding that extends ASCII. Like git, it treats a
// NUL byte as the sign of a binary file.
func IsText(data []byte) bool { return bytes.IndexByte(data, 0) < 0 }
