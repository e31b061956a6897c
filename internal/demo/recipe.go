package demo

import (
	"regexp"
	"strings"
)

// This file is the loop demo's subject: a program that scales a recipe, the
// changes that its scripted builders know, and how its evidence is measured.

func recipeScaler() subject {
	return subject{
		gauges: gauges, moves: moves, firstVersions: firstVersions, smoothing: smoothing, script: captureScript,
		idle:    move{"Reindent the main file", map[string]string{"main.awk": " " + firstVersion["main.awk"]}},
		reached: "I scaled a recipe, and gave a bad factor",
		look: func(a *agent, work, out string) {
			a.run(work, nil, "env", "SEAL_RUN=sh scale.sh", "CAPTURE_DIR="+out, "TMPDIR="+a.folder, "sh", "-c", captureScript)
		},
	}
}

// firstVersion works, and is poor on every criterion.
var firstVersion = map[string]string{
	"run.json": `{"version": 1, "run": "sh scale.sh"}` + "\n",
	"scale.sh": "# Scales a recipe: sh scale.sh FACTOR < recipe.txt\n" +
		"exec awk -v factor=\"$1\" -f amounts.awk -f layout.awk -f errors.awk -f heading.awk -f main.awk\n",
	"main.awk":    "BEGIN { check(factor); heading(factor) }\n{ row($3, amount($1 * factor), $2) }\n",
	"amounts.awk": "function amount(x) { return x }\n",
	"layout.awk":  plainLayout,
	"errors.awk":  "function check(factor) { }\n",
	"heading.awk": "function heading(factor) { }\n",
}

const (
	plainLayout  = "function row(name, n, unit) { print name, n, unit }\n"
	goodLayout   = "function row(name, n, unit) { printf \"%-10s %8s %s\\n\", name, n, unit }\n"
	goodAmounts  = "function amount(x) { return int(x * 10 + 0.5) / 10 }\n"
	goodErrors   = "function check(factor) { if (!(factor + 0 > 0)) { print \"the factor must be a number above 0\"; exit 2 } }\n"
	noisyErrors  = "function check(factor) { if (factor + 0 <= 0) print \"trace: check\" }\n"
	goodHeading  = "function heading(factor) { print \"Recipe, times \" factor }\n"
	ruledHeading = "function heading(factor) { print \"Recipe, times \" factor; print \"-----------------------\" }\n"
)

var moves = map[string][]move{
	"layout": {{"Pad the names and amounts into columns", map[string]string{"layout.awk": goodLayout}}},
	"errors": {
		{"Refuse a bad factor, and simplify the other modules", map[string]string{
			"errors.awk": strings.Replace(goodErrors, "exit", `print "trace: check"; exit`, 1), "layout.awk": plainLayout, "amounts.awk": firstVersion["amounts.awk"],
		}},
		{"Refuse a factor that is not a positive number", map[string]string{"errors.awk": goodErrors}},
	},
	"amounts": {
		{"Round each amount with printf", map[string]string{"amounts.awk": "function amount(x) { return sprintf(\"%.1f\", x) }\n"}},
		{"Round halves up, to one decimal", map[string]string{"amounts.awk": goodAmounts}},
	},
	"heading": {
		{"Explain in a comment what the heading is for", map[string]string{"heading.awk": "# Says what was scaled.\nfunction heading(factor) { }\n"}},
		{"Print a heading that gives the factor", map[string]string{"heading.awk": goodHeading}},
	},
}

var firstVersions = []move{
	{"Write a first version, with a debugging line left in", with(map[string]string{"errors.awk": noisyErrors})},
	{"Write a first version in awk", firstVersion},
	{"Write a first version, with a placeholder for the heading", with(map[string]string{
		"errors.awk": noisyErrors, "heading.awk": "function heading(factor) { print \"Recipe ???\" }\n",
	})},
}

func with(edits map[string]string) map[string]string { return edited(firstVersion, edits) }

var smoothing = move{"Rule the heading off to the width of the table", map[string]string{"heading.awk": ruledHeading}}

const captureScript = `printf '0.5 tsp salt\n250 g flour\n0.75 cup buttermilk\n' > "$TMPDIR/recipe.txt"
sh -c "$SEAL_RUN 0.5" < "$TMPDIR/recipe.txt" > "$CAPTURE_DIR/table.txt" 2>&1
sh -c "$SEAL_RUN lots" < "$TMPDIR/recipe.txt" > "$CAPTURE_DIR/error.txt" 2>&1
exit 0
`

// sealedCheck is given what half of 0.5 may come out as, as a pattern for case.
const sealedCheck = `got=$(echo '0.5 tsp salt' | sh -c "$SEAL_RUN 0.5" | awk '/salt/ { print $2 }')
echo "measure: half of 0.5 tsp came out as $got, and must be %[1]s"
case $got in %[1]s) ;; *) exit 1 ;; esac
`

var gauges = []gauge{{
	"layout", "The amounts line up", "table.txt", "The amounts do not line up in a column.",
	func(text string) int {
		ends := map[int]bool{}
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(line, "Recipe") && strings.ContainsAny(line, "0123456789") {
				ends[strings.LastIndexAny(line, "0123456789")] = true
			}
		}
		return max(len(ends)-1, 0)
	},
	"egg 1\n",
}, {
	"amounts", "Amounts can be measured out in a kitchen", "table.txt", "Amounts such as 0.375 cup cannot be measured out; round them to one decimal.",
	func(text string) int { return len(regexp.MustCompile(`\d\.\d\d`).FindAllString(text, -1)) },
	"water         0.333 l\n",
}, {
	"errors", "A bad factor is explained", "error.txt", "A factor of \"lots\" prints zeros, with no word of what is wrong.",
	func(text string) int {
		return unless(strings.Contains(text, "must be a number")) + strings.Count(text, "trace:")
	},
	"trace: main.awk\n",
}, {
	"heading", "A heading says what it was scaled by", "table.txt", "Nothing says by how much the recipe was scaled.",
	func(text string) int {
		return unless(strings.HasPrefix(text, "Recipe, times")) + unless(strings.Contains(text, "---")) + strings.Count(text, "???")
	},
	"Recipe ???\n",
}}
