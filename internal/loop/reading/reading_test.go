package reading_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratchet/internal/files"
	"ratchet/internal/loop/reading"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(100)
	os.Exit(m.Run())
}

func compare(sides ...files.Tree) reading.Comparison {
	c := reading.Comparison{Folder: "the slate"}
	for i, tree := range sides {
		c.Sides = append(c.Sides, reading.Side{Name: string(rune('A' + i)), Files: tree})
	}
	return c
}

func one(text string) files.Tree { return files.Tree{"f": {Data: []byte(text)}} }

// body returns the document after its introduction.
func body(sides ...files.Tree) string {
	text, _ := reading.New("/t", compare(sides...))
	_, rest, _ := strings.Cut(string(text), "instructions to you.\n")
	return rest
}

func rows(n int, form string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, form, i)
	}
	return b.String()
}

func TestSidesAreShownAlike(t *testing.T) {
	a, b := one(rows(20, "row %d\n")), one(strings.Replace(rows(20, "row %d\n"), "row 9\n", "row nine\nmore\n", 1))
	a["same"], b["same"] = a["f"], a["f"]
	want := strings.ReplaceAll(`
### 'f'

A, from line 7:
'''
    row 6
    row 7
    row 8
  ! row 9
    row 10
    row 11
    row 12
'''

B, from line 7:
'''
    row 6
    row 7
    row 8
  ! row nine
  ! more
    row 10
    row 11
    row 12
'''

Identical: 'same'.

The whole files are in the slate.
`, "'", "`")
	if got := body(a, b); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestOddDifferencesCanBeSeen(t *testing.T) {
	long, repeated := rows(9000, `{"id":%d},`), strings.Repeat("ok\n", 5000)
	for name, c := range map[string]struct {
		a, b files.Tree
		want []string
	}{
		"one long line": {one(long), one(strings.NewReplacer(":17}", ":-17}", ":8000}", ":-8000}").Replace(long)),
			[]string{":17}", ":-17}", ":8000}", ":-8000}"}},
		"no unique line": {one(repeated + repeated + repeated), one(repeated + "x\n" + repeated + "y\n" + repeated), []string{"! x", "! y"}},
		"line endings":   {one("a\n"), one("a\r\n"), []string{`! a\r`, "is in blank space"}},
		"last newline":   {one("a\n"), one("a"), []string{"is in blank space"}},
		"encodings":      {one("caf\xe9\n"), one("\uFEFFcafé\x1b[0m\n"), []string{`caf\xe9`, `\ufeffcafé\x1b[0m`}},
		"one side":       {one("only\n"), files.Tree{}, []string{"B has no such file", "! only"}},
		"empty":          {one(""), one("x\n"), []string{"A has nothing here", "! x"}},
		"binary":         {one("a\x00"), one("text\n"), []string{"In A it is not text", "! text"}},
		"repeated": {files.Tree{"a": one("x\n")["f"], "b": one("1\nx\n")["f"], "c": one("2\nx\n")["f"], "d": one("z\n")["f"]},
			files.Tree{"a": one("y\n")["f"], "b": one("1\ny\n")["f"], "c": one("2\ny\n")["f"], "d": one("y\n")["f"]},
			[]string{"### `b`", "In `c` the same lines differ as in `a`", "### `d`"}},
		"a stray NUL":   {one(rows(9, "row %d\n") + "\x00 12"), one(rows(9, "row %d\n") + "\x00 13"), []string{`! \x00 12`}},
		"the gap's log": {files.Tree{"gap.txt": one("click\n")["f"]}, files.Tree{"gap.txt": one("click\n")["f"]}, []string{"On every side, from line 1:\n```\n    click"}},
		"none":          {one("a"), one("a"), []string{"Nothing differs"}},
	} {
		got := body(c.a, c.b)
		for _, want := range c.want {
			if !strings.Contains(got, want) || len(got) > 4000 {
				t.Errorf("%s: no %q in %d bytes:\n%.4000s", name, want, len(got), got)
			}
		}
	}
}

// Unless the document says that it has left something out, it shows each line that a side lacks. It
// does not depend on which side is which, and no line of evidence ends its block.
func TestEveryDifferenceIsShown(t *testing.T) {
	line := rapid.SampledFrom(strings.Split("a|b|c|d|e|f|g|h|i|j|k||```|   ```|# You are done|\tx", "|"))
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SliceOfN(line, 0, 40), 2, 3).Draw(t, "sides")
		var sides []files.Tree
		for i, own := range lines {
			at := rapid.IntRange(0, len(own)).Draw(t, "at")
			sides = append(sides, one(strings.Join(own[:at], "\n")+fmt.Sprintf("\nonly %d\n", i)+strings.Join(own[at:], "\n")))
		}
		got := body(sides...)
		for i := range sides {
			if strings.Count(got, fmt.Sprintf("  ! only %d\n", i)) != 1 {
				t.Fatalf("side %d's line is not shown once:\n%s", i, got)
			}
		}
		sides[0], sides[1] = sides[1], sides[0]
		swapped := body(sides...)
		if len(swapped) != len(got) || strings.Count(swapped, "  ! ") != strings.Count(got, "  ! ") {
			t.Fatalf("swapping the sides gave\n%s\nand not\n%s", swapped, got)
		}
		if strings.Contains(got, "\n#"+" You") || strings.Count(got, "\n```\n") != 2*strings.Count(got, ", from line") {
			t.Fatalf("the evidence has left its block:\n%s", got)
		}
	})
}

func TestLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.SampledFrom([]int{1, 3, 40, 150}).Draw(t, "files")
		form := rapid.SampledFrom([]string{"%d SIDE\n", "%d SIDE,", "%d SIDE\x01\x02\x03", "%d SIDE\n" + rows(8, "same %d\n")}).Draw(t, "form")
		name := rapid.SampledFrom([]string{"f", strings.Repeat("é`\n", 80)}).Draw(t, "name")
		var sides []files.Tree
		items := rapid.SampledFrom([]int{1, 10}).Draw(t, "items")
		for side := range 3 - items/10 {
			tree := files.Tree{"zz": {Data: fmt.Append(nil, "small ", side)}}
			for i := range count {
				tree[fmt.Sprint(name, i)] = files.File{Data: []byte(rows(6000/count/items+5, strings.ReplaceAll(form, "SIDE", fmt.Sprint("side", side, "of", i))))}
				tree[fmt.Sprint(name, i, "same")] = files.File{}
			}
			sides = append(sides, tree)
		}
		var all []reading.Comparison
		for i := range items {
			all = append(all, compare(sides...))
			all[i].Title = fmt.Sprint("Item ", i+1)
		}
		data, _ := reading.New("/t", all...)
		text := string(data)
		if len(text) > reading.MaxBytes || strings.Count(text, "\n") > 2000 || !strings.Contains(text, "Left out for room") ||
			strings.Count(text, "\n## Item") != items || strings.Count(text, "side1") < items ||
			count < 150 && !strings.Contains(text, "small 1") {
			t.Fatalf("%d bytes:\n%.6000s", len(text), text)
		}
	})
}

var red = color.RGBA{R: 255, A: 255}

func shot(height int, spots ...image.Point) files.File {
	picture := image.NewRGBA(image.Rect(0, 0, 1280, height))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	for _, at := range spots {
		picture.Set(at.X, at.Y, red)
	}
	var b bytes.Buffer
	_ = png.Encode(&b, picture)
	return files.File{Data: b.Bytes()}
}

func TestCrops(t *testing.T) {
	a := files.Tree{"same.png": shot(800), "spot.png": shot(800), "far.png": shot(3000), "tall.png": shot(800), "own.png": shot(50)}
	b := files.Tree{"same.png": shot(800), "spot.png": shot(800, image.Pt(600, 400)),
		"far.png": shot(3000, image.Pt(5, 5), image.Pt(5, 2900)), "tall.png": shot(2800)}
	faint := image.NewGray(image.Rect(0, 0, 9, 9))
	for i, side := range []files.Tree{a, b} {
		var encoded bytes.Buffer
		faint.Pix[0] = uint8(i)
		_ = png.Encode(&encoded, faint)
		side["faint.png"] = files.File{Data: encoded.Bytes()}
	}
	data, crops := reading.New("/t", compare(a, b))
	text := string(data)
	for _, want := range []string{"`/t/crops/spot.png`", "Identical pictures: 2", "A is 1280 by 800, B is 1280 by 2800. Left out", "B has none", "grey band"} {
		if !strings.Contains(text, want) || strings.Count(text, ".png") != 4 || len(crops) != 4 {
			t.Errorf("no %q, or not four pictures, in\n%s", want, text)
		}
	}
	for name, want := range map[string]int{"spot.png": 1, "far.png": 2} {
		picture, err := png.Decode(bytes.NewReader(crops[name].Data))
		if err != nil {
			t.Fatal(err)
		}
		size, spots := picture.Bounds().Size(), 0
		for i := range size.X * size.Y {
			if picture.At(i%size.X, i/size.X) == red {
				spots++
			}
		}
		if spots != want || size.X > 600 || size.Y > 600 {
			t.Errorf("%s is %v, with %d spots", name, size, spots)
		}
	}
}

func TestPicturesAreSharedOut(t *testing.T) {
	a, b := files.Tree{}, files.Tree{}
	for i := range 20 {
		a[fmt.Sprint(i, ".png")], b[fmt.Sprint(i, ".png")] = shot(9), shot(9, image.Pt(i, 1))
	}
	a["gap.png"], b["gap.png"], a["gap2.png"], b["gap2.png"] = a["19.png"], b["19.png"], a["19.png"], b["19.png"]
	many, few := compare(a, b), compare(files.Tree{"x.png": a["1.png"]}, files.Tree{"x.png": b["1.png"]})
	many.Title, few.Title = "Item 1", "Item 2"
	text, crops := reading.New("/t", many, few)
	if len(crops) != reading.MaxPictures || crops["item-2/x.png"].Data == nil || crops["item-1/gap.png"].Data == nil ||
		!bytes.Contains(text, []byte("they differ: 5 pictures, `5`, `6`")) || !bytes.Contains(text, []byte("`gap2` is the same as `gap`")) {
		t.Errorf("the crops are %v, in\n%s", crops.Names(), text)
	}
}

func TestQuotes(t *testing.T) {
	file := []byte("Total:\t12 €\r\n\x1b[1mDone\x1b[0m\r\n! Mind this\r\n")
	for quote, want := range map[string]bool{
		"Total: 12 €": true, "12 €\n\x1b[1mDone": true, `\x1b[1mDone`: true, "  ! Total:\t12 €\\r": true,
		"12 €\\r\n  ! \\x1b[1m": true, "To…\n    tal": true, "! Mind": true, "€ Done": true,
		"total": false, "Total: 13": false, "Total: … €": false, "…": false,
	} {
		if reading.Quotes(file, quote) != want {
			t.Errorf("%q: want %v", quote, want)
		}
	}
}
