package page

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/png"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// The limits on what is shown of captures.
const (
	fileImages, liveImages = 3 << 20, 32 << 20 // bytes, in all
	mostVersions           = 7                 // the first, and the latest
	mostFiles              = 4                 // of one version
	mostLines, mostColumns = 60, 240           // of one file
)

// A version is a champion, or in the gauntlet a build, as it was captured.
type version struct {
	Round           int
	Name, Direction string
	Pictures        []picture
	Texts, Changes  []excerpt
	Unchanged       bool   // its capture is the same as that of the one before
	Omitted         string // the folder that has what is not shown
}

type picture struct {
	Name          string
	Source        template.URL
	Width, Height int
}

type excerpt struct {
	Name  string
	Lines []badge
}

// An album holds a page's pictures, up to a number of bytes.
type album struct {
	embed bool
	room  int
	named map[string][]byte // by their address, relative to the page's
}

func (a *album) add(data []byte) (source template.URL, ok bool) {
	if len(data) > a.room {
		return "", false
	}
	if a.room -= len(data); a.embed {
		encoded := base64.StdEncoding.EncodeToString(data)
		return template.URL("data:image/png;base64," + encoded), true
	}
	name := "captures/" + files.Hash(data) + ".png"
	a.named[name] = data
	return template.URL(name), true
}

// made returns the champion or the piece's build that a round produced, or "".
func made(r *state.Round) string {
	switch {
	case r.Closing == nil:
		return ""
	case r.Closing.Champion != nil:
		return r.Closing.Champion.Commit
	}
	return r.Closing.Head
}

// versions returns the first version and the latest ones, newest first.
func versions(run report.Run, a *album) (all []version) {
	madeNothing := func(r *state.Round) bool { return made(r) == "" }
	rounds := slices.DeleteFunc(slices.Clone(run.Rounds), madeNothing)
	for i, r := range slices.Backward(rounds) {
		if i > 0 && len(all) >= mostVersions-1 {
			continue
		}
		tree := run.Capture(r, made(r))
		if tree == nil {
			continue
		}
		v := version{Round: r.Number, Name: fmt.Sprint("Round ", r.Number)}
		if run.Rules().Pieces && r.Piece != "" {
			v.Name += ", " + string(r.Piece)
		}
		for _, t := range r.Tickets {
			if c := t.Candidate(); c != nil && c.Commit == made(r) {
				v.Direction = c.Direction
			}
		}
		if !v.show(tree, a, len(all) == 0) {
			v.Omitted = layout.Evidence(r.Number, made(r))
		}
		if before := predecessor(run, rounds[:i], r); before != nil && len(v.Pictures) == 0 {
			v.Changes, v.Unchanged = changes(before, tree), before.Hash() == tree.Hash()
		}
		all = append(all, v)
	}
	return all
}

// predecessor returns the capture of what a round's version replaced. A duel
// captured both with one script.
func predecessor(run report.Run, earlier []*state.Round, r *state.Round) files.Tree {
	if !run.Rules().Pieces {
		return run.Capture(r, r.Base)
	}
	for _, before := range slices.Backward(earlier) {
		if before.Piece == r.Piece {
			return run.Capture(before, made(before))
		}
	}
	return nil
}

// show adds a capture's screenshots and texts. Only the newest version gets more than one
// screenshot. It reports whether there was room for all that it would show.
func (v *version) show(tree files.Tree, a *album, newest bool) (whole bool) {
	whole = true
	for _, name := range tree.Names() {
		data := tree[name].Data
		size, err := png.DecodeConfig(bytes.NewReader(data))
		switch {
		case err == nil && len(v.Pictures) > 0 && !newest:
		case err == nil && len(v.Pictures) < mostFiles:
			source, ok := a.add(data)
			if whole = whole && ok; ok {
				v.Pictures = append(v.Pictures, picture{name, source, size.Width, size.Height})
			}
		case plain.IsText(data) && len(v.Texts) < mostFiles:
			v.Texts = append(v.Texts, newExcerpt(name, string(data), nil))
		default:
			whole = false
		}
	}
	return whole
}

func changes(before, after files.Tree) (all []excerpt) {
	tones := map[byte]tone{'+': good, '-': bad, '@': neutral, '\\': neutral}
	for _, name := range slate.Changed(before, after) {
		was, is := before[name].Data, after[name].Data
		if len(all) < mostFiles && plain.IsText(was) && plain.IsText(is) && !bytes.Equal(was, is) {
			const header = 4 // lines, including the first hunk's header
			hunks := strings.SplitAfterN(string(diff.Diff("", was, "", is)), "\n", header+1)[header]
			all = append(all, newExcerpt(name, hunks, tones))
		}
	}
	return all
}

// newExcerpt takes the start of a text, and gives each line the tone of its first byte.
func newExcerpt(name, content string, tones map[byte]tone) excerpt {
	e := excerpt{Name: name}
	for line := range strings.Lines(content) {
		if len(e.Lines) == mostLines {
			e.Lines = append(e.Lines, badge{"…", neutral})
			break
		}
		shown := strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		shown = strings.ToValidUTF8(shown, "\uFFFD")
		e.Lines = append(e.Lines, badge{plain.Clip(shown, mostColumns), tones[line[0]]})
	}
	return e
}
