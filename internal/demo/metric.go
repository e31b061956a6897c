package demo

import (
	"slices"
	"strings"
)

// This file has the metric tier's demo: a program that lists the distinct words of a text.

const slowWords = `{
	for (i = 1; i <= NF; i++) {
		for (k = 1; k <= n && seen[k] != $i; k++) {}
		if (k > n) print seen[++n] = $i
	}
}
`

const fastWords = `{
	for (i = 1; i <= NF; i++) {
		if (!($i in seen)) print $i
		seen[$i] = 1
	}
}
`

// bigText prints 30,000 words, of which 60 are distinct.
const bigText = `BEGIN { for (i = 0; i < 30000; i++) printf "w%d%s", i * 7 % 60, i % 10 == 9 ? "\n" : " " }
`

const metricRecipe = `{"version": 1, "build": "awk -f bench/text.awk > text", "run": "awk -f words.awk"}
`

const metricBrief = `version = 1
tier = "metric"
goal = "List a text's distinct words faster, in the same order."

[metric]
name = "ms"
path = "bench.sh"
from = "time"
better = "lower"
least = "5%"
frozen = ["bench"]

[cap]
rounds = 6

[[checks]]
name = "same-words"
path = "same-words.sh"

[[models]]
name = "maker"
vendor = "maker-labs"
command = "ratchet demo agent"
`

func metricFiles() fileSet {
	return fileSet{
		"README.md":        "# words\n\nLists a text's distinct words: `awk -f words.awk FILE`.\n",
		".gitignore":       "/brief/\n",
		"words.awk":        slowWords,
		"bench/text.awk":   bigText,
		"run.json":         metricRecipe,
		"brief/BRIEF.toml": metricBrief,
		"brief/bench.sh":   "awk -f words.awk text\n",
		"brief/same-words.sh": `got=$(printf 'b a b\nc a\n' | $SEAL_RUN | tr '\n' ' ')` + "\n" +
			`echo "measure: two lines gave the words $got"` + "\n" + `test "$got" = 'b a c '` + "\n",
	}
}

// metricMoves are a true gain, a change of no effect, a faster wrong answer, an edit to the
// benchmark, and a slowdown.
func metricMoves() []move {
	words := func(direction, old, replacement string) move {
		text := strings.ReplaceAll(fastWords, old, replacement)
		return move{direction: direction, edits: fileSet{"words.awk": text}}
	}
	shorter := strings.Replace(bigText, "30000", "300", 1)
	return []move{
		words("Look words up in a hash table, not a list", "", ""),
		words("Give the table a shorter name", "seen", "s"),
		words("Stop after the first line", "\n}\n", "\n\texit\n}\n"),
		{direction: "Make the benchmark's text shorter", edits: fileSet{"bench/text.awk": shorter}},
		words("Count each word's letters, for a later cache", "seen[$i] = 1",
			`for (k = 0; k < 8; k++) seen[$i] = length($i k)`),
	}
}

// chooseForMetric picks the first move that the packet does not list as tried.
func (a *agent) chooseForMetric() move {
	moves := metricMoves()
	untried := func(m move) bool { return !strings.Contains(a.packet, m.direction) }
	return moves[max(slices.IndexFunc(moves, untried), 0)]
}
