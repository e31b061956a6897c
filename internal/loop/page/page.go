// Package page draws a run for the person who started it: as one file with
// [File], or live with a [Server]. It changes nothing, and never reads a key.
//
// A ballot is shown only once its duel has a final verdict, and a capture only
// once its round has closed. No ticket's id is shown, since that is what identifies a child.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"
	"time"

	"ratchet/internal/loop/report"
	"ratchet/internal/plain"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	pageScript string
	//go:embed live.js
	liveScript string
)

// templates are parsed on first use, since most commands do not need them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func(live bool) template.JS { return template.JS(script(live)) },
		"policy": policy, "count": plain.Count, "money": money, "text": text, "gist": gist,
		"long": long, "sentence": sentence,
	}).Parse(markup))
})

// File returns the page as one file that needs nothing else. It shows the run as
// of its last line, so one ledger always gives the same bytes.
func File(run report.Run) ([]byte, error) {
	run.Now = run.Last
	return render(newView(run, &album{embed: true, room: fileImages}))
}

func render(v *view) ([]byte, error) {
	var out bytes.Buffer
	err := templates().Execute(&out, v)
	return out.Bytes(), err
}

func script(live bool) string {
	if live {
		return pageScript + liveScript
	}
	return pageScript
}

// policy returns a content security policy that allows our own style and script, and no other.
func policy(live bool) string {
	hash := func(source string) string {
		sum := sha256.Sum256([]byte(source))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	rules := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src " + hash(style) + "; script-src " + hash(script(live)) + "; img-src data:"
	if live {
		rules += " 'self'; connect-src 'self'"
	}
	return rules
}

func money(dollars float64) string { return fmt.Sprintf("$%.2f", dollars) }

// text shows what a user or a model wrote, and spells out the characters that would reorder it.
func text(s string) string { return plain.Line(plain.Squeeze(s)) }

// gist is the start of such a text, for a line that leads to all of it.
func gist(s string) string {
	const most = 300
	if s = text(s); len([]rune(s)) > most {
		return string([]rune(s)[:most]) + "…"
	}
	return s
}

// A longText is a text's start, and all of it if there is more.
type longText struct{ Start, Whole string }

func long(s string) longText {
	if gist(s) == text(s) {
		return longText{Start: text(s)}
	}
	return longText{gist(s), text(s)}
}

func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", int(d.Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%d min", int(d.Minutes()))
	}
	return fmt.Sprintf("%d h %d min", int(d.Hours()), int(d.Minutes())%60)
}

func sentence(s string) string {
	if s == "" {
		return ""
	}
	return strings.ToUpper(s[:1]) + strings.TrimSuffix(s[1:], ".") + "."
}
