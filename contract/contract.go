// Package contract defines what an agent may do during one task.
//
// A project's [Config] holds roles and profiles. [Config.Draft] turns a
// person's [Request] into a [Contract], [Contract.Encode] and [Parse] store and
// load it, and [Contract.Brief] explains it to the agent. Nothing here touches
// the disk or the clock.
package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ratchet/internal/jsonx"
)

// version is the format version of a contract and of the config.
const version = 1

// Limits are the terms that a contract and a profile have in common.
type Limits struct {
	Scope     Globs    `json:"scope,omitempty"`      // what may be written
	Deny      Globs    `json:"deny,omitempty"`       // exceptions to Scope, with all below them
	Hide      Globs    `json:"hide,omitempty"`       // the same, and they may not be read either
	Verify    []string `json:"verify,omitempty"`     // shell commands that must pass
	MaxFiles  int      `json:"max_files,omitempty"`  // distinct files written; 0 is no limit
	MaxWrites int      `json:"max_writes,omitempty"` // calls that write; 0 is no limit
}

// A Contract is the terms of one task.
type Contract struct {
	Version      int    `json:"version"`
	ID           string `json:"id"`
	Goal         string `json:"goal"`
	Role         string `json:"role"`
	ReadOnly     bool   `json:"read_only,omitempty"`
	Instructions string `json:"instructions,omitempty"` // the role's, at the time of drafting
	Profile      string `json:"profile,omitempty"`
	Limits
	Session string    `json:"session,omitempty"` // if set, the only session that it serves
	Agent   string    `json:"agent,omitempty"`   // if set, the only agent that it serves
	Tree    string    `json:"tree,omitempty"`    // the linked work tree that it started in, if any
	Parent  string    `json:"parent,omitempty"`  // the task that resumes when this one ends
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`

	PromptHash string   `json:"prompt_sha256,omitempty"` // of the prompt that started it, if any
	Skills     []string `json:"skills,omitempty"`        // that its route names

	// Digest is the SHA-256 of the stored file with this field's value left
	// empty. It shows an edit; it is not a signature.
	Digest string `json:"digest"`
}

// ErrAltered is returned by [Parse] for a contract that does not match its digest.
var ErrAltered = errors.New("it was altered after it was written")

// Encode returns the contract as it is stored, and sets its Digest.
func (c *Contract) Encode() []byte {
	c = orZero(c)
	return jsonx.Digested(c, &c.Digest, jsonx.Encode)
}

// orZero lets a method treat a nil receiver as its type's zero value.
func orZero[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

// Parse reads what [Contract.Encode] wrote, and nothing else.
func Parse(data []byte) (*Contract, error) {
	c := new(Contract)
	if err := jsonx.Decode(data, c); err != nil {
		return nil, err
	}
	if c.Version != version {
		return nil, fmt.Errorf("its format version is %d, and this release reads %d",
			c.Version, version)
	}
	if !jsonx.Intact(data, c.Digest) {
		return nil, ErrAltered
	}
	return c, nil
}

// Expired reports whether there is a contract, and its time is up.
func (c *Contract) Expired(now time.Time) bool { return c != nil && !now.Before(c.Expires) }

// ServesTree reports whether the contract serves every session in one linked work tree.
func (c *Contract) ServesTree() bool { return c != nil && c.Tree != "" && c.Session+c.Agent == "" }

// Widens returns the first way in which c allows more than outer, or "" if it
// allows nothing more. Checks are not compared.
func (c *Contract) Widens(outer *Contract) string {
	over := func(n, limit int) bool { return limit > 0 && (n == 0 || n > limit) }
	switch {
	case c == nil || outer == nil:
		return "there is no contract to compare"
	case outer.ReadOnly && !c.ReadOnly:
		return "its role is not read-only"
	case !c.Scope.Within(outer.Scope):
		return fmt.Sprintf("its scope %v is not inside %v", c.Scope, outer.Scope)
	case !c.ReadOnly && !outer.Deny.Within(c.Deny.Recursive()):
		return fmt.Sprintf("it lacks --deny for %v", outer.Deny)
	case !outer.Hide.Within(c.Hide.Recursive()):
		return fmt.Sprintf("it lacks --hide for %v", outer.Hide)
	case over(c.MaxFiles, outer.MaxFiles) || over(c.MaxWrites, outer.MaxWrites):
		return "its budget is larger"
	case c.Expires.Sub(c.Created) > outer.Expires.Sub(outer.Created):
		return fmt.Sprintf("its --ttl is over %v", outer.Expires.Sub(outer.Created))
	case c.Expires.After(outer.Expires):
		return "it expires later"
	}
	return ""
}

// An Amendment changes an open contract. Its globs and checks are added; a nil
// budget and a zero TTL leave those as they are.
type Amendment struct {
	Scope, Deny, Hide   Globs
	Allow               Globs // patterns to take out of Deny and Hide
	Verify              []string
	ReplaceVerify       []string // if any, they take the place of the contract's checks
	MaxFiles, MaxWrites *int
	TTL                 time.Duration // counted from now
}

// Amend returns a copy of c with the amendment made.
func (c *Contract) Amend(a Amendment, now time.Time) (*Contract, error) {
	if c == nil {
		return nil, errors.New("there is no contract to amend")
	}
	next := *c
	if c.ReadOnly && len(a.Scope) > 0 {
		return nil, fmt.Errorf("role %s is read-only and takes no scope; "+
			"start a task with another role", c.Role)
	}
	allow, err := a.Allow.Clean("allow")
	if err != nil {
		return nil, err
	}
	for _, p := range allow {
		if !slices.Contains(c.Deny, p) && !slices.Contains(c.Hide, p) {
			return nil, fmt.Errorf("%q is in neither deny %v nor hide %v; "+
				"to widen the scope use --scope", p, c.Deny, c.Hide)
		}
	}
	lifted := func(p string) bool { return slices.Contains(allow, p) }
	next.Scope = slices.Concat(c.Scope, a.Scope)
	next.Deny = slices.DeleteFunc(slices.Concat(c.Deny, a.Deny), lifted)
	next.Hide = slices.DeleteFunc(slices.Concat(c.Hide, a.Hide), lifted)
	if len(a.ReplaceVerify) > 0 {
		next.Verify = a.ReplaceVerify
	}
	next.Verify = slices.Concat(next.Verify, a.Verify)
	if a.MaxFiles != nil {
		next.MaxFiles = *a.MaxFiles
	}
	if a.MaxWrites != nil {
		next.MaxWrites = *a.MaxWrites
	}
	if a.TTL != 0 {
		next.Expires = now.UTC().Add(a.TTL)
		if now.Before(c.Created) { // the clock has gone back
			next.Created = now.UTC()
		}
	}
	return &next, next.clean()
}

func (l *Limits) clean() (err error) {
	if l.Scope, err = l.Scope.Clean("scope"); err != nil {
		return err
	}
	if l.Deny, err = l.Deny.Clean("deny"); err != nil {
		return err
	}
	if l.Hide, err = l.Hide.Clean("hide"); err != nil {
		return err
	}
	if slices.ContainsFunc(l.Verify, func(s string) bool { return strings.TrimSpace(s) == "" }) {
		return errors.New("a verify command is empty; give a command or leave it out")
	}
	if l.MaxFiles < 0 || l.MaxWrites < 0 {
		return errors.New("a budget is negative; give a positive number, or 0 for no limit")
	}
	return nil
}
