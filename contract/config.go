package contract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ratchet/internal/jsonx"
)

// A Config is a project's policy, the content of .ratchet/config.json.
type Config struct {
	Schema string `json:"$schema,omitempty"` // for editors; not read
	// "ratchet", to tell our file from others'
	Tool    string  `json:"tool"`
	Version int     `json:"version"`
	Mode    Mode    `json:"mode"`
	Opaque  Opaque  `json:"opaque"`
	Others  Others  `json:"others,omitempty"`
	Outside Consent `json:"outside,omitempty"` // for a write outside the scope
	// Irreversible is for a command that cannot be undone. The two lists change which those are.
	Irreversible       Consent  `json:"irreversible,omitempty"`
	IrreversibleAdd    []string `json:"irreversible_add,omitempty"`
	IrreversibleExempt []string `json:"irreversible_exempt,omitempty"`

	Scratch      Globs              `json:"scratch"`       // build output, which any task may write
	CheckTimeout Duration           `json:"check_timeout"` // for each verify command
	Roles        map[string]Role    `json:"roles"`
	Profiles     map[string]Profile `json:"profiles"`
	Route        json.RawMessage    `json:"route,omitempty"` // see [Config.Routing]
}

// A Mode says whether a task's denials stop the call.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Warn    Mode = "warn"
)

// Opaque says what happens to a call whose writes cannot be read beforehand.
type Opaque string

// The ways to handle an opaque call.
const (
	OpaqueSweep Opaque = "sweep"
	OpaqueDeny  Opaque = "deny"
)

// Others says what `done` makes of changes that the task's own calls did not make.
type Others string

// The ways to handle them. A config without the key blocks.
const (
	OthersReport Others = "report"
	OthersBlock  Others = "block"
)

// A Consent says what happens to a kind of call that the user may want to decide on.
type Consent string

// The choices. Without its key, a config denies a write outside the scope, and allows a command
// that cannot be undone.
const (
	Ask   Consent = "ask"
	Deny  Consent = "deny"
	Allow Consent = "allow"
)

// A Role is a kind of worker.
type Role struct {
	ReadOnly     bool   `json:"read_only,omitempty"`
	Instructions string `json:"instructions,omitempty"`
}

// A Profile is a contract's terms, written down in advance. The one named
// "default" fills in what a request leaves out.
type Profile struct {
	Role string `json:"role,omitempty"`
	Limits
	TTL Duration `json:"ttl,omitempty"`
}

// A Duration is a positive length of time, written like "90s" or "8h".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return []byte(s), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := time.ParseDuration(fold(string(text)))
	if err != nil || v <= 0 {
		return fmt.Errorf(`%.40q is not a length of time; write one like "90s", "10m" or "8h"`,
			text)
	}
	*d = Duration(v)
	return nil
}

// NewConfig returns the config of a new project with those checks and build folders.
func NewConfig(checks []string, scratch Globs) *Config {
	return &Config{
		Tool: "ratchet", Version: version, Mode: Enforce, Opaque: OpaqueSweep, Others: OthersReport,
		Outside: Ask, Irreversible: Ask,
		Route: json.RawMessage(`{"enabled": true, "reopen": true, ` +
			`"fallback": {"profile": "default"}}`),
		Scratch:      append(Globs{}, scratch...),
		CheckTimeout: defaultCheckTimeout,
		Roles: map[string]Role{
			"coder":    {Instructions: "Make the smallest change that meets the goal."},
			"reviewer": {ReadOnly: true, Instructions: "Read, run and report. Change nothing."},
		},
		Profiles: map[string]Profile{
			"default": {Role: "coder", Limits: Limits{Scope: Globs{"**"}, Verify: checks}},
		},
	}
}

const defaultCheckTimeout = Duration(10 * time.Minute)

// ErrForeign is returned by [ParseConfig] for another program's file.
var ErrForeign = errors.New(`it is another tool's file, as it lacks "tool": "ratchet"`)

// ParseConfig reads and checks a config, and fills in its defaults.
func ParseConfig(data []byte) (*Config, error) {
	c := new(Config)
	if err := jsonx.Decode(data, c); err != nil {
		// A wrong tool or version is a more useful error than the field that failed to decode.
		var head struct {
			Tool    string
			Version int
		}
		notObject := jsonx.Skim(data, &struct{}{}) != nil
		if notObject || jsonx.Skim(data, &head) != nil && fold(head.Tool) == "ratchet" {
			return nil, err
		}
		return nil, cmp.Or(checkOwner(head.Tool, head.Version), err)
	}
	if err := checkOwner(c.Tool, c.Version); err != nil {
		return nil, err
	}
	if err := c.clean(); err != nil {
		return nil, err
	}
	return c, nil
}

func checkOwner(tool string, v int) error {
	switch {
	case fold(tool) != "ratchet":
		return ErrForeign
	case v != version:
		return fmt.Errorf(`its "version" is %d, and this release reads %d`, v, version)
	}
	return nil
}

func (c *Config) clean() (err error) {
	c.Tool = fold(c.Tool)
	c.Mode = cmp.Or(fold(c.Mode), Enforce)
	c.Opaque = cmp.Or(fold(c.Opaque), OpaqueSweep)
	c.Others = fold(c.Others)
	c.CheckTimeout = cmp.Or(c.CheckTimeout, defaultCheckTimeout)
	if c.Mode != Enforce && c.Mode != Warn {
		return fmt.Errorf(`"mode" must be "enforce" or "warn", not %.40q`, c.Mode)
	}
	if c.Opaque != OpaqueSweep && c.Opaque != OpaqueDeny {
		return fmt.Errorf(`"opaque" must be "sweep" or "deny", not %.40q`, c.Opaque)
	}
	if c.Others != "" && c.Others != OthersReport && c.Others != OthersBlock {
		return fmt.Errorf(`"others" must be "report" or "block", not %.40q`, c.Others)
	}
	if err := c.cleanConsents(); err != nil {
		return err
	}
	if c.Scratch, err = c.Scratch.Clean("scratch"); err != nil {
		return err
	}
	for name, p := range c.Profiles {
		err := p.clean()
		if err == nil && p.Role != "" {
			p.Role, _, err = pick("role", c.Roles, p.Role)
		}
		if err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
		c.Profiles[name] = p
	}
	return nil
}

func (c *Config) cleanConsents() error {
	c.Outside, c.Irreversible = fold(c.Outside), fold(c.Irreversible)
	switch {
	case !slices.Contains([]Consent{"", Ask, Deny}, c.Outside):
		return fmt.Errorf(`"outside" must be "ask" or "deny", not %.40q`, c.Outside)
	case !slices.Contains([]Consent{"", Ask, Deny, Allow}, c.Irreversible):
		return fmt.Errorf(`"irreversible" must be "ask", "deny" or "allow", not %.40q`,
			c.Irreversible)
	case slices.ContainsFunc(slices.Concat(c.IrreversibleAdd, c.IrreversibleExempt), blank):
		return errors.New(`a command in "irreversible_add" or "irreversible_exempt" is blank; ` +
			"take it out")
	}
	return nil
}

func fold[S ~string](s S) S { return S(strings.ToLower(strings.TrimSpace(string(s)))) }

// pick finds a role or profile by name, in any letter case.
func pick[T Role | Profile](kind string, all map[string]T, name string) (string, T, error) {
	if v, ok := all[name]; ok {
		return name, v, nil
	}
	known := slices.Sorted(maps.Keys(all))
	for _, k := range known {
		if fold(k) == fold(name) {
			return k, all[k], nil
		}
	}
	var none T
	return "", none, fmt.Errorf("there is no %s %.40q; use one of %v or add it to .ratchet/config.json",
		kind, name, Globs(known))
}
