package jsonx

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"
)

// This file writes and reads logs that have one JSON object on each line.

const lineStart = `{"version":`

// A Line is an object that is being encoded by hand. That spares the hook the reflection on a
// struct, which it would pay for at every call.
type Line []byte

// NewLine begins an object of format version 1.
func NewLine() Line { return append(make(Line, 0, 1024), lineStart+"1"...) }

// Raw adds a key, and a value that is already JSON.
func (l Line) Raw(key, value string) Line {
	if l[len(l)-1] != '{' {
		l = append(l, ',')
	}
	return append(append(append(append(l, '"'), key...), `":`...), value...)
}

// Quote adds a string with no key.
func (l Line) Quote(text string) Line {
	special := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }
	if strings.ContainsFunc(text, special) {
		return append(l, bytes.TrimSpace(EncodeLine(text))...)
	}
	return append(append(append(l, '"'), text...), '"')
}

// Text adds a key and a string, unless that is empty.
func (l Line) Text(key, text string) Line {
	if text == "" {
		return l
	}
	return l.Raw(key, "").Quote(text)
}

// Flag adds a key and true, if it is set.
func (l Line) Flag(key string, set bool) Line {
	if !set {
		return l
	}
	return l.Raw(key, "true")
}

// Time adds a key and a time.
func (l Line) Time(key string, t time.Time) Line {
	return append(t.AppendFormat(l.Raw(key, `"`), time.RFC3339Nano), '"')
}

// List adds a key and a list of n items, unless there are none.
func (l Line) List(key string, n int, item func(l Line, i int) Line) Line {
	if n == 0 {
		return l
	}
	l = item(l.Raw(key, "["), 0)
	for i := 1; i < n; i++ {
		l = item(append(l, ','), i)
	}
	return append(l, ']')
}

// End returns the finished line.
func (l Line) End() []byte { return append(l, "}\n"...) }

// ReadLines calls visit for each line of a log from an offset on. The log need not exist. It counts
// the lines that are not whole, such as one that a full disk cut short.
func ReadLines[T any](path string, offset int64, visit func(T)) (torn int, err error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	for r := bufio.NewReader(io.NewSectionReader(f, offset, math.MaxInt64-offset)); ; {
		line, err := r.ReadBytes('\n')
		var v T
		whole := DecodeLine(line, &v)
		if whole {
			visit(v)
		}
		if len(LastObject(line)) < len(line) || !whole && len(bytes.TrimSpace(line)) > 0 {
			torn++
		}
		if errors.Is(err, io.EOF) {
			return torn, nil
		} else if err != nil {
			return torn, err
		}
	}
}

// DecodeLine reads the last object on a log's line, and reports whether it is whole. The object
// that follows a torn one is on the same line.
func DecodeLine[T any](line []byte, v *T) bool {
	return json.Unmarshal(LastObject(line), v) == nil
}

// LastObject returns a line from where its last object starts.
func LastObject(line []byte) []byte {
	return line[max(bytes.LastIndex(line, []byte(lineStart)), 0):]
}
