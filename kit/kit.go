// Package kit holds the text that the loop hands to models and people: a packet
// for each record that a child makes, the skill and roles, example briefs, the
// floors' criterion files, and drive.sh. Start with [Packet.Render] and [ForHarness].
//
// A packet is rendered from a [Packet] and from nothing else. It has no field
// for a builder's explanation, so none can reach a critic or a judge.
package kit

import (
	"bytes"
	"embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"ratchet/internal/plain"
)

// Files has drive.sh, sketch.toml, briefs/*.toml, packets/*.md, roles/ and skill/SKILL.md.
//
//go:embed drive.sh sketch.toml briefs floors packets roles skill
var Files embed.FS

// A Packet is what one child is told. Each template uses the fields of its role.
type Packet struct {
	Ticket   string
	Folder   string // its own, absolute
	Minutes  int    // the time that it has left
	Criteria []Criterion
	Sides    int      // how many a run-off has
	Aims     []string // the criteria that the gap is about
	Digest   bool     // evidence comes with a reading.md
	Follows  bool     // the child has just had a packet with the same criteria

	// Not for judges.
	Goal       string
	Bar        Bar
	Gap        string
	GapFiles   []string // that show it
	Recipe     string   // how to build and run the work, as in run.json
	Served     bool     // the work is a server
	FirstRound bool

	Pieces  []Note // the one that the round is for, or all of them
	Compare string // in the gauntlet, how to compare the piece with its bar

	Tries []string // the probe's commands

	// For builders.
	Lead        string
	Conflicts   []string // files, if the assignment is to finish a merge
	Urgent      []string // what the last critic marked P0
	MayEscalate bool
	Failing     []Note  // measurements that fall short
	Tried       []Note  // directions, and how each ended
	Lost        []Note  // criteria, and the judges' evidence
	Checks      []Note  // names, and what each measures
	Metric      *Metric // in the metric tier
	FloorSteps  string  // the name of its copy of the floors' steps, if there are any

	// For preparers and critics.
	Missed    []string // criteria on which judges failed the packs
	States    []string // the work's own
	Visit     []string // to report on
	Axes      []Axis
	Blind     bool
	Versions  []Note // to try a capture script on: each folder, and its run.json
	HasInputs bool   // this gap or an earlier one has files
}

// An Axis is one way in which a state of the work varies.
type Axis struct {
	Name   string
	Values []string
}

// A Criterion is one thing that is judged. Look is the rubric's entry for it,
// and Expect a judge's own.
type Criterion struct {
	ID, Text, Measure, Look, Expect string
	Keep                            bool
}

// A Bar is what the work is compared with.
type Bar struct{ Name, Measure string }

// A Metric is the number that a builder is to improve.
type Metric struct {
	Name, Better string
	Reading      string // the champion's
	Findable     string // the gain that it takes, or "" for any
	Timed        bool   // it is a time, in milliseconds
	Guards       []Note
	Frozen       []string
	LeftOut      int // earlier attempts for which there was no room
}

// A Note is a heading and the text under it.
type Note struct{ Head, Text string }

// Render returns the packet for a record of that name, such as "ballot".
func (p Packet) Render(part string) (string, error) {
	if p.Metric != nil {
		part = "optimize"
	}
	path := func(s string) string { return plain.Code(strings.TrimSuffix(p.Folder+"/"+s, "/")) }
	t, err := template.New("").Funcs(template.FuncMap{
		"quote": plain.Quote,
		"code":  plain.Code,
		"line":  func(s string) string { return plain.Line(plain.Squeeze(s)) },
		"path":  path,
		"upper": strings.ToUpper,
		"inc":   func(i int) int { return i + 1 },
		"nth":   func(i int) string { return p.Criteria[i%len(p.Criteria)].ID },
	}).ParseFS(Files, "packets/parts.md", "packets/"+part+".md")
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = t.ExecuteTemplate(&b, part+".md", p)
	return b.String(), err
}

var blank = regexp.MustCompile(`"(\w+)": "(<[^"]+>)"`)

// Unfilled returns a field of a record, in compact JSON, that still has the text
// of its packet's example, or "" if none has.
func Unfilled(part string, record []byte) string {
	packet, _ := Files.ReadFile("packets/" + part + ".md")
	for _, found := range blank.FindAllSubmatch(packet, -1) {
		if bytes.Contains(record, fmt.Appendf(nil, `"%s":"%s"`, found[1], found[2])) {
			return string(found[1])
		}
	}
	return ""
}
