// Package slate makes evidence blind: it strips what reveals a side's origin,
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
	Commits []string          // ids to remove, even if abbreviated
	Words   []string          // the builders' descriptions of their work
	// From and To bound the times to remove. Any other is the work's own content.
	From, To time.Time
	// Source is text from the side's own files. A time that is written there is kept, unless it has
	// seconds, which suggests a clock and not a writer.
	Source string
}

var (
	ticketID = regexp.MustCompile(`\b(builder|preparer|judge|critic)-[0-9a-f]{12}\b`)
	hexRun   = regexp.MustCompile(`[0-9a-f]{7,64}`)
	stamp    = regexp.MustCompile(
		`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?( ?(Z|[+-]\d\d:?\d\d))?` + // ISO 8601
			`|\b[A-Z][a-z]{2} +\d{1,2} \d\d:\d\d(:\d\d( [A-Z]{2,5})? \d{4})?` + // date and ls -l
			`|\b\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d` + // HTTP
			`|\b\d{10}(\d{3}){0,3}\b`) // Unix time
)

// minWords is the shortest direction that is taken out. A shorter one, such as
// "faster", is as likely to be the work's own text.
const minWords = 12

// Text scrubs one text.
func (s Scrubber) Text(text string) string {
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	for _, place := range slices.SortedFunc(maps.Keys(s.Places), longestFirst) {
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
		inRun := func(id string) bool { return strings.Contains(run, id[:7]) }
		if slices.ContainsFunc(s.Commits, inRun) {
			return "[commit]"
		}
		return run
	})
	return stamp.ReplaceAllStringFunc(text, func(found string) string {
		written := strings.Count(found, ":") == 1 && strings.Contains(s.Source, found)
		if !written && s.during(found) {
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
// picture that [CleanPNG] refuses is replaced by a note.
func (s Scrubber) Tree(raw files.Tree) files.Tree {
	clean := files.Tree{}
	pictures := map[string][]byte{} // a calibration pack has many copies of each
	for _, name := range raw.Names() {
		data := raw[name].Data
		if cleaned, ok := pictures[string(data)]; ok {
			data = cleaned
		} else if IsPNG(data) {
			cleaned, err := CleanPNG(data)
			if err != nil {
				name += ".txt"
				cleaned = fmt.Appendf(nil, "This picture was left out: %v.\n", err)
			} else {
				pictures[string(data)] = cleaned
			}
			data = cleaned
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
	opaque := func(f files.File) bool { return !plain.IsText(f.Data) && !IsPNG(f.Data) }
	for _, name := range Changed(a, b) {
		one, inA := a[name]
		other, inB := b[name]
		if !inA || !inB {
			found = append(found, "only one side has "+name)
		} else if opaque(one) || opaque(other) {
			found = append(found, name+" is not text, and is shown as it was captured")
		}
	}
	slices.Sort(found)
	return found
}

// Changed returns the names of the files in which two captures differ.
func Changed(a, b files.Tree) []string {
	names := slices.Compact(slices.Sorted(slices.Values(append(a.Names(), b.Names()...))))
	return slices.DeleteFunc(names, func(name string) bool {
		one, inA := a[name]
		other, inB := b[name]
		return inA && inB && bytes.Equal(one.Data, other.Data)
	})
}
