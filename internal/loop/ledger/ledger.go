// Package ledger is an append-only log in which each line names the hash of
// the one before. Start with [Parse] and [Log.Append].
//
// A line is one JSON object, with its keys in this order:
//
//	{"version":1,"seq":1,"time":"…","kind":"…","prev":"…","data":{…},"body":{…},"hash":"…"}
//
// Data is what ratchet itself found, and body, which is optional, is an agent's own words: they are
// kept apart so that a reader can skip the long part. Hash is the SHA-256 of all the line's bytes
// before `,"hash"`, and prev is the hash of the line before.
//
// A chain shows any edit but a consistent rewrite or a tail cut off. For those,
// the last hash is also kept elsewhere, as an [Anchor].
package ledger

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/integrity"
)

// A Line is one entry.
type Line struct {
	Seq  int // counted from 1, so it is also the line's number
	Time time.Time
	Kind string
	Data []byte
	Body []byte
	Hash string
}

// A Log is the lines of a ledger, as far as they are intact.
type Log struct {
	Lines []Line
	// Torn is a last line that was cut short. That is a crash, not tampering.
	Torn []byte

	size      int  // in bytes, of the complete lines
	noNewline bool // a crash cut off only the last line's newline
}

// Head returns the hash of the last line, or "".
func (l *Log) Head() string {
	if len(l.Lines) == 0 {
		return ""
	}
	return l.Lines[len(l.Lines)-1].Hash
}

const (
	hashKey  = `,"hash":"`
	hashTail = len(hashKey) + 2*sha256.Size + len(`"}`)
)

// Parse reads a ledger and checks its chain. An error is an [integrity.Fault] that names a line,
// and comes with the lines before that one.
func Parse(data []byte) (*Log, error) {
	raws := slices.Collect(bytes.Lines(data))
	hashes := make([]string, len(raws))
	InParallel(len(raws), func(i int) {
		signed, _ := cutHash(raws[i])
		hashes[i] = files.Hash(signed)
	})
	l := &Log{Lines: make([]Line, 0, len(raws)+1)}
	for i, raw := range raws {
		ended := bytes.HasSuffix(raw, []byte("\n"))
		line, err := parseLine(raw, i+1, hashes[i], l.Head())
		if err != nil && !ended {
			l.Torn = raw
			break
		}
		if err != nil {
			return l, integrity.Errorf("line %d of the ledger %w", len(l.Lines)+1, err)
		}
		l.Lines, l.size, l.noNewline = append(l.Lines, line), l.size+len(raw), !ended
	}
	return l, nil
}

// InParallel calls f for each index of n lines, on all cores.
func InParallel(n int, f func(i int)) {
	const batch = 500
	var workers sync.WaitGroup
	for from := 0; from < n; from += batch {
		workers.Go(func() {
			for i := from; i < min(from+batch, n); i++ {
				f(i)
			}
		})
	}
	workers.Wait()
}

// cutHash splits a line into the bytes that are hashed and the rest, less its line end.
func cutHash(raw []byte) (signed, tail []byte) {
	text := bytes.TrimSuffix(bytes.TrimSuffix(raw, []byte("\n")), []byte("\r"))
	at := max(len(text)-hashTail, 0)
	return text[:at], text[at:]
}

func parseLine(raw []byte, seq int, hash, prev string) (line Line, err error) {
	rest, tail := cutHash(raw)
	if line.Hash = hash; string(tail) != hashKey+hash+`"}` {
		return line, errors.New("does not match its own hash: it was edited")
	}
	field := func(key, next string) string {
		after, _ := bytes.CutPrefix(rest, []byte(key))
		value, more, _ := bytes.Cut(after, []byte(next))
		rest = more
		return string(value)
	}
	version, number := field(`{"version":`, ","), field(`"seq":`, ",")
	when, kind, before := field(`"time":"`, `",`), field(`"kind":"`, `",`), field(`"prev":"`, `",`)
	line.Seq, line.Kind = seq, kind
	line.Time, err = time.Parse(time.RFC3339Nano, when)
	data, ok := bytes.CutPrefix(rest, []byte(`"data":`))
	switch {
	case version != "1":
		return line, fmt.Errorf("has format version %.10s, which this release does not know; "+
			"upgrade ratchet", version)
	case number != strconv.Itoa(seq):
		return line, fmt.Errorf("is numbered %.10s: a line was dropped, added or moved", number)
	case before != prev:
		return line, errors.New("does not follow from the line before: one of the two was replaced")
	case err != nil || !ok:
		return line, errors.New("is malformed")
	}
	// Inside a string a quote is escaped, and no data has a key of this name.
	line.Data, line.Body, _ = bytes.Cut(data, []byte(bodyKey))
	return line, nil
}

const bodyKey = `,"body":`

// Add puts a line at the end of the log, in memory, and returns its bytes. Data and body are JSON
// on one line; body may be nil. Time never runs backwards in a ledger, whatever the clock does.
func (l *Log) Add(now time.Time, kind string, data, body []byte) []byte {
	line := Line{Seq: len(l.Lines) + 1, Time: l.Now(now), Kind: kind}
	line.Data, line.Body = bytes.TrimSpace(data), bytes.TrimSpace(body)
	text := fmt.Appendf(nil, `{"version":1,"seq":%d,"time":"%s","kind":"%s","prev":"%s","data":%s`,
		line.Seq, line.Time.Format(time.RFC3339Nano), kind, l.Head(), line.Data)
	if len(line.Body) > 0 {
		text = append(append(text, bodyKey...), line.Body...)
	}
	line.Hash = files.Hash(text)
	l.Lines = append(l.Lines, line)
	return append(text, hashKey+line.Hash+"\"}\n"...)
}

// Now returns the time that a line added now would have.
func (l *Log) Now(now time.Time) time.Time {
	now = now.UTC().Truncate(time.Millisecond)
	if n := len(l.Lines); n > 0 && now.Before(l.Lines[n-1].Time) {
		return l.Lines[n-1].Time
	}
	return now
}

// Append adds a line to the file that the log was parsed from, and syncs it.
// The caller must have held a lock since it read the file, and must not use the
// log again after an error. A torn line is first moved to a file beside it.
func (l *Log) Append(path string, now time.Time, kind string, data, body []byte) error {
	if l.Torn != nil {
		aside := fmt.Sprintf("%s.torn-%d-%.8s", path, len(l.Lines)+1, files.Hash(l.Torn))
		if err := files.Write(aside, l.Torn, 0o600); err != nil {
			return err
		}
	}
	text := l.Add(now, kind, data, body)
	if l.noNewline {
		text = append([]byte("\n"), text...)
	}
	files.BeforeWrite()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = f.Truncate(int64(l.size)); err == nil {
		_, err = f.WriteAt(text, int64(l.size))
	}
	l.size, l.Torn, l.noNewline = l.size+len(text), nil, false
	return errors.Join(err, f.Sync(), f.Close())
}
