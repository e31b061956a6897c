package page

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/png"
	"path"
	"slices"

	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop/reading"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/slate"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
)

// This file lays the captures of several versions side by side, file by file.

// The limits on what is shown of captures.
const (
	fileImages, liveImages = 8 << 20, 32 << 20 // bytes, in all
	allTexts               = 1 << 20
	mostVersions           = 40 // the first, and the latest
	mostFiles              = 60
	openFiles              = 2 // of pictures, and of texts; the rest are folded
	columns                = 3
)

// A comparison is the versions of the work, or in the gauntlet of one piece.
type comparison struct {
	Piece        string
	Versions     []version // the first ones are shown until the reader chooses others
	Open, Folded []row
	More         string // says where the files are that have no row
}

// Columns returns the numbers of the versions that are shown at first.
func (c comparison) Columns() []int { return []int{0, 1, 2}[:min(columns, len(c.Versions))] }

type version struct {
	Name, Direction string
	folder          string
	files           files.Tree
	beside          string // the row in which its only file is shown, if not that file's own
}

// A row is one file, with a cell for each version.
type row struct {
	Name    string
	Changed bool // by the latest win
	Cells   []cell
}

type cell struct {
	Version string
	Picture *picture
	Text    *excerpt
	Note    string // says why there is neither, or where the rest is
}

type picture struct {
	Source        template.URL
	Width, Height int
}

// An album holds a page's pictures and texts, up to a number of bytes.
type album struct {
	embed bool
	room  int               // for pictures
	texts int               // how much of them is used
	named map[string][]byte // by their address, relative to the page's
}

func (a *album) add(data []byte) (source template.URL, ok bool) {
	name := "captures/" + files.Hash(data) + ".png"
	if a.named[name] != nil {
		return template.URL(name), true
	} else if len(data) > a.room {
		return "", false
	}
	if a.room -= len(data); a.embed {
		encoded := base64.StdEncoding.EncodeToString(data)
		return template.URL("data:image/png;base64," + encoded), true
	}
	a.named[name] = data
	return template.URL(name), true
}

func (a *album) cell(v version, name string) cell {
	if name == v.beside {
		name = v.files.Names()[0]
	}
	file, has := v.files[name]
	where := path.Join(v.folder, name)
	size, err := png.DecodeConfig(bytes.NewReader(file.Data))
	switch {
	case !has:
		return cell{Note: "It has no such file."}
	case err == nil:
		if source, ok := a.add(file.Data); ok {
			return cell{Picture: &picture{source, size.Width, size.Height}}
		}
	case plain.IsText(file.Data) && a.texts < allTexts:
		e, whole := newExcerpt(name, string(file.Data), nil)
		if a.texts += min(len(file.Data), mostBytes); !whole {
			return cell{Text: &e, Note: "The rest is in " + where + "."}
		}
		return cell{Text: &e}
	}
	return cell{Note: "It is in " + where + "."}
}

// made returns the champion or the piece's build that a round produced, or "".
func made(r *state.Round) string {
	switch {
	case r.Closing == nil:
		return ""
	case r.Closing.Head != "":
		return r.Closing.Head
	case r.Closing.Champion != nil:
		return r.Closing.Champion.Commit
	}
	return ""
}

func direction(r *state.Round) string {
	for _, t := range r.Tickets {
		if c := t.Candidate(); c != nil && c.Commit == made(r) {
			return c.Direction
		}
	}
	return ""
}

// captured returns a commit's version from the latest of some rounds to have captured it.
func captured(run report.Run, rounds []*state.Round, commit, name string) (v version) {
	for _, r := range slices.Backward(rounds) {
		if r.Closing == nil {
			continue
		} else if tree := run.Capture(r, commit); tree != nil {
			return version{Name: name, folder: layout.Evidence(r.Number, commit), files: tree}
		}
	}
	return v
}

func comparisons(run report.Run, a *album) (all []comparison) {
	add := func(piece state.Name, commit, name string) {
		isOthers := func(r *state.Round) bool { return piece != "" && r.Piece != piece }
		rounds := slices.DeleteFunc(slices.Clone(run.Rounds), isOthers)
		if c, ok := newComparison(run, rounds, commit, name, a); ok {
			c.Piece = string(piece)
			all = append(all, c)
		}
	}
	for _, b := range run.Board() {
		switch {
		case b.Shipped != "":
			add(b.Piece, b.Shipped, "Shipped")
		case run.Answer.Status == state.Capped:
			add(b.Piece, b.Head, "Not shipped")
		default:
			add(b.Piece, b.Head, "Latest build")
		}
	}
	if c := run.Champion(); c != nil && !run.Rules().Pieces {
		add("", c.Commit, "Champion")
	}
	return all
}

// withVersion returns the rounds that have made a version.
func withVersion(rounds []*state.Round) []*state.Round {
	return slices.DeleteFunc(slices.Clone(rounds), func(r *state.Round) bool { return made(r) == "" })
}

// newComparison puts one commit first, then the bar, the first version, and the others newest first.
func newComparison(run report.Run, rounds []*state.Round, commit, name string,
	a *album) (c comparison, ok bool) {
	makers := withVersion(rounds)
	at := slices.IndexFunc(makers, func(r *state.Round) bool { return made(r) == commit })
	if at < 0 {
		return c, false
	}
	add := func(r *state.Round, name string) {
		v := captured(run, rounds, made(r), fmt.Sprintf("%s %d", name, r.Number))
		if v.Direction = direction(r); len(v.files) > 0 {
			c.Versions = append(c.Versions, v)
		}
	}
	if add(makers[at], name+", round"); len(c.Versions) == 0 {
		return c, false
	}
	if bar := captured(run, rounds, state.TheBar, "The bar"); bar.files != nil {
		c.Versions = append(c.Versions, bar)
	}
	if at > 0 {
		add(makers[0], "The start, round")
	}
	for i, r := range slices.Backward(makers) {
		if i != at && i > 0 && len(c.Versions) < mostVersions {
			add(r, "Round")
		}
	}
	var changed []string
	if before := predecessor(run, makers[:at], makers[at]); before != nil {
		changed = slate.Changed(before, run.Capture(makers[at], commit))
	}
	c.addRows(changed, a)
	return c, true
}

// addRows puts the files that have changed first, and opens a few: of pictures and of texts.
func (c *comparison) addRows(changed []string, a *album) {
	first := c.Versions[0]
	names := first.files.Names()
	rank := func(name string) (n int) {
		for _, ahead := range []bool{
			slices.Contains(changed, name), slate.IsPNG(first.files[name].Data), reading.OfGap(name),
		} {
			if n *= 2; !ahead {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(names, func(x, y string) int { return cmp.Compare(rank(x), rank(y)) })
	if len(names) > mostFiles {
		c.More = fmt.Sprintf("%d more are in %s.", len(names)-mostFiles, first.folder)
		names = names[:mostFiles]
	}
	for i, v := range c.Versions {
		// A bar that is one file has a name of its own. It goes beside the first file of its kind.
		if own := v.files.Names(); len(own) == 1 && !slices.Contains(names, own[0]) {
			alike := func(name string) bool {
				return slate.IsPNG(first.files[name].Data) == slate.IsPNG(v.files[own[0]].Data)
			}
			c.Versions[i].beside = names[max(slices.IndexFunc(names, alike), 0)]
		}
	}
	opened := map[bool]int{} // by whether they are pictures
	for _, name := range names {
		r := row{Name: name, Changed: slices.Contains(changed, name),
			Cells: make([]cell, len(c.Versions))}
		kind := slate.IsPNG(first.files[name].Data)
		if opened[kind] == 0 || opened[kind] < openFiles && (r.Changed || changed == nil) {
			opened[kind]++
			c.Open = append(c.Open, r)
		} else {
			c.Folded = append(c.Folded, r)
		}
	}
	// What is seen first gets its room first.
	rows := slices.Concat(c.Open, c.Folded)
	for _, span := range [][2]int{{0, len(c.Columns())}, {len(c.Columns()), len(c.Versions)}} {
		for _, r := range rows {
			for i := span[0]; i < span[1]; i++ {
				r.Cells[i] = a.cell(c.Versions[i], r.Name)
				r.Cells[i].Version = c.Versions[i].Name
			}
		}
	}
}
