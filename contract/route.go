package contract

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
)

// A Routing is the config's "route" section: how a prompt picks its contract.
type Routing struct {
	Enabled  bool        `json:"enabled"`
	Rules    []RouteRule `json:"rules,omitempty"`
	Fallback *Route      `json:"fallback,omitempty"` // if nil, an unmatched prompt gets no task
	// Reopen gives an agent that writes after `done` a new task like the one that it finished.
	Reopen bool `json:"reopen,omitempty"`
}

// A Route is what a prompt gets.
type Route struct {
	Profile string   `json:"profile"`
	Skills  []string `json:"skills,omitempty"`
}

// A RouteRule gives its route to a prompt that has any of its words or patterns.
type RouteRule struct {
	Words    []string `json:"words,omitempty"`    // whole words or phrases
	Patterns []string `json:"patterns,omitempty"` // regular expressions
	Route

	compiled []*regexp.Regexp
}

// A Match is the route of one prompt.
type Match struct {
	Route
	Rule int    `json:"rule"`         // counted from 1; 0 is the fallback
	By   string `json:"by,omitempty"` // the rule's word or pattern
}

const maxSkills = 5

// Routing reads and checks the "route" section, which [ParseConfig] leaves as
// text so that no tool call pays for it. A config without one has routing off.
func (c *Config) Routing() (*Routing, error) {
	r := new(Routing)
	if c == nil || len(c.Route) == 0 {
		return r, nil
	}
	err := jsonx.Decode(c.Route, r)
	if err == nil {
		err = r.clean(c)
	} else if cause, _, placed := strings.Cut(err.Error(), ", at line "); placed {
		err = errors.New(cause) // the line would be counted from the section's start
	}
	if err != nil {
		return nil, fmt.Errorf(`the "route" section of .ratchet/config.json: %w`, err)
	}
	return r, nil
}

func (r *Routing) clean(c *Config) error {
	for i := range r.Rules {
		if err := r.Rules[i].clean(c); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	if r.Fallback != nil {
		if err := r.Fallback.clean(c); err != nil {
			return fmt.Errorf("the fallback: %w", err)
		}
	} else if r.Enabled && len(r.Rules) == 0 {
		return errors.New(`it is enabled, and nothing would match; add "rules" or a "fallback"`)
	}
	return nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func (r *RouteRule) clean(c *Config) error {
	if all := slices.Concat(r.Words, r.Patterns); len(all) == 0 {
		return errors.New(`it matches nothing; give it "words" or "patterns"`)
	} else if slices.ContainsFunc(all, blank) {
		return errors.New("a word or pattern is blank; take it out")
	}
	for _, pattern := range r.Patterns {
		re, err := regexp.Compile("(?i)" + pattern)
		if err != nil {
			return fmt.Errorf("the pattern %.60q is not valid (%w); use RE2 syntax", pattern, err)
		}
		r.compiled = append(r.compiled, re)
	}
	return r.Route.clean(c)
}

func (r *Route) clean(c *Config) error {
	switch {
	case blank(r.Profile):
		return errors.New(`it names no profile; add "profile"`)
	case len(r.Skills) > maxSkills:
		return fmt.Errorf("it has %d skills; keep the %d that matter most",
			len(r.Skills), maxSkills)
	case slices.ContainsFunc(r.Skills, blank):
		return errors.New("a skill's name is blank; take it out")
	}
	name, _, err := pick("profile", c.Profiles, r.Profile)
	if err != nil {
		return err
	}
	if _, err := c.Draft(Request{Profile: name}, time.Time{}); err != nil {
		return fmt.Errorf(`profile %q cannot start a task by itself; give it a "scope" or a `+
			`read-only role, and check that its role exists (%w)`, name, err)
	}
	r.Profile = name
	return nil
}

// Match returns the route of the first rule that the prompt matches, else the
// fallback, else nil. It does not check whether routing is enabled.
func (r *Routing) Match(prompt string) *Match {
	r, text := orZero(r), flatten(prompt)
	for i, rule := range r.Rules {
		for _, word := range rule.Words {
			if hasWord(text, flatten(word)) {
				return &Match{rule.Route, i + 1, word}
			}
		}
		for j, re := range rule.compiled {
			if re.MatchString(prompt) {
				return &Match{rule.Route, i + 1, rule.Patterns[j]}
			}
		}
	}
	if r.Fallback == nil {
		return nil
	}
	return &Match{Route: *r.Fallback}
}

// Source names the part of the config that gave the match.
func (m *Match) Source() string {
	if m == nil || m.Rule == 0 {
		return "the fallback"
	}
	return fmt.Sprintf("rule %d", m.Rule)
}

// DraftRouted is [Config.Draft] for a session's prompt, of which the contract
// keeps only the hash.
func (c *Config) DraftRouted(r Route, prompt, session string, now time.Time) (*Contract, error) {
	k, err := c.Draft(Request{Profile: r.Profile, Session: session}, now)
	if err != nil {
		return nil, err
	}
	k.PromptHash, k.Skills = files.Hash([]byte(prompt)), r.Skills
	return k, nil
}

// Routed reports whether a prompt started the contract. It is false for nil.
func (c *Contract) Routed() bool { return c != nil && c.PromptHash != "" }

// SkillAdvice tells the agent which skills to use. With none, it returns "".
func SkillAdvice(skills []string) string {
	if len(skills) == 0 {
		return ""
	}
	return "Use these skills where they apply: " + codeSpans(skills, ", ") + "."
}
