package demo

import (
	"maps"

	"ratchet/internal/loop/state"
)

// A subject is what a loop demo builds, with all that its scripted agents know about it.
type subject struct {
	criteria []criterion // in the order that the critic raises them
	// moves lists, for each criterion, what builders try, in order. Some are bad on purpose.
	moves map[string][]move
	// firstVersions are round 0's, by the builder's lead.
	firstVersions []move
	smoothing     move   // for the merged pieces
	idle          move   // for a builder that has run out of ideas
	script        string // the capture script
	reached       string // what the critic says it tried
	// runScript runs the capture script on the work in one folder, and writes into another.
	runScript func(a *agent, work, out string)
}

// A fileSet maps file names to their content.
type fileSet = map[string]string

// A move is one change that a builder can make.
type move struct {
	direction string
	edits     fileSet
}

// A criterion is measured by counting the flaws in one captured file.
type criterion struct {
	id              state.Name
	text, file, gap string
	count           func(content string) int
	defect          string // a line that adds a flaw, if the file is text
}

func flawUnless(fine bool) int {
	if fine {
		return 0
	}
	return 1
}

// edited returns a version's files with some replaced.
func edited(version fileSet, edits ...fileSet) fileSet {
	all := maps.Clone(version)
	for _, edit := range edits {
		maps.Copy(all, edit)
	}
	return all
}
