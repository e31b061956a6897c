// Package capture takes a served page through a list of steps in a browser, and
// returns screenshots and text that can be compared with another page's. Start
// with [Parse] and [Run].
package capture

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ratchet/internal/jsonx"
	"ratchet/schemas"
)

// A Plan is the content of a steps file.
type Plan struct {
	Version jsonx.V1 `json:"version"`
	Log     string   `json:"log,omitempty"` // names the file that says how each step went
	Steps   []Step   `json:"steps"`
}

// MaxPlan is the size limit of a steps file.
const MaxPlan = 1 << 20

// An Action is what a step does.
type Action string

// The actions.
const (
	Open        Action = "open"
	Reload      Action = "reload"
	Viewport    Action = "viewport"
	Click       Action = "click"
	DoubleClick Action = "double-click"
	Hover       Action = "hover"
	Scroll      Action = "scroll"
	Type        Action = "type"
	Key         Action = "key"
	Wait        Action = "wait"
	Screenshot  Action = "screenshot"
	Read        Action = "read"
)

// A Step is one action. The schema says which fields go with which.
type Step struct {
	Do Action `json:"do"`
	Target
	Path  string  `json:"path,omitempty"`
	Value *string `json:"value,omitempty"`
	Key   string  `json:"key,omitempty"`
	MS    int     `json:"ms,omitempty"`
	Name  string  `json:"name,omitempty"`
	Full  bool    `json:"full,omitempty"`

	Width  int  `json:"width,omitempty"`
	Height int  `json:"height,omitempty"`
	Y      *int `json:"y,omitempty"`
}

// A Target names an element: by a selector, or by its visible text or label.
type Target struct {
	CSS  string `json:"css,omitempty"`
	Text string `json:"text,omitempty"`
}

func (t Target) given() bool { return t != Target{} }

// Glance returns the plan that opens a page, takes a screenshot and reads it.
func Glance() Plan {
	return Plan{Steps: []Step{{Do: Open}, {Do: Screenshot, Name: "page"}, {Do: Read, Name: "page"}}}
}

// Parse reads a steps file. A plan that does not begin by opening a page is given
// that step, after any that sets its viewport.
func Parse(data []byte) (p Plan, err error) {
	faults, err := schemas.Faults("steps", data)
	if err != nil {
		return p, err
	}
	if len(faults) > 0 {
		return p, numbered(faults[0])
	}
	if err := jsonx.Decode(data, &p); err != nil {
		return p, err
	}
	taken := []string{strings.ToLower(p.logFile())}
	for i, s := range p.Steps {
		err, file := s.check(), strings.ToLower(s.file())
		if err == nil && file != "" && slices.Contains(taken, file) {
			err = fmt.Errorf("%s would be written twice; give it another name", s.file())
		}
		if err != nil {
			return p, fmt.Errorf("step %d: %w", i+1, err)
		}
		taken = append(taken, file)
	}
	first := slices.IndexFunc(p.Steps, func(s Step) bool { return s.Do != Viewport })
	if first < 0 || p.Steps[first].Do != Open {
		p.Steps = slices.Insert(p.Steps, max(first, 0), Step{Do: Open})
	}
	return p, nil
}

// numbered words a fault with the steps counted from 1.
func numbered(f schemas.Fault) error {
	var i int
	if _, err := fmt.Sscanf(f.Field, "steps.%d", &i); err != nil {
		return errors.New(f.String())
	}
	f.Field = strings.Join(strings.Split(f.Field, ".")[2:], ".")
	return fmt.Errorf("step %d: %s", i+1, f)
}

func (s Step) check() error {
	switch {
	case s.CSS != "" && s.Text != "":
		return errors.New(`it has both "css" and "text"; keep one`)
	case slices.Contains([]Action{Click, DoubleClick, Hover}, s.Do) && !s.given():
		return fmt.Errorf(`there is nothing to %s; add "css" or "text"`, s.Do)
	case s.Do == Wait && s.given() == (s.MS > 0):
		return errors.New(`a wait takes one of "ms", "css" and "text"`)
	case s.Full && s.given():
		return errors.New(`"full" is for the whole page; leave it out, or the target`)
	case s.Do == Key:
		_, _, err := parseKey(s.Key)
		return err
	}
	if u, err := url.Parse(s.Path); err != nil || u.Scheme != "" || u.Host != "" {
		return fmt.Errorf(`%.100q is not a path on the page's server; give one such as "/about"`,
			s.Path)
	}
	return nil
}

func (p Plan) logFile() string { return cmp.Or(p.Log, "steps") + ".txt" }

// file returns the name of the file that a step makes, or "".
func (s Step) file() string {
	return map[Action]string{Screenshot: s.Name + ".png", Read: s.Name + ".txt"}[s.Do]
}

func (s Step) String() string {
	words := []string{string(s.Do)}
	for _, detail := range []string{s.Path, s.CSS, s.Text, *cmp.Or(s.Value, new("")), s.Key} {
		if detail != "" {
			words = append(words, fmt.Sprintf("%.80q", detail))
		}
	}
	if s.MS > 0 {
		words = append(words, fmt.Sprintf("%d ms", s.MS))
	}
	if s.Do == Viewport {
		words = append(words, fmt.Sprintf("%d by %d", s.Width, s.Height))
	} else if s.Y != nil {
		words = append(words, fmt.Sprint("to ", *s.Y))
	}
	return strings.TrimSpace(strings.Join(append(words, s.file()), " "))
}
