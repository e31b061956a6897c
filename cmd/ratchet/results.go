package main

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"ratchet/internal/loop"
	"ratchet/internal/loop/page"
	"ratchet/internal/loop/report"
	"ratchet/internal/plain"
)

// This file has the commands that deliver a run's result, or show it.

func land(c *cli.Context, r *loop.Run) error {
	champion, err := r.Land(interruptible(c))
	r.Redraw()
	err = outcome(c, err, champion, func() {
		if champion.Commit == r.State.Start {
			say("The start commit is still the champion, so there is nothing to land.")
			return
		}
		say("Landed the champion, %.12s, from round %d.", champion.Commit, champion.Round)
		if branch := r.State.Branch; branch != "" && branch != r.Repo.HeadRef() {
			say("It is on the branch %s, where the run began, and not on the one that you are on.",
				strings.TrimPrefix(branch, "refs/heads/"))
		}
	})
	if err != nil {
		return err
	}
	if r.Fault != nil {
		warn("that is the last intact champion, after an integrity fault: " + r.Fault.Error())
	} else if failing := report.New(r.View()).Champion.Failing(); len(failing) > 0 {
		warn("it fails a binding check: " + plain.List(failing, 4) + "; see `ratchet report`")
	}
	return nil
}

func showReport(c *cli.Context, r *loop.Run) error {
	if r.Fault != nil { // which no step may have met
		r.Redraw()
	}
	r.Notify()
	if c.Bool("summary") {
		s := report.Summarise(r.View())
		return showThenExit(c, s, func() { fmt.Print(s) }, r.Fault != nil, exitIntegrity)
	}
	p := report.New(r.View())
	return showThenExit(c, p, func() { fmt.Print(p) }, r.Fault != nil, exitIntegrity)
}

func verify(c *cli.Context, r *loop.Run) error {
	faults := r.Verify()
	for _, fault := range faults {
		complain("integrity fault: " + fault)
	}
	warn(r.Warnings...)
	return showThenExit(c, struct {
		OK       bool     `json:"ok"`
		Faults   []string `json:"faults"`
		Warnings []string `json:"warnings"`
	}{len(faults) == 0, faults, append([]string{}, r.Warnings...)}, func() {
		if len(faults) == 0 {
			rounds := plain.Count(len(r.State.Rounds), "round")
			say("The run holds: %s, every hash and every verdict.", rounds)
		}
	}, len(faults) > 0, exitIntegrity)
}

func watch(c *cli.Context, r *loop.Run) error {
	ctx := interruptible(c)
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(c.Int("port")))
	if err != nil {
		return fmt.Errorf("%w; give another --port, or none for any that is free", err)
	}
	defer listener.Close()
	server := page.NewServer(loop.Follow(r))
	url := "http://" + listener.Addr().String() + server.Path
	err = show(c, map[string]string{"url": url}, func() {
		say("%s", url)
		say("That shows run %s, live, until you press Ctrl-C. "+
			"The address is its password: keep it from the run's agents.", r.State.ID)
	})
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}
