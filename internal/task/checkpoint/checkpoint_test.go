package checkpoint

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ratchet/internal/git"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/task/snapshot"
	"ratchet/internal/testing/fixture"
)

func TestMain(m *testing.M) {
	fixture.Seed(500)
	os.Exit(m.Run())
}

func TestLineIsWhatTheEncoderWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return string(rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "text")) }
		c := Call{
			Key: text(), Task: text(), Harness: text(), Session: text(), Agent: text(),
			Tool: text(), Input: text(),
		}
		c.Start()
		for range rapid.IntRange(0, 3).Draw(t, "files") {
			n := rapid.IntRange(0, 2).Draw(t, "number")
			before := snapshot.Print{ID: text(), Mode: os.FileMode(n), Size: int64(n)}
			c.Files = append(c.Files,
				File{Place: At(text(), "\""+text()), Before: snapshot.Origin{Print: before}, Named: true})
		}
		if got, want := c.line(), jsonx.EncodeLine(c); !bytes.Equal(got, want) {
			t.Fatalf("got  %swant %s", got, want)
		}
		var back Call
		if !jsonx.DecodeLine(c.line(), &back) || len(c.Files) > 0 && back.Files[0].Path != c.Files[0].Path {
			t.Fatalf("%s is read as %+v", c.line(), back)
		}
	})
}

// While one call is swept, it and other calls take turns to change a file. Its share is exactly its
// own turns.
func TestShareIsTheCallsOwnSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := func(i int) time.Time { return time.Unix(int64(1000+i), 0) }
		change := func(from, to int) File {
			f := File{After: snapshot.Print{ID: "f" + strconv.Itoa(to)}}
			f.Before.ID = "f" + strconv.Itoa(from)
			return f
		}
		turns := rapid.SliceOfN(rapid.SampledFrom([]string{"own", "named", "swept"}), 1, 6).Draw(t, "turns")
		var history []Entry
		var want []File
		for i, turn := range turns {
			f := change(i, i+1)
			switch f.Named = turn == "named"; {
			case turn != "own":
				history = append(history, Entry{&Call{Time: at(2 * i), Ended: at(2*i + 1)}, &f})
			case i > 0 && turns[i-1] == "own":
				want[len(want)-1].After = f.After
			default:
				want = append(want, f)
			}
		}
		whole := change(0, len(turns))
		e := Entry{&Call{Time: at(-1), Ended: at(100)}, &whole}
		got := Share(e, append(history, e))
		if !bytes.Equal(jsonx.EncodeLine(got), jsonx.EncodeLine(want)) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

// overwritten logs a call of that age, which replaced a file with that content.
func overwritten(t *testing.T, s *Store, age time.Duration, content []byte) snapshot.Print {
	t.Helper()
	path := filepath.Join(s.root, "file")
	c := Call{ID: string(content[:1]), Time: time.Now().Add(-age)}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := s.Begin(&c, []Place{At("", "file")}, nil); err != nil {
		t.Fatal(err)
	}
	p := c.Files[0].Before.Print
	if err := os.Chtimes(s.object(p), c.Time, c.Time); err != nil {
		t.Fatal(err)
	}
	return p
}

func newStore(t *testing.T) *Store {
	dir := t.TempDir()
	return Open(git.Repo{Common: filepath.Join(dir, ".git")}, dir)
}

func TestPruneByAgeAndSize(t *testing.T) {
	const day = 24 * time.Hour
	s := newStore(t)
	old := overwritten(t, s, MaxAge+2*day, []byte("a"))
	reused := overwritten(t, s, MaxAge+2*day, []byte("b"))
	older := overwritten(t, s, 3*day, []byte("c"))
	overwritten(t, s, 0, []byte("b"))
	if !s.PruneDue() || s.Prune(time.Now().Add(-MaxAge), MaxTotal) != nil || s.PruneDue() {
		t.Fatal("pruning was not due, failed, or is due again")
	}
	j, err := s.Read(time.Time{})
	if err != nil || len(j.Calls) != 2 || s.Has(old) || !s.Has(reused) || !s.Has(older) {
		t.Fatalf("by age: %v, %d calls, %v", err, len(j.Calls), s.list(layout.Objects))
	}
	roomForOne := s.list(layout.Objects)[0].size + 1
	if err := s.Prune(time.Now().Add(-MaxAge), roomForOne); err != nil || !s.Has(reused) || s.Has(older) {
		t.Fatalf("by size: %v, %v", err, s.list(layout.Objects))
	}
}

func TestKeepReadsOnlyWhatIsNew(t *testing.T) {
	s := newStore(t)
	first := overwritten(t, s, 0, []byte("first"))
	if err := os.WriteFile(filepath.Join(s.root, "file"), []byte("unseen"), 0o600); err != nil {
		t.Fatal(err)
	}
	// Had it read the file, it would have stored what that holds now.
	err := s.Keep(map[Place]snapshot.Print{At("", "file"): first})
	if data, _ := s.load(first); err != nil || string(data) != "first" || len(s.list(layout.Objects)) != 1 {
		t.Fatalf("%v, %q, %v", err, data, s.list(layout.Objects))
	}
}

func TestKeepTakesTheSmallestFirst(t *testing.T) {
	s, prints := newStore(t), map[Place]snapshot.Print{}
	for name, size := range map[string]int64{"small": 1, "medium": MaxBytes / 2, "large": MaxBytes - 1} {
		path := filepath.Join(s.root, name)
		if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
		p := snapshot.Take(path)
		p.Size = size
		prints[At("", name)] = p
	}
	err := s.Keep(prints)
	for at, p := range prints {
		if err != nil || s.Has(p) != (at.Path != "large") {
			t.Errorf("%s: %v, kept: %v", at, err, s.Has(p))
		}
	}
}
