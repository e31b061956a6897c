package contract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ratchet/internal/plain"
)

// flatten normalises letter case and spacing. Converting to upper case first unifies the letters
// that have two lower-case forms, such as σ and ς.
func flatten(text string) string {
	return strings.ReplaceAll(strings.ToLower(strings.ToUpper(plain.Squeeze(text))), "ß", "ss")
}

// hasWord reports whether word is in text other than as part of a longer word.
func hasWord(text, word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	for at := 0; word != ""; at += size {
		i := strings.Index(text[at:], word)
		if i < 0 {
			break
		}
		at += i
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(word):])
		if (!joins(before) || !joins(first)) && (!joins(last) || !joins(after)) {
			return true
		}
	}
	return false
}

// joins reports whether r forms one word with its neighbours. In a script that puts no spaces
// between words, a word may end anywhere.
func joins(r rune) bool {
	return unicode.In(r, unicode.L, unicode.M, unicode.N) && r != 'ー' &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
