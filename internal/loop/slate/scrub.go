// Package slate makes evidence blind: it strips what tells one side's origin,
// draws the labels, and builds calibration packs. It evens out packaging only,
// never layout, type or wording. Start with [Scrubber] and [NewKey].
package slate

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// A Scrubber takes the marks of origin out of evidence.
type Scrubber struct {
	Places  map[string]string // paths and addresses, with what stands for each
	Commits []string          // whose ids go, however far they are cut short
	Words   []string          // the builders' own
	// From and To bound the times that go. Any other is the work's own content.
	From, To time.Time
	// Source is text from the side's own files. A time in it stays as well, unless
	// it is given to the second, as a clock would and a writer would not.
	Source string
}

var (
	ticketID = regexp.MustCompile(`\b(builder|preparer|judge|critic)-[0-9a-f]{12}\b`)
	hexRun   = regexp.MustCompile(`[0-9a-f]{7,64}`)
	stamp    = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?( ?(Z|[+-]\d\d:?\d\d))?` + // ISO 8601
		`|\b[A-Z][a-z]{2} +\d{1,2} \d\d:\d\d(:\d\d( [A-Z]{2,5})? \d{4})?` + // date and ls -l
		`|\b\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d` + // HTTP
		`|\b\d{10}(\d{3}){0,3}\b`) // since 1970
)

// minWords is the shortest direction that is taken out. A shorter one, such as
// "faster", is as likely to be the work's own text.
const minWords = 12

// Text scrubs one text.
func (s Scrubber) Text(text string) string {
	for _, place := range slices.SortedFunc(maps.Keys(s.Places), func(a, b string) int { return len(b) - len(a) }) {
		if place != "" {
			text = strings.ReplaceAll(text, place, s.Places[place])
		}
	}
	for _, words := range s.Words {
		if len(words) >= minWords {
			text = strings.ReplaceAll(text, words, "[note]")
		}
	}
	text = ticketID.ReplaceAllString(text, "[ticket]")
	text = hexRun.ReplaceAllStringFunc(text, func(run string) string {
		if slices.ContainsFunc(s.Commits, func(id string) bool { return strings.Contains(run, id[:7]) }) {
			return "[commit]"
		}
		return run
	})
	return stamp.ReplaceAllStringFunc(text, func(found string) string {
		if written := strings.Count(found, ":") == 1 && strings.Contains(s.Source, found); !written && s.during(found) {
			return "[time]"
		}
		return found
	})
}

// during reports whether a time falls in the run, in whatever zone it is given.
func (s Scrubber) during(text string) bool {
	from, to := s.From.Add(-24*time.Hour), s.To.Add(24*time.Hour)
	if seconds, err := strconv.ParseInt(text[:10], 10, 64); err == nil {
		return seconds > from.Unix() && seconds < to.Unix()
	}
	text = plain.Squeeze(strings.ReplaceAll(text, "/", "-"))
	for day := from; day.Before(to.Add(24 * time.Hour)); day = day.Add(24 * time.Hour) {
		for _, layout := range []string{time.DateOnly, "Jan 2 ", "Jan 02 ", "02 Jan 2006"} {
			if strings.HasPrefix(text, day.Format(layout)) {
				return true
			}
		}
	}
	return false
}

// Tree scrubs a side's evidence: its names, its text and its PNG pictures. A
// picture that [CleanPNG] refuses gives way to a note.
func (s Scrubber) Tree(raw files.Tree) files.Tree {
	clean := files.Tree{}
	for _, name := range raw.Names() {
		data := raw[name].Data
		if isPNG(data) {
			var err error
			if data, err = CleanPNG(data); err != nil {
				name, data = name+".txt", fmt.Appendf(nil, "This picture was left out: %v.\n", err)
			}
		} else if plain.IsText(data) {
			data = []byte(s.Text(string(data)))
		}
		name = s.Text(name)
		for _, taken := clean[name]; taken; _, taken = clean[name] {
			name += "+"
		}
		clean[name] = files.File{Data: data}
	}
	return clean
}

// Differences lists how two sides' packaging still differs.
func Differences(a, b files.Tree) (found []string) {
	for _, pair := range [][2]files.Tree{{a, b}, {b, a}} {
		for _, name := range pair[0].Names() {
			if _, both := pair[1][name]; !both {
				found = append(found, fmt.Sprintf("only one side has %s", name))
			} else if data := pair[0][name].Data; !plain.IsText(data) && !isPNG(data) && !bytes.Equal(data, pair[1][name].Data) {
				found = append(found, fmt.Sprintf("%s is not text, and is shown as it was captured", name))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Changed returns the files in which two captures of one side differ.
func Changed(a, b files.Tree) []string {
	names := slices.Compact(slices.Sorted(slices.Values(append(a.Names(), b.Names()...))))
	return slices.DeleteFunc(names, func(name string) bool {
		one, inA := a[name]
		other, inB := b[name]
		return inA && inB && bytes.Equal(one.Data, other.Data)
	})
}
