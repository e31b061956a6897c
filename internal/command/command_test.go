package command

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"status":                                "status [] []",
		"-- task amend --scope a":               "task amend [] [] for people",
		"task amend --help":                     "help [] []",
		"task amend --scope --help":             "task amend [] [] for people",
		"uninstall --dry-run":                   "uninstall [] []",
		"uninstall --dry-run -dry-run=false":    "uninstall [] [] for people",
		"uninstall --dry-run ?":                 "uninstall [?] [] for people",
		"cost":                                  "cost [] []",
		"cost -":                                "cost [-] [] for people",
		"packet T --json":                       "packet [T] []",
		"loop ?":                                "loop ? [] [] unclear",
		"loop init":                             "loop init [] [{2 BRIEF.toml}]",
		"loop init b/B.toml":                    "loop init [b/B.toml] [{0 b/B.toml}]",
		"loop init --floors b/B.toml":           "loop init [b/B.toml] [{3 b/floors}]",
		"demo loop --dir a --tier duel -dir=b":  "demo loop [] [{4 b}]",
		"capture --work w --out o -- --s.json":  "capture [--s.json] [{1 w} {0 --s.json} {4 o}]",
		"task start --max-files many --bad --x": "task start [] [] mistaken",
	} {
		c := Parse(strings.Fields(line))
		var files []File
		if c.Files != nil {
			files = c.Files(c, func(string) string { return "" })
		}
		got := fmt.Sprint(c.Name, " ", c.Args, files)
		for note, holds := range map[string]bool{
			" for people": c.Who == PeopleOnly, " unclear": c.Unclear, " mistaken": c.Err != nil,
		} {
			if holds {
				got += note
			}
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestRows(t *testing.T) {
	takesPath := regexp.MustCompile("`(DIR|FILE|FOLDER)`")
	for _, s := range All {
		for _, f := range s.Flags {
			if takesPath.MatchString(f.Usage) && s.Files == nil {
				t.Errorf("%s --%s names a path, and the row has no Files", s.Name, f.Name)
			}
		}
		for _, other := range All {
			if s.Is(Unprompted) && other.Who == PeopleOnly &&
				strings.HasPrefix(other.Name, s.Name) {
				t.Errorf("the permission rule for %s would also allow %s", s.Name, other.Name)
			}
		}
	}
}
