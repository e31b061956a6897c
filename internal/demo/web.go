package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"image/png"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"ratchet/internal/browser"
)

// This file is the web demo and its subject: a recipe page.

// web has a folder for the page's first version, and one for each good change.
//
//go:embed web
var web embed.FS

func webFiles(folder string) fileSet {
	content := fileSet{}
	entries, _ := fs.ReadDir(web, "web/"+folder) // they are built in
	for _, entry := range entries {
		data, _ := web.ReadFile("web/" + folder + "/" + entry.Name())
		content[entry.Name()] = string(data)
	}
	return content
}

const webSteps = `{"version": 1, "steps": [
  {"do": "type", "text": "Servings", "value": "6"},
  {"do": "screenshot", "name": "page"},
  {"do": "read", "name": "six"},
  {"do": "type", "text": "Servings", "value": "lots"},
  {"do": "read", "name": "lots"}
]}
`

func recipePage() subject {
	first, checked := webFiles("first"), webFiles("checked")
	broken := fileSet{"amounts.js": "import(\"./fractions.js\") // which was never committed\n" +
		"function amount(x) { return window.fraction?.(x) ?? x }\n"}
	exact := fileSet{"amounts.js": "function amount(x) { return x.toFixed(3) }\n"}
	return subject{
		criteria:      webCriteria,
		firstVersions: []move{{"Write a first page in plain HTML", first}},
		moves: map[string][]move{
			"look": {{"Set the recipe on two cards under a warm banner", webFiles("styled")}},
			"amounts": {
				{"Load a library of fractions", broken},
				{"Round to quarters, and write them as fractions", webFiles("fractions")},
			},
			"errors": {
				{"Check the servings, drop the styles, and give exact amounts",
					edited(first, checked, exact)},
				{"Say what is wrong with the servings, beside the field", checked},
			},
		},
		idle: move{"Give the page a wider margin",
			fileSet{"style.css": "body { margin: 3rem }\n"}},
		script:  "ratchet capture - > /dev/null <<'STEPS'\n" + webSteps + "STEPS\n",
		reached: `I asked for six servings, and then for "lots"`,
		runScript: func(a *agent, work, out string) {
			a.run(a.folder, []byte(webSteps), "ratchet", "capture",
				"--work", work, "--out", out, "-")
		},
	}
}

var webCriteria = []criterion{{
	"look", "It looks like a page from a cookbook", "page.png",
	"It is black on white, in the browser's own styles. Give it colour and a layout.",
	func(content string) int { return flawUnless(colourful(content)) }, "",
}, {
	"amounts", "Amounts can be measured out in a kitchen", "six.txt",
	"For six it asks for 1.875 cups of buttermilk, which no cup is marked in.",
	func(text string) int { return len(regexp.MustCompile(`\d\.\d`).FindAllString(text, -1)) },
	"Milk\t0.333 cups\n",
}, {
	"errors", "Bad servings are explained", "lots.txt",
	"Typing \"lots\" spoils every amount, with no word of what is wrong.",
	func(text string) int {
		return flawUnless(strings.Contains(text, "must be a whole number")) +
			strings.Count(text, "NaN")
	},
	"Milk\tNaN cups\n",
}, {
	"finished", "Nothing on it is a placeholder", "six.txt",
	"A note to the author is still on the page.",
	func(text string) int { return strings.Count(text, "TODO") },
	"TODO: a tip\n",
}}

// colourful reports whether a tenth of a screenshot is in strong colours.
func colourful(content string) bool {
	picture, err := png.Decode(strings.NewReader(content))
	if err != nil {
		return false
	}
	const stride = 8
	var strong, all int
	for y := 0; y < picture.Bounds().Dy(); y += stride {
		for x := 0; x < picture.Bounds().Dx(); x += stride {
			r, g, b, _ := picture.At(x, y).RGBA()
			all++
			if max(r, g, b)-min(r, g, b) > 0x3000 {
				strong++
			}
		}
	}
	return strong*10 > all
}

const webBrief = `version = 1
goal = "A recipe page that scales its ingredients to the number of servings."

[bar]
name = "a finished recipe page"
path = "bar"
measure = "Meets every criterion for six servings"

[cap]
rounds = 6

[[checks]]
name = "title"
path = "title.sh"
`

// WebLoop is [Loop] for a served page, on the duel tier. It needs a browser.
func WebLoop(ctx context.Context, out io.Writer, dir string) error {
	if _, err := browser.Find(); err != nil {
		return fmt.Errorf("the web demo cannot run: %w. `ratchet demo loop` needs none", err)
	}
	brief := webBrief + models("ratchet demo agent --web")
	for _, c := range webCriteria {
		brief += c.toml()
	}
	content := fileSet{
		"README.md":                 "# pancakes\n\nA recipe page.\n",
		".gitignore":                "/brief/\n",
		"brief/BRIEF.toml":          brief,
		"brief/title.sh":            "grep -q '<title>.' index.html\n",
		"brief/title.toml":          "binding = true\nmeasure = \"The page has a title\"\n",
		"brief/floors/console.toml": "binding = true\n",
	}
	green := strings.NewReplacer("#b8431f", "#1d6b4f", "#e08a2e", "#4fa86b", "#fbf5ec", "#f1f6f0")
	bar := edited(webFiles("first"), webFiles("styled"), webFiles("fractions"), webFiles("checked"))
	for name, text := range bar {
		content["brief/bar/"+name] = green.Replace(text)
	}
	const what = "builds a recipe page, judged from a real browser's captures"
	return playLoop(ctx, out, dir, what, "", content)
}

// Serve serves the current folder on 127.0.0.1, at $PORT, as a run.json must.
func Serve() error {
	port := os.Getenv("PORT")
	if port == "" {
		return errors.New("PORT is not set; set it to the port to serve this folder on")
	}
	server := http.Server{Addr: net.JoinHostPort("127.0.0.1", port), ReadHeaderTimeout: time.Minute}
	server.Handler = http.FileServer(http.Dir("."))
	return server.ListenAndServe()
}
