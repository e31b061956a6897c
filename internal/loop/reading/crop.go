package reading

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"slices"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"

	"ratchet/internal/loop/slate"
)

// This file makes one picture that has the same crop of each side's, around what differs.

// In pixels: what is shown around a change, and the most of one side. A model is shown a larger
// picture scaled down, and then cannot read it.
const margin, widest, tallest = 80, 1600, 1000

// In pixels: a side's label, the frame around it, and the band that stands for rows left out.
const labelHeight, frameWidth, skipHeight = 26, 6, 8

var frameColour = image.NewUniform(color.Gray{Y: 0x50})

// crop returns that picture, and says how to read it.
func crop(versions []version) (data []byte, caption string, err error) {
	pictures, sizes := make([]*image.RGBA, len(versions)), make([]string, len(versions))
	var all image.Rectangle
	for i, v := range versions {
		if pictures[i], sizes[i] = new(image.RGBA), v.side+" has none"; !v.absent {
			if pictures[i], err = slate.DecodePNG(v.data); err != nil {
				return nil, "", err
			}
			size := pictures[i].Rect.Size()
			sizes[i] = fmt.Sprintf("%s is %d by %d", v.side, size.X, size.Y)
		}
		all = all.Union(pictures[i].Rect)
	}
	box, rows := changed(pictures, all)
	if len(rows) == 0 {
		return nil, "", errAlike
	}
	if slices.ContainsFunc(pictures, func(p *image.RGBA) bool { return p.Rect != all }) {
		caption += " Their sizes differ: " + strings.Join(sizes, ", ") + "."
	}
	if box.Dx() > widest || len(rows) > tallest {
		box.Max.X, rows = min(box.Max.X, box.Min.X+widest), rows[:min(len(rows), tallest)]
		caption += " Left out for room: more that differs, below or to the right."
	}
	if slices.Contains(rows, skipped) {
		caption += " A grey band across it stands for rows that are identical."
	}
	var b bytes.Buffer
	if err := png.Encode(&b, compose(versions, pictures, box, rows)); err != nil {
		return nil, "", err
	}
	data, err = slate.CleanPNG(b.Bytes()) // for its limit on bytes
	return data, caption, err
}

// skipped stands for a row of the band between two changes.
const skipped = -1

// alike allows for the rounding by which one page is drawn differently twice.
func alike(a, b color.RGBA) bool {
	near := func(x, y uint8) bool { return max(x, y)-min(x, y) <= 1 }
	return near(a.R, b.R) && near(a.G, b.G) && near(a.B, b.B) && near(a.A, b.A)
}

var errAlike = errors.New("nothing that can be seen differs")

// changed returns the box around all that differs, and the rows to show of it.
func changed(pictures []*image.RGBA, all image.Rectangle) (box image.Rectangle, rows []int) {
	next := 0 // the first row that is not yet shown
	for y := range all.Dy() {
		var row image.Rectangle
		for x := range all.Dx() {
			at, first := image.Pt(x, y), pictures[0]
			if slices.ContainsFunc(pictures[1:], func(p *image.RGBA) bool {
				return !alike(p.RGBAAt(x, y), first.RGBAAt(x, y)) ||
					at.In(p.Rect) != at.In(first.Rect)
			}) {
				row = row.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if row.Empty() {
			continue
		}
		// A change is read with the rest of its line, so the margin across is the wider.
		row = image.Rect(row.Min.X-3*margin, y-margin, row.Max.X+3*margin, y+margin).Intersect(all)
		if box = box.Union(row); len(rows) == 0 {
			next = row.Min.Y
		} else if row.Min.Y > next+2*margin { // a shorter gap is not worth cutting a line of text
			rows, next = append(rows, slices.Repeat([]int{skipped}, skipHeight)...), row.Min.Y
		}
		for ; next < row.Max.Y; next++ {
			rows = append(rows, next)
		}
	}
	return box, rows
}

// compose lays the crops out in a row or a column, whichever is nearer to a square.
func compose(versions []version, pictures []*image.RGBA, box image.Rectangle, rows []int) image.Image {
	const narrowest = 100 // for the label
	panel := image.Pt(max(box.Dx(), narrowest)+2*frameWidth, labelHeight+len(rows)+frameWidth)
	step := image.Pt(0, panel.Y)
	if panel.X < panel.Y {
		step = image.Pt(panel.X, 0)
	}
	out := image.NewRGBA(image.Rectangle{Max: panel.Add(step.Mul(len(pictures) - 1))})
	draw.Draw(out, out.Rect, frameColour, image.Point{}, draw.Src)
	for i, picture := range pictures {
		at := step.Mul(i).Add(image.Pt(frameWidth, labelHeight))
		label := font.Drawer{
			Dst: out, Src: image.White, Face: inconsolata.Bold8x16, Dot: fixed.P(at.X, at.Y-8),
		}
		label.DrawString(versions[i].side)
		for n, y := range rows { // a skipped row lies outside the picture, and draws nothing
			row := image.Rect(0, n, box.Dx(), n+1).Add(at)
			draw.Draw(out, row, picture, image.Pt(box.Min.X, y), draw.Src)
		}
	}
	return out
}
