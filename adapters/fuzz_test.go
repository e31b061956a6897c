package adapters_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ratchet/adapters"
	"ratchet/guard"
)

// FuzzDecode requires that any bytes give an event that can be answered, and that
// the way in which a payload is spaced changes nothing.
func FuzzDecode(f *testing.F) {
	harnesses := []adapters.Harness{
		"", adapters.Script, adapters.Claude, adapters.Grok, adapters.Codex, adapters.OpenCode,
		"opencode2", adapters.Pi,
	}
	paths, _ := filepath.Glob("../testdata/payloads/*/*.json")
	if len(paths) == 0 {
		f.Fatal("there are no payloads")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(slices.Index(harnesses, adapters.Harness(filepath.Base(filepath.Dir(path))))),
			data)
	}
	f.Add(uint8(0), []byte(`{"tool":"bash","input":{"command":"ls"},"event":"after"}`))
	harnesses[slices.Index(harnesses, "opencode2")] = adapters.OpenCode
	env := adapters.Env{Dir: "/repo", Getenv: func(string) string { return "/home/u" }}

	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		expected := harnesses[int(which)%len(harnesses)]
		ev, err := adapters.Decode(expected, data, env)
		if ev.Harness == "" || err == nil && ev.Moment == adapters.Before && ev.Call.Tool == "" {
			t.Fatalf("this cannot be answered: %+v", ev)
		}
		if reply := adapters.Reply(ev.Harness, adapters.Before, guard.Deny(guard.Unreadable, fmt.Sprint(err))); reply == adapters.Reply(ev.Harness, adapters.Before, guard.Decision{Allow: true}) {
			t.Fatalf("a denial is answered like an allowance: %+v", reply)
		}
		const mark = "\uFEFF"
		saved := bytes.NewBufferString(mark)
		if json.Indent(saved, bytes.TrimPrefix(data, []byte(mark)), "\r", "\t") != nil {
			if err == nil {
				t.Fatalf("what is not JSON was read as %+v", ev)
			}
			return
		}
		again, againErr := adapters.Decode(expected, saved.Bytes(), env)
		if (err == nil) != (againErr == nil) || err == nil &&
			(again.Call != ev.Call || again.Moment != ev.Moment || again.Session != ev.Session) {
			t.Fatalf("got %+v, %v\nand when spaced otherwise %+v, %v", ev, err, again, againErr)
		}
	})
}
