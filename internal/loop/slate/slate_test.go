package slate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ratchet/adjudicate"
	"ratchet/internal/files"
	"ratchet/internal/loop/slate"
)

func TestScrubberLeavesTheWorksOwnText(t *testing.T) {
	now := time.Date(2030, 5, 6, 7, 8, 9, 0, time.UTC)
	s := slate.Scrubber{
		Commits: []string{"abc1234def"}, Words: []string{"fast", "Cache the lookups"}, From: now,
		To: now,
	}
	s.Source = "open until 2030-05-06 17:00, built 2030-05-06T07:08:09Z"
	for text, want := range map[string]string{
		"v1-gabc1234 at 2030-05-06T07:08:09Z":        "v1-g[commit] at [time]",
		"2030-05-06 17:00, 2030-05-06 07:08":         "2030-05-06 17:00, [time]",
		"Mon May  6 07:08:09 UTC 2030":               "Mon [time]",
		fmt.Sprint(now.UnixMilli()):                  "[time]",
		"Cache the lookups, builder-0123456789ab":    "[note], [ticket]",
		"fast\tdeadbeef 1999-12-31 23:59 1234567890": "fast\tdeadbeef 1999-12-31 23:59 1234567890",
	} {
		if got := s.Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMatchShowsTheCriticOnlyWhatTheBarHas(t *testing.T) {
	ours, bar := files.Tree{"page.html": {}, "headers.txt": {}}, files.Tree{"page.html": {}}
	if shown, _, blind := slate.Match(ours, bar); !blind || len(shown) != 1 {
		t.Errorf("blind is %v, with %v", blind, shown.Names())
	}
	if shown, _, blind := slate.Match(ours, files.Tree{"other.html": {}}); blind ||
		len(shown) != 2 {
		t.Errorf("with no twin, blind is %v, with %v", blind, shown.Names())
	}
}

func TestMatchNamesFilesByTheirContent(t *testing.T) {
	picture, page := string(slate.BlankPNG(2, 2)), "\ufeff\n<!doctype html><p>hi"
	const drawing, jpeg = `<?xml version="1.0"?><svg/>`, "\xff\xd8\xff\xe0\x00"
	for _, c := range []struct {
		barName, bar, ours, want string
		blind                    bool
	}{
		{"bar.png", picture, "BMI: 22", "evidence.txt", false},
		{"bar.png", picture, page, "evidence.html", false},
		{"bar.png", picture, jpeg, "evidence.jpg", false},
		{"bar.png", picture, "\x00\x01", "evidence.bin", false},
		{"bar.png", picture, picture, "evidence.png", true},
		{"bar.txt", "text", picture, "evidence.png", false},
		{"bar.pdf", "%PDF-1.7", "text", "evidence.txt", false},
		{"bar.SVG", drawing, "text", "evidence.txt", false},
		{"bar.svg", drawing, page, "evidence.html", false},
		{"bar.svg", drawing, "<svg></svg>", "evidence.svg", true},
		{"bar.html", page, "404", "evidence.txt", false},
		{"bar.html", page, "<main>hi</main>", "evidence.html", true},
		{"bar.md", "<!-- notes -->", "text", "evidence.md", true},
		{"bar.png", picture, "<error> boom", "evidence.txt", false},
		{"bar.json", `{"a": 1}`, "no such file", "evidence.txt", false},
		{"bar.json", `{"a": 1}`, "\ufeff[1,\r\n2]", "evidence.json", true},
		{"bar.txt", `{"a": 1}`, "no such file", "evidence.txt", true},
		{"bar.xml", `<?xml version="1.0"?><a/>`, "no such file", "evidence.txt", false},
		{"bar.ppm", "P3\n1 1\n255\n0 0 0\n", "no such file", "evidence.txt", false},
		{"bar.avif", "\x00\x00\x00\x1cftypavif\x00\x00", "\x00\x01", "evidence.bin", false},
		{"bar.dat", "\x00\x07", "\x00\x01", "evidence.dat", true},
	} {
		ours := files.Tree{"output.txt": {Data: []byte(c.ours)}}
		shown, bar, blind := slate.Match(ours, files.Tree{c.barName: {Data: []byte(c.bar)}})
		if string(shown[c.want].Data) != c.ours || blind != c.blind || len(shown)+len(bar) != 2 {
			t.Errorf("%s and %q: blind is %v, with %v", c.barName, c.ours, blind, shown.Names())
		}
	}
	ours := files.Tree{"a.png": {Data: []byte("no browser")}, "b.txt": {}}
	shown, _, blind := slate.Match(ours, files.Tree{"a.png": {Data: []byte(picture)}, "b.txt": {}})
	if blind || !slices.Equal(shown.Names(), []string{"a.png.txt", "b.txt"}) {
		t.Errorf("with text under a picture's name, blind is %v, with %v", blind, shown.Names())
	}
}

func edits() (control, all files.Tree) {
	control = files.Tree{"out": {Data: []byte("control")}}
	all = slate.Blanks(control)
	for name := range all {
		all[name] = files.File{Data: []byte(name)}
	}
	return control, all
}

func TestPackMatchesItsKey(t *testing.T) {
	control, all := edits()
	criteria, twins := []string{"a", "b", "c"}, map[int]bool{}
	for seed := range uint64(200) {
		pack, key, err := slate.NewPack(control, all, criteria, criteria,
			rand.New(rand.NewPCG(seed, 0)))
		if err != nil {
			t.Fatal(err)
		}
		var ratings []adjudicate.Rating // of a judge who sees only the pack
		for i, item := range key.Items {
			text, rating := string(pack[fmt.Sprint(i+1, "/out")].Data), adjudicate.Equal
			if text < "4" {
				rating = adjudicate.Worse
			}
			if (text == "control") != (item.Kind == adjudicate.Twin) ||
				item.Of > 0 && text != string(pack[fmt.Sprint(item.Of, "/out")].Data) {
				t.Fatalf("item %d is %s, and its key says %+v", i+1, text, item)
			}
			twins[i], ratings = twins[i] || text == "control", append(ratings, rating)
		}
		if score, err := adjudicate.Calibrate(key.Items, ratings); err != nil || score.Right != 9 {
			t.Fatal(score, err)
		}
	}
	if strings.Contains(fmt.Sprint(twins), "false") {
		t.Errorf("the twin is never in some places: %v", twins)
	}
}

func TestPackShape(t *testing.T) {
	for want, spoil := range map[string]func(all files.Tree, on []string){
		"copy 5 is the same as the control": func(all files.Tree, _ []string) {
			all["5/out"] = files.File{Data: []byte("control")}
		},
		"copy 8 is the same as copy 1": func(all files.Tree, _ []string) {
			all["8/out"] = all["1/out"]
		},
		"copy 2 is missing": func(all files.Tree, _ []string) {
			delete(all, "2/out")
		},
		"3 different criteria": func(_ files.Tree, on []string) { on[1] = "a" },
		`"z" is unknown`:       func(_ files.Tree, on []string) { on[1] = "z" },
	} {
		control, all := edits()
		on := []string{"a", "b", "c"}
		spoil(all, on)
		if _, _, err := slate.NewPack(control, all, on, []string{"a", "b", "c"}, rand.New(rand.NewPCG(1, 0))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestKeysAreBalancedAndRandom(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(100) {
		key := slate.NewKey(rand.New(rand.NewPCG(seed, 0)), 1)
		if seen[fmt.Sprint(key.Panels, key.Critic)] = true; strings.Count(fmt.Sprint(key.Panels[0]), "A") != 2 {
			t.Fatal(key)
		}
	}
	if len(seen) != 8 {
		t.Error(seen)
	}
}
