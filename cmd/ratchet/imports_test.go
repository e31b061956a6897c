package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestImportOrder holds every package to its place in the manual's table.
func TestImportOrder(t *testing.T) {
	manual, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(manual), "| Path |")
	table, _, _ = strings.Cut(table, "\n\n")
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]+)\\|").FindAllStringSubmatch(table,
		-1) {
		for name := range strings.SplitSeq(row[1], ",") {
			order = append(order, "ratchet/"+strings.Trim(name, "` "))
		}
	}
	list, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`,
		"ratchet/...").Output()
	if n := strings.Count(string(list), "\n"); err != nil || n != len(order) {
		t.Errorf("there are %d packages, and the table has %d (%v)", n, len(order), err)
	}
	for line := range strings.Lines(string(list)) {
		names := strings.Fields(line)
		place := slices.Index(order, names[0])
		if place < 0 {
			t.Errorf("%s is not in the table", names[0])
		}
		for _, imported := range names[1:] {
			if slices.Contains(order[:max(place, 0)], imported) {
				t.Errorf("%s imports %s, which comes before it", names[0], imported)
			}
		}
	}
}
