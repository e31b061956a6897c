package ledger_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ratchet/internal/loop/ledger"
)

func sample() (text []byte) {
	log := new(ledger.Log)
	for i := range 3 {
		text = append(text, log.Add(time.Unix(int64(9-i), 0), "note",
			[]byte(`{"text":"a,\"body\":b"}`), []byte(`{"n":1,"body":2}`))...)
	}
	return text
}

func TestRoundTrip(t *testing.T) {
	for _, text := range [][]byte{
		sample(), bytes.ReplaceAll(sample(), []byte("\n"), []byte("\r\n")),
	} {
		log, err := ledger.Parse(text)
		if err != nil || len(log.Lines) != 3 {
			t.Fatal(log, err)
		}
		// The clock ran backwards, and the ledger's time did not.
		if l := log.Lines[2]; string(l.Data) != `{"text":"a,\"body\":b"}` ||
			string(l.Body) != `{"n":1,"body":2}` || l.Time.Unix() != 9 {
			t.Errorf("got %s, %s, %v", l.Data, l.Body, l.Time)
		}
	}
}

func TestInParallelVisitsEachIndexOnce(t *testing.T) {
	for n := range 1100 { // more than two batches
		visits := make([]int, n)
		ledger.InParallel(n, func(i int) { visits[i]++ })
		for i, count := range visits {
			if count != 1 {
				t.Fatalf("index %d of %d was visited %d times", i, n, count)
			}
		}
	}
}

func TestEveryChangedByteIsFound(t *testing.T) {
	text := sample()
	for i := range len(text) - 1 {
		damaged := bytes.Clone(text)
		damaged[i] ^= 1
		want := fmt.Sprintf("line %d ", 1+bytes.Count(text[:i], []byte("\n")))
		if _, err := ledger.Parse(damaged); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("byte %d: got %v, want %s", i, err, want)
		}
	}
}

func TestAppendAfterACrashAtAnyByte(t *testing.T) {
	text, dir := sample(), t.TempDir()
	for n := bytes.LastIndexByte(text[:len(text)-1], '\n'); n <= len(text); n += 1 + n%7*(len(text)-n)/len(text) {
		path := filepath.Join(dir, fmt.Sprint(n, ".jsonl"))
		log, err := ledger.Parse(text[:n])
		if err != nil || os.WriteFile(path, text[:n], 0o600) != nil {
			t.Fatal(n, err)
		}
		torn, whole := log.Torn, len(log.Lines)
		if err := log.Append(path, time.Now(), "note", []byte("{}"), nil); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		kept, _ := filepath.Glob(path + ".torn-*")
		if log, err = ledger.Parse(data); err != nil || len(log.Lines) != whole+1 ||
			log.Torn != nil || (torn != nil) != (len(kept) == 1) {
			t.Fatalf("cut at %d: %v, kept %v\n%s", n, err, kept, data)
		}
	}
}
