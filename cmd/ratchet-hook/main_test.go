package main

import (
	"os/exec"
	"strings"
	"testing"
)

// Each of these does work as a program starts, on every tool call.
func TestLinksNoHeavyLibrary(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "ratchet/guard\n") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, heavy := range []string{
		"urfave/cli", "jsonschema", "chromedp", "net/", "go-toml", "text/template",
	} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("ratchet-hook links %s", heavy)
		}
	}
}
