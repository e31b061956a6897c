package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"ratchet/internal/browser"
	"ratchet/internal/browser/capture"
	"ratchet/internal/files"
	"ratchet/internal/loop"
	"ratchet/seal"
)

func runCapture(c *cli.Context) error {
	address := cmp.Or(c.String("url"), os.Getenv("SEAL_URL"))
	out := cmp.Or(c.String("out"), os.Getenv("CAPTURE_DIR"))
	switch {
	case c.NArg() > 1:
		return usage(c, "give one file of steps, after the flags")
	case c.IsSet("url") && c.IsSet("work"), address == "" && c.String("work") == "":
		return usage(c, "name the page with one of --url and --work")
	case out == "":
		return usage(c, "there is nowhere to write; name a folder with --out")
	}
	plan, err := readSteps(c.Args().First())
	if err != nil {
		return usage(c, "cannot use the steps: %v", err)
	}
	if _, err := browser.Find(); err != nil {
		return notCaptured(err)
	}
	ctx := interruptible(c)
	if folder := c.String("work"); folder != "" {
		work, err := serveWork(ctx, folder)
		if err != nil {
			return err
		}
		defer func() { _ = work.Close() }() // any leftovers are in the temp folder
		address = work.URL
	}
	site, err := browser.ParseURL(address)
	if err != nil {
		return err
	}
	result, err := capture.Run(ctx, site, plan, c.Duration("timeout"))
	if err != nil {
		return notCaptured(err)
	}
	if err := result.Save(out); err != nil {
		return fmt.Errorf("cannot write into %s: %w; name another folder with --out", out, err)
	}
	return show(c, result, func() {
		for _, line := range result.Lines() {
			say("%s", line)
		}
		say("Wrote %s.", strings.Join(result.Files, ", "))
	})
}

func notCaptured(err error) error {
	complain("nothing was captured: " + err.Error())
	return exit(exitUnrunnable)
}

func readSteps(path string) (plan capture.Plan, err error) {
	var data []byte
	switch path {
	case "":
		return capture.Glance(), nil
	case "-":
		data, err = files.ReadAll(os.Stdin, capture.MaxPlan)
	default:
		data, err = files.ReadSmall(path, capture.MaxPlan)
	}
	if err != nil {
		return plan, err
	}
	return capture.Parse(data)
}

// serveWork serves a folder, or says why it cannot be served.
func serveWork(ctx context.Context, folder string) (*seal.Artifact, error) {
	work, uncommitted, err := loop.StartWork(ctx, folder, os.Stderr)
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", folder, err)
	}
	if uncommitted {
		complain(folder + " has uncommitted changes, which are left out; commit them to see them")
	}
	if work.Broken == "" && work.URL != "" {
		return work, nil
	}
	why := cmp.Or(work.Broken, `its run.json has no "serve"`)
	complain("cannot serve " + folder + ": " + why + "; fix it, and try again")
	return nil, errors.Join(work.Close(), exit(exitFailed))
}
