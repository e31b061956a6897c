package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/hook"
	"ratchet/internal/layout"
	"ratchet/internal/plain"
	"ratchet/internal/task"
)

type routeReport struct {
	Enabled  bool             `json:"enabled"`
	Ignored  bool             `json:"ignored,omitempty"` // the prompt is a harness's own
	Match    *contract.Match  `json:"match"`             // null if it gets no task
	Role     string           `json:"role,omitempty"`
	ReadOnly bool             `json:"read_only,omitempty"`
	Limits   *contract.Limits `json:"limits,omitempty"`
}

func route(c *cli.Context, _ *task.Task, cfg *contract.Config) error {
	routing, err := cfg.Routing()
	if err != nil {
		return err
	}
	prompt := c.Args().First()
	if c.NArg() == 0 && !term.IsTerminal(int(os.Stdin.Fd())) {
		data, err := files.ReadAll(os.Stdin, 32<<20)
		if err != nil {
			return fmt.Errorf("the prompt is unreadable: %w", err)
		}
		prompt = string(plain.TrimBOM(data))
	}
	if c.NArg() > 1 || strings.TrimSpace(prompt) == "" {
		return usage(c, "give the prompt as one quoted argument, or on standard input")
	}
	r := routeReport{Enabled: routing.Enabled, Ignored: hook.Automatic(prompt)}
	if !r.Ignored {
		r.Match = routing.Match(prompt)
	}
	var k *contract.Contract
	if r.Match != nil {
		if k, err = cfg.DraftRouted(r.Match.Route, prompt, "", time.Now()); err != nil {
			return err
		}
		r.Role, r.ReadOnly, r.Limits = k.Role, k.ReadOnly, &k.Limits
	}
	return show(c, r, func() { r.print(k) })
}

func (r routeReport) print(k *contract.Contract) {
	switch {
	case r.Ignored:
		say("This is a prompt that a harness sends by itself, so it gets no task.")
	case r.Match == nil:
		say("No rule matches and there is no fallback, so this prompt gets no task.")
	default:
		say("This prompt gets profile %s, by %s.", r.Match.Profile, r.Match.Source())
		if r.Match.By != "" {
			field("matches", r.Match.By)
		}
		printContract(k)
	}
	if !r.Enabled {
		say(`Routing is off. To turn it on, set "enabled": true under "route" in %s.`,
			layout.Config)
	}
}
