package contract

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Request is what `ratchet task start` was given.
type Request struct {
	Goal, Role, Profile string
	Session, Agent      string
	Limits
	TTL time.Duration
}

// From is [Globs.From] for each of the request's lists.
func (r Request) From(dir string) Request {
	r.Scope, r.Deny, r.Hide = r.Scope.From(dir), r.Deny.From(dir), r.Hide.From(dir)
	return r
}

const (
	defaultTTL = 8 * time.Hour
	maxGoalKiB = 16
)

// Draft makes a contract, without an ID, from a request and the profile that it
// names, or else the default one. A request's scope, checks and budgets replace
// the profile's; its deny and hide globs add to them.
func (c *Config) Draft(r Request, now time.Time) (*Contract, error) {
	c = orZero(c)
	name, profile, err := pick("profile", c.Profiles, cmp.Or(r.Profile, "default"))
	if r.Profile == "" {
		name, profile.Scope = "", nil // nobody gets a scope without asking for it
	} else if err != nil {
		return nil, err
	}
	roleName, role, err := pick("role", c.Roles, cmp.Or(r.Role, profile.Role, "coder"))
	if err != nil {
		return nil, err
	}
	now = now.UTC()
	k := &Contract{
		Version: version, Goal: strings.TrimSpace(r.Goal), Profile: name,
		Role: roleName, ReadOnly: role.ReadOnly, Instructions: role.Instructions,
		Limits:  r.withDefaults(profile.Limits),
		Session: r.Session, Agent: r.Agent,
		Created: now, Expires: now.Add(cmp.Or(r.TTL, time.Duration(profile.TTL), defaultTTL)),
	}
	if k.Goal == "" && name != "" {
		k.Goal = "Do what the user asks."
	}
	if err := k.clean(); err != nil {
		return nil, err
	}
	if k.ReadOnly {
		k.Scope = nil
	}
	switch {
	case k.Goal == "":
		return nil, errors.New(`the task has no goal; add --goal "what should be true at the end"`)
	case len(k.Goal) > maxGoalKiB<<10:
		return nil, fmt.Errorf("the goal is over %d KiB; move the detail to a file", maxGoalKiB)
	case len(k.Scope) == 0 && !k.ReadOnly:
		return nil, errors.New(`the task has no scope; add --scope "src/**", or a --profile with one`)
	case r.TTL < 0:
		return nil, errors.New("the ttl is negative; give a length of time such as 8h")
	}
	return k, nil
}

// TTL returns how long a task from that profile lasts, unless its request says otherwise.
func (c *Config) TTL(profile string) time.Duration {
	_, p, _ := pick("profile", orZero(c).Profiles, profile) // one that is gone has the default
	return cmp.Or(time.Duration(p.TTL), defaultTTL)
}

// withDefaults fills l in from a profile's limits.
func (l Limits) withDefaults(base Limits) Limits {
	if len(l.Scope) == 0 {
		l.Scope = base.Scope
	}
	if len(l.Verify) == 0 {
		l.Verify = base.Verify
	}
	l.Deny = slices.Concat(base.Deny, l.Deny)
	l.Hide = slices.Concat(base.Hide, l.Hide)
	l.MaxFiles = cmp.Or(l.MaxFiles, base.MaxFiles)
	l.MaxWrites = cmp.Or(l.MaxWrites, base.MaxWrites)
	return l
}
