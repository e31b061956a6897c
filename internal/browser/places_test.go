package browser

import (
	"slices"
	"testing"
)

func TestUsualPlaces(t *testing.T) {
	env := map[string]string{"HOME": "/Users/u", "ProgramFiles": "/Program Files", "LocalAppData": "/Local"}
	for system, want := range map[string][]string{
		"darwin": {"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
			"/Users/u/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"},
		"windows": {"/Program Files/Google/Chrome/Application/chrome.exe", "/Local/Google/Chrome/Application/chrome.exe"},
		"linux":   nil,
	} {
		got := usualPlaces(system, func(name string) string { return env[name] })
		if len(got) != 3*len(want) || !slices.Equal(got[:len(want)], want) {
			t.Errorf("%s: %q", system, got)
		}
	}
}
