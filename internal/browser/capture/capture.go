package capture

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"ratchet/internal/browser"
	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/loop/slate"
	"ratchet/internal/plain"
)

// A Result is what a plan captured from one page.
type Result struct {
	Version jsonx.V1  `json:"version"`
	Steps   []Outcome `json:"steps"`
	Files   []string  `json:"files"`             // the same for every page
	Dialogs []string  `json:"dialogs,omitempty"` // that the page opened
	Refused []string  `json:"refused,omitempty"` // what it asked of other origins

	// Tree has the content of the files.
	Tree files.Tree `json:"-"`
}

// An Outcome is how one step went.
type Outcome struct {
	Step   string `json:"step"`
	Failed string `json:"failed,omitempty"` // why
}

// Run takes the page at site through a plan, in a browser of its own. Each step
// must end within limit. A step that fails is part of the result, and the next is
// tried, unless the page has hung or crashed. An error means that nothing was
// found out about the page.
func Run(ctx context.Context, site *url.URL, plan Plan, limit time.Duration) (*Result, error) {
	b, err := browser.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	tab, err := b.Open(site)
	if err != nil {
		return nil, err
	}
	defer tab.Close()
	v := &visit{tab: tab, site: site, limit: limit}
	if err := v.warm(); err != nil {
		return nil, fmt.Errorf("the browser cannot draw a page: %w", err)
	}
	result := &Result{Tree: files.Tree{}}
	for _, s := range plan.Steps {
		data, err := v.take(s)
		outcome := Outcome{Step: s.String()}
		if err != nil {
			outcome.Failed = plain.Clip(plain.Squeeze(err.Error()), 300)
			data = v.placeholder(s, outcome.Failed)
		}
		if result.Steps = append(result.Steps, outcome); s.file() != "" {
			result.Tree[s.file()] = files.File{Data: data}
		}
	}
	if ctx.Err() != nil {
		return nil, errors.New("the capture was interrupted; run it again")
	}
	result.Dialogs, result.Refused = tab.Dialogs(), slices.Sorted(slices.Values(tab.Refused()))
	// The port is another for each side.
	log := strings.ReplaceAll(strings.Join(result.Lines(), "\n")+"\n", "http://"+site.Host, "")
	result.Tree[plan.logFile()] = files.File{Data: []byte(log)}
	result.Files = result.Tree.Names()
	return result, nil
}

// Follow takes a tab that has the page at site through a plan, for the state that it reaches. It
// captures nothing, and stops at the first step that fails.
func Follow(tab *browser.Tab, site *url.URL, plan Plan, limit time.Duration) error {
	v := &visit{tab: tab, site: site, limit: limit}
	if err := v.watchRequests(); err != nil {
		return err
	}
	for i, s := range plan.Steps {
		if s.file() != "" || i == 0 && s == (Step{Do: Open}) {
			continue
		}
		if _, err := v.take(s); err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	return nil
}

// placeholder returns the file of a step that failed: the reason for a text, and for
// a screenshot whatever the page shows, or else a blank.
func (v *visit) placeholder(s Step, reason string) []byte {
	if s.Do != Screenshot {
		return []byte("This could not be read: " + reason + ".\n")
	}
	if data, err := v.take(Step{Do: Screenshot}); err == nil {
		return data
	}
	return slate.BlankPNG(browser.Width, browser.Height)
}

// Lines says how each step went, and what else the page did.
func (r *Result) Lines() (lines []string) {
	for _, o := range r.Steps {
		if o.Failed == "" {
			lines = append(lines, o.Step+": done")
		} else {
			lines = append(lines, o.Step+": FAILED: "+o.Failed)
		}
	}
	for _, dialog := range r.Dialogs {
		lines = append(lines, fmt.Sprintf("a dialog was accepted: %.300q", dialog))
	}
	var blocked []string
	for _, address := range r.Refused {
		blocked = append(blocked, browser.WithoutQuery(address))
	}
	blocked = slices.Compact(slices.Sorted(slices.Values(blocked)))
	for _, address := range blocked[:min(len(blocked), 20)] {
		lines = append(lines,
			fmt.Sprintf("a request to another origin was blocked: %.300q", address))
	}
	return lines
}

// Save writes the files into dir. It leaves the others there alone, and follows
// no link out of it.
func (r *Result) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	for _, name := range r.Files {
		err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o755),
			root.WriteFile(name, r.Tree[name].Data, 0o644))
	}
	return errors.Join(err, root.Close())
}
