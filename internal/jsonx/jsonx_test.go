package jsonx_test

import (
	"strings"
	"testing"

	"ratchet/internal/jsonx"
)

func TestOnlyALaterVersionCallsForAnUpgrade(t *testing.T) {
	for version, want := range map[string]string{
		`"1"`: "whole number",
		"1.0": "whole number",
		"2":   "upgrade ratchet",
	} {
		var v struct{ Version jsonx.V1 }
		if err := jsonx.Decode([]byte(`{"version": `+version+`}`), &v); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", version, err, want)
		}
	}
}
