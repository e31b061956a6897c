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
	//go:embed live.js
	script string
)

// templates are parsed on first use, since most commands do not need them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": policy, "count": plain.Count, "money": money, "text": text, "gist": gist,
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

// policy returns a content security policy that allows our own style, and on the
// live page our own script, and no other.
func policy(live bool) string {
	hash := func(source string) string {
		sum := sha256.Sum256([]byte(source))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	rules := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src " + hash(style) + "; img-src data:"
	if live {
		rules += " 'self'; connect-src 'self'; script-src " + hash(script)
	}
	return rules
}

func money(dollars float64) string { return fmt.Sprintf("$%.2f", dollars) }

// text and gist shorten what a user or a model wrote, and spell out the characters
// that would reorder it.
func text(s string) string { return shorten(s, 700) }
func gist(s string) string { return shorten(s, 200) }

func shorten(s string, most int) string {
	if s = plain.Line(plain.Squeeze(s)); len(s) > most {
		return strings.ToValidUTF8(s[:most], "") + "…"
	}
	return s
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
