// Package audit checks a table of rules: that whatever is said to be enforced
// by a program names an enforcer and a proof that exist. Start with [Parse] and
// [Project.Audit].
//
// The table is tab-separated, as a spreadsheet saves it. Its header names the
// columns rule, layer, enforcer and proof, in any order and among any others.
// Rows above the header, blank rows and rows of one cell that begins with "#" are skipped,
// except that "# version N" gives the format's version, which is 1.
package audit

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ratchet/internal/plain"
)

// A Rule is one row.
type Rule struct {
	Line     int      `json:"line"`
	Rule     string   `json:"rule"`
	Layer    string   `json:"layer"`
	Enforcer string   `json:"enforcer"`
	Proof    string   `json:"proof"`
	Problems []string `json:"problems,omitempty"`
}

// Prose is the one layer at which no program enforces a rule.
const Prose = "prose"

var columns = []string{"rule", "layer", "enforcer", "proof"}

// errNoHeader is returned by [Parse] for a file that may not be a table of rules.
var errNoHeader = errors.New("no row names the columns rule, layer, enforcer and proof, " +
	"with tabs between; add one, and save the file as tab-separated text")

var versionLine = regexp.MustCompile(`(?i)^#\s*version\s+(\d+)`)

// maxEntries bounds the rules and their extra references, each of which may cost a search.
const maxEntries = 2000

// Parse reads a table. An error names the line.
func Parse(data []byte) ([]Rule, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = '\t', -1, true
	rules, entries := []Rule{}, 0
	var at []int // where each column is
	for {
		cells, err := r.Read()
		switch {
		case errors.Is(err, io.EOF) && at == nil:
			return nil, fmt.Errorf("line 1: %w", errNoHeader)
		case errors.Is(err, io.EOF):
			return rules, nil
		case err != nil:
			return nil, err
		}
		line, _ := r.FieldPos(0)
		for i, cell := range cells {
			if strings.Contains(cell, "\t") && strings.ContainsAny(cell, "\"\n") {
				return nil, fmt.Errorf("line %d: a cell begins with a quote and runs on into the "+
					"next; put the whole cell in quotes, with each of its own doubled", line)
			}
			cells[i] = plain.Squeeze(cell)
		}
		switch version := versionLine.FindStringSubmatch(cells[0]); {
		case version != nil && version[1] != "1":
			return nil, fmt.Errorf("line %d: format version %.10s is not known to this release; "+
				"upgrade ratchet", line, version[1])
		case comment(cells), slices.Equal(header(cells), at):
		case at == nil:
			at = header(cells)
		default:
			cells = append(cells, make([]string, slices.Max(at))...)
			rule := Rule{Line: line, Rule: cells[at[0]], Layer: strings.ToLower(cells[at[1]]),
				Enforcer: cells[at[2]], Proof: cells[at[3]]}
			entries += 1 + strings.Count(rule.Enforcer+rule.Proof, ";")
			if entries > maxEntries {
				return nil, fmt.Errorf("line %d: the table has over %d rules and references; "+
					"split it, and audit each file", line, maxEntries)
			}
			rules = append(rules, rule)
		}
	}
}

// comment reports whether a row is blank or a comment. A rule such as "# of
// files" has more than one cell.
func comment(cells []string) bool {
	return strings.Join(cells[1:], "") == "" &&
		(cells[0] == "" || cells[0][0] == '#' || strings.HasPrefix(cells[0], "```"))
}

// header returns where each column is, or nil if the row is not a header.
func header(cells []string) (at []int) {
	for _, name := range columns {
		i := slices.IndexFunc(cells, func(c string) bool { return strings.EqualFold(c, name) })
		if i < 0 {
			return nil
		}
		at = append(at, i)
	}
	return at
}
