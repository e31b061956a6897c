package command

import (
	"cmp"
	"path"

	"ratchet/internal/layout"
)

// This file says which files each command touches. An empty path is ignored.

func readsArg(c Call, _ func(string) string) []File { return []File{{Reads, c.Arg()}} }

func readsSteps(c Call, _ func(string) string) []File { return []File{{Reads, c.Value("steps")}} }

func captureFiles(c Call, getenv func(string) string) []File {
	out := cmp.Or(c.Value("out"), getenv("CAPTURE_DIR"))
	files := []File{{Searches, c.Value("work")}, {Reads, c.Arg()}, {Fills, out}}
	if script := c.Value("script"); script != "" {
		dir, _ := path.Split(script)
		files = append(files, File{Reads, script}, File{Searches, dir + layout.GapFiles})
	}
	return files
}

func loopInitFiles(c Call, _ func(string) string) (files []File) {
	if c.Has("floors") {
		dir, _ := path.Split(c.Arg())
		files = append(files, File{WritesTOML, dir + layout.Floors})
	}
	switch {
	case c.On("floors"), c.Has("goal"):
		return files
	case len(c.Args) == 0:
		return append(files, File{Writes, layout.Brief})
	}
	return append(files, File{Reads, c.Arg()})
}

func demoLoopFiles(c Call, _ func(string) string) []File { return []File{{Fills, c.Value("dir")}} }

func servesFolder(Call, func(string) string) []File { return []File{{Searches, "."}} }
