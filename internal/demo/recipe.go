package demo

import (
	"regexp"
	"strings"
)

// This file is the loop demo's subject: a program that scales a recipe, the
// changes that its scripted builders know, and how its evidence is measured.

func recipeScaler() subject {
	return subject{
		criteria: recipeCriteria, moves: moves, firstVersions: firstVersions, script: captureScript,
		smoothing: move{"Rule the heading off to the width of the table", ruledHeading},
		idle:      move{"Reindent the main file", fileSet{"main.awk": " " + mainAwk}},
		reached:   "I scaled a recipe, and gave a bad factor",
		runScript: func(a *agent, work, out string) {
			a.run(work, nil, "env", "SEAL_RUN=sh scale.sh", "CAPTURE_DIR="+out, "TMPDIR="+a.folder,
				"sh", "-c", captureScript)
		},
	}
}

// awk returns a maker of versions of a file that holds one function, given the function's body.
func awk(file, signature string) func(body string) fileSet {
	return func(body string) fileSet {
		return fileSet{file: strings.TrimSpace("function "+signature+" { "+body) + " }\n"}
	}
}

const (
	mainAwk   = "BEGIN { check(factor); heading(factor) }\n{ row($3, amount($1 * factor), $2) }\n"
	badFactor = `if (!(factor + 0 > 0)) { print "the factor must be a number above 0"; `
)

var (
	amounts = awk("amounts.awk", "amount(x)")
	layout  = awk("layout.awk", "row(name, n, unit)")
	check   = awk("errors.awk", "check(factor)")
	heading = awk("heading.awk", "heading(factor)")

	plainAmounts = amounts("return x")
	goodAmounts  = amounts("return int(x * 10 + 0.5) / 10")
	plainLayout  = layout("print name, n, unit")
	goodLayout   = layout(`printf "%-10s %8s %s\n", name, n, unit`)
	goodErrors   = check(badFactor + "exit 2 }")
	noisyErrors  = check(`if (factor + 0 <= 0) print "trace: check"`)
	ruledHeading = heading(`print "Recipe, times " factor; print "-----------------------"`)
)

// firstVersion works, and is poor on every criterion.
var firstVersion = edited(fileSet{
	"run.json": `{"version": 1, "run": "sh scale.sh"}` + "\n",
	"scale.sh": "# Scales a recipe: sh scale.sh FACTOR < recipe.txt\nexec awk -v factor=\"$1\" " +
		"-f amounts.awk -f layout.awk -f errors.awk -f heading.awk -f main.awk\n",
	"main.awk": mainAwk,
}, plainAmounts, plainLayout, check(""), heading(""))

var firstVersions = []move{
	{"Write a first version, with a debugging line left in", edited(firstVersion, noisyErrors)},
	{"Write a first version in awk", firstVersion},
	{"Write a first version, with a placeholder for the heading",
		edited(firstVersion, noisyErrors, heading(`print "Recipe ???"`))},
}

var moves = map[string][]move{
	"layout": {{"Pad the names and amounts into columns", goodLayout}},
	"errors": {
		{"Refuse a bad factor, and simplify the other modules",
			edited(check(badFactor+`print "trace: check"; exit 2 }`), plainLayout, plainAmounts)},
		{"Refuse a factor that is not a positive number", goodErrors},
	},
	"amounts": {
		{"Round each amount with printf", amounts(`return sprintf("%.1f", x)`)},
		{"Round halves up, to one decimal", goodAmounts},
	},
	"heading": {
		{"Explain in a comment what the heading is for",
			fileSet{"heading.awk": "# Says what was scaled.\n" + firstVersion["heading.awk"]}},
		{"Print a heading that gives the factor", heading(`print "Recipe, times " factor`)},
	},
}

const captureScript = "" +
	`printf '0.5 tsp salt\n250 g flour\n0.75 cup buttermilk\n' > "$TMPDIR/recipe.txt"
sh -c "$SEAL_RUN 0.5" < "$TMPDIR/recipe.txt" > "$CAPTURE_DIR/table.txt" 2>&1
sh -c "$SEAL_RUN lots" < "$TMPDIR/recipe.txt" > "$CAPTURE_DIR/error.txt" 2>&1
exit 0
`

// sealedCheck is given what half of 0.5 may come out as, as a pattern for case.
const sealedCheck = `got=$(echo '0.5 tsp salt' | sh -c "$SEAL_RUN 0.5" | awk '/salt/ { print $2 }')
echo "measure: half of 0.5 tsp came out as $got, and must be %[1]s"
case $got in %[1]s) ;; *) exit 1 ;; esac
`

var recipeCriteria = []criterion{{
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
	"amounts", "Amounts can be measured out in a kitchen", "table.txt",
	"Amounts such as 0.375 cup cannot be measured out; round them to one decimal.",
	func(text string) int { return len(regexp.MustCompile(`\d\.\d\d`).FindAllString(text, -1)) },
	"water         0.333 l\n",
}, {
	"errors", "A bad factor is explained", "error.txt",
	"A factor of \"lots\" prints zeros, with no word of what is wrong.",
	func(text string) int {
		return flawUnless(strings.Contains(text, "must be a number")) +
			strings.Count(text, "trace:")
	},
	"trace: main.awk\n",
}, {
	"heading", "A heading says what it was scaled by", "table.txt",
	"Nothing says by how much the recipe was scaled.",
	func(text string) int {
		return flawUnless(strings.HasPrefix(text, "Recipe, times")) +
			flawUnless(strings.Contains(text, "---")) + strings.Count(text, "???")
	},
	"Recipe ???\n",
}}
