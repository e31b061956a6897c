// Package jsonx reads and writes ratchet's own JSON. It refuses unknown fields and versions,
// and reports a mistake by line and column. Start with [Decode] and [Encode].
package jsonx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"unicode/utf8"

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// Decode reads one JSON value into v and refuses fields that v lacks.
func Decode[T any](data []byte, v *T) error {
	data = plain.TrimBOM(data)
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		err == nil && len(bytes.TrimSpace(data[dec.InputOffset():])) > 0 {
		return Skim(data, v) // its error has the position
	}
	return explain(data, err)
}

// Skim is [Decode] for JSON that others own: it ignores fields that v lacks.
func Skim[T any](data []byte, v *T) error {
	data = plain.TrimBOM(data)
	return explain(data, json.Unmarshal(data, v))
}

func explain(data []byte, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not valid UTF-8 JSON at %s: %w", position(data, e.Offset), e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return fmt.Errorf("found a JSON %s where %s belongs", e.Value, kind(e.Type))
		}
		return fmt.Errorf("%q must be %s, not a JSON %s, at %s",
			e.Field, kind(e.Type), e.Value, position(data, e.Offset))
	}
	return errors.New(strings.TrimPrefix(err.Error(), "json: "))
}

func position(data []byte, offset int64) string {
	before := data[:min(int(offset), len(data))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	number := bytes.Count(before, []byte("\n")) + 1
	return fmt.Sprintf("line %d, column %d", number, max(utf8.RuneCount(line), 1))
}

func kind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

// Encode returns v as indented JSON that ends in a newline. It panics on a
// type that JSON cannot hold, which is a mistake in the program.
func Encode[T any](v T) []byte { return encode(v, "  ") }

// EncodeLine is [Encode] on one line.
func EncodeLine[T any](v T) []byte { return encode(v, "") }

func encode[T any](v T, indent string) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return b.Bytes()
}

// Load decodes the file at path into v. The error names the file.
func Load[T any](path string, v *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := Decode(data, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Save writes v to path as JSON that only its owner can read.
func Save[T any](path string, v T) error { return files.Write(path, Encode(v), 0o600) }

// V1 is the version field of a format that is at its first version.
type V1 = files.V1

// Digested encodes v with its own SHA-256 in digest, which is one of its fields. The sum is
// taken with that field empty. It shows an edit; it is not a signature.
func Digested[T any](v *T, digest *string, encode func(*T) []byte) []byte {
	*digest = ""
	*digest = files.Hash(encode(v))
	return encode(v)
}

// Intact reports whether data is as [Digested] wrote it, given the digest that it holds.
func Intact(data []byte, digest string) bool {
	return digest == files.Hash(bytes.Replace(data, []byte(digest), nil, 1))
}
