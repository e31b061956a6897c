package demo

import (
	"maps"

	"ratchet/internal/files"
)

// A subject is what a loop demo builds: all that its stand-ins know of it.
type subject struct {
	// gauges measure the criteria, in the order that the critic raises them.
	gauges []gauge
	// moves lists, for each criterion, what builders try, in order. Some are bad on purpose.
	moves map[string][]move
	// firstVersions are round 0's, by the builder's lead.
	firstVersions []move
	smoothing     move   // for the merged pieces
	idle          move   // for a builder that has run out of ideas
	script        string // the preparer's
	reached       string // how far the critic says it got
	// look runs the work in one folder, and leaves the script's evidence in another.
	look func(a *agent, work, out string)
}

// A move is one change that a builder can make.
type move struct {
	direction string
	edits     map[string]string
}

// A gauge measures one criterion from captured evidence alone.
type gauge struct {
	id, text, file, gap string
	count               func(content string) int // its flaws
	defect              string                   // a line that adds one, if the file is text
}

func (g gauge) flaws(evidence files.Tree) int { return g.count(string(evidence[g.file].Data)) }

func unless(fine bool) int {
	if fine {
		return 0
	}
	return 1
}

// edited returns a version's files with some replaced.
func edited(version map[string]string, edits ...map[string]string) map[string]string {
	all := maps.Clone(version)
	for _, edit := range edits {
		maps.Copy(all, edit)
	}
	return all
}
