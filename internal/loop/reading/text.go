package reading

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// This file finds and shows the differences between the versions of a text.

// context is how many lines are shown before and after a difference.
const context = 3

// A text is one side's version of a file, in pieces: its lines, or the parts of a long one.
type text struct {
	side   string
	pieces []string
	lines  []int  // of each piece, from 1
	common []int  // the pieces that every side has; the nth of each side are the same
	shared []bool // by piece, whether it is one of those
}

// isText allows for a stray NUL, which is then shown escaped.
func isText(data []byte) bool {
	return plain.IsText(data) || utf8.Valid(data) && 20*bytes.Count(data, []byte{0}) < len(data)
}

// cut returns where a line's first piece ends. That depends on the bytes nearby, so a change in a
// long line moves few of its cuts.
func cut(line string) int {
	const shortest, longest, window = 60, 240, 8
	if len(line) <= longest {
		return len(line)
	}
	for at := shortest; at < longest; at++ {
		if utf8.RuneStart(line[at]) && (at > longest-utf8.UTFMax-1 ||
			crc32.ChecksumIEEE([]byte(line[at-window:at]))%40 == 0) {
			return at
		}
	}
	return longest
}

func split(v version) *text {
	t, number := &text{side: v.side}, 0
	for line := range strings.Lines(string(v.data)) {
		for number++; line != ""; {
			at := cut(line)
			t.pieces, t.lines, line = append(t.pieces, line[:at]), append(t.lines, number), line[at:]
		}
	}
	t.shared = make([]bool, len(t.pieces))
	return t
}

// candidates returns the places and the text of those pieces that the other side has somewhere.
// Leaving the rest out keeps the search short, however many lines have changed.
func candidates(pieces, other []string) (places []int, kept []string) {
	has := make(map[string]bool, len(other))
	for _, piece := range other {
		has[piece] = true
	}
	for i, piece := range pieces {
		if has[piece] {
			places, kept = append(places, i), append(kept, piece)
		}
	}
	return places, kept
}

// match returns, for each piece of a that lines up with one of b, that one's place.
func match(a, b []string) map[int]int {
	inA, keptA := candidates(a, b)
	inB, keptB := candidates(b, a)
	pairs, i, j := map[int]int{}, 0, 0
	end := lcs.Diff{Start: len(keptA)}
	for _, d := range append(lcs.DiffLines(keptA, keptB), end) {
		for ; i < d.Start; i, j = i+1, j+1 {
			pairs[inA[i]] = inB[j]
		}
		i, j = d.End, d.ReplEnd
	}
	return pairs
}

// align finds the pieces that all the versions have. Their order does not affect the result.
func align(versions []version) (texts []*text) {
	if len(versions) == 0 {
		return nil
	}
	least := slices.MinFunc(versions, func(a, b version) int { return bytes.Compare(a.data, b.data) })
	base := split(least).pieces
	var matches []map[int]int
	for _, v := range versions {
		t := split(v)
		texts, matches = append(texts, t), append(matches, match(base, t.pieces))
	}
	for i := range base {
		lacks := func(m map[int]int) bool { _, has := m[i]; return !has }
		if len(texts) > 1 && !slices.ContainsFunc(matches, lacks) {
			for n, t := range texts {
				t.common, t.shared[matches[n][i]] = append(t.common, matches[n][i]), true
			}
		}
	}
	return texts
}

// changeOf returns a digest of the pieces that differ on each side, and their size.
func changeOf(texts []*text) (digest string, size int) {
	var own []string
	for _, t := range texts {
		for i, piece := range t.pieces {
			if !t.shared[i] {
				own, size = append(own, t.side, piece), size+len(piece)
			}
		}
	}
	return files.Key(own...), size
}

// between returns the pieces from just after the common piece before first, up to the one at last.
func (t *text) between(first, last int) (from, to int) {
	if to = len(t.pieces); last < len(t.common) {
		to = t.common[last]
	}
	if first > 0 {
		from = t.common[first-1] + 1
	}
	return from, to
}

// differences returns a part for each place where the versions differ. Near ones are joined.
func differences(texts []*text) (parts []part) {
	if len(texts) == 0 {
		return nil
	}
	var places [][2]int
	for n := range len(texts[0].common) + 1 {
		differs := func(t *text) bool { from, to := t.between(n, n); return from < to }
		if !slices.ContainsFunc(texts, differs) {
			continue
		} else if k := len(places) - 1; k >= 0 && n-places[k][1] <= 2*context {
			places[k][1] = n
		} else {
			places = append(places, [2]int{n, n})
		}
	}
	for _, at := range places {
		parts = append(parts, part{render: func(room int) string { return show(texts, at, room) }})
	}
	return parts
}

// show gives each side the same room, and the same context.
func show(texts []*text, at [2]int, room int) string {
	const spaceOnly = "\nThis difference is in blank space or line endings.\n"
	room = (room - cost(spaceOnly)) / len(texts)
	var blocks string
	var squeezed []string
	for _, around := range []int{context, 0} {
		whole := true
		blocks, squeezed = "", nil
		for _, t := range texts {
			from, to := t.between(at[0], at[1])
			block, all := t.block(max(from-around, 0), min(to+around, len(t.pieces)), room)
			if blocks, whole = blocks+block, whole && all; all {
				squeezed = append(squeezed, plain.Squeeze(strings.Join(t.pieces[from:to], "")))
			}
		}
		if whole {
			break
		}
	}
	if len(texts) > 1 && len(squeezed) == len(texts) && len(slices.Compact(squeezed)) == 1 {
		blocks += spaceOnly
	}
	return blocks
}

// The margins of a line. They are wide enough that no line can end its block.
const sameMark, differsMark, goesOn = "    ", "  ! ", "…"

// block shows some pieces, and reports whether there was room for all.
func (t *text) block(from, to, room int) (string, bool) {
	if from == to {
		return "\n" + t.side + " has nothing here.\n", true
	}
	const frame = "\n%s, from line %d:\n```\n%s```\n"
	const note = "Left out for room: the rest, to line %d.\n"
	var body strings.Builder
	room -= cost(frame+note) + 40
	i := from
	for ; i < to; i++ {
		line := differsMark
		if t.shared[i] {
			line = sameMark
		}
		piece, ends := strings.CutSuffix(t.pieces[i], "\n")
		if line += visible(piece); !ends && i+1 < len(t.pieces) {
			line += goesOn
		}
		if cost(line+"\n") > room {
			if i == from { // no side is left with nothing
				body.WriteString(strings.ToValidUTF8(line[:min(max(room-4, 8), len(line))], "") + goesOn + "\n")
			}
			break
		}
		room -= cost(line + "\n")
		body.WriteString(line + "\n")
	}
	block := fmt.Sprintf(frame, t.side, t.lines[from], body.String())
	if i < to {
		block += fmt.Sprintf(note, t.lines[to-1])
	}
	return block, i == to
}

// visible escapes what could not be seen, or is not UTF-8. It keeps tabs.
func visible(line string) string {
	var b strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		switch char := line[:size]; {
		case r == '\t':
			b.WriteRune(r)
		case r == utf8.RuneError && size == 1 || r == '\uFEFF':
			b.WriteString(strings.Trim(strconv.QuoteToASCII(char), `"`))
		default:
			b.WriteString(plain.Line(char))
		}
		line = line[size:]
	}
	return b.String()
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Quotes reports whether a file has a quote, which may have been copied from it or from the
// document. Blank space is not compared exactly.
func Quotes(file []byte, quote string) bool {
	var shown strings.Builder
	for line := range strings.Lines(string(file)) {
		shown.WriteString(visible(strings.TrimRight(line, "\r\n")) + "\n")
	}
	bare := strings.NewReplacer(goesOn+"\n"+sameMark, "", goesOn+"\n"+differsMark, "",
		`\r`+"\n"+differsMark, "\n", "\n"+differsMark, "\n", `\r`+"\n", "\n").Replace(quote + "\n")
	bare = strings.TrimSuffix(strings.TrimPrefix(plain.Squeeze(bare), "! "), goesOn)
	has := func(text []byte) bool {
		return strings.Contains(plain.Squeeze(string(text)), plain.Squeeze(quote))
	}
	return has(file) || has(colourCode.ReplaceAll(file, nil)) ||
		bare != "" && strings.Contains(plain.Squeeze(shown.String()), bare)
}
