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

func captureCommand() *cli.Command {
	return &cli.Command{
		Name: "capture", Usage: "take screenshots and text of a served page, as slates do", ArgsUsage: "[STEPS.json | -]",
		Category: running,
		Description: `With no steps, it opens the page, takes a screenshot and reads the text. Steps look like this:

{"version": 1, "steps": [{"do": "open", "path": "/"}, {"do": "type", "text": "Name", "value": "Ada"},
  {"do": "click", "css": "#save"}, {"do": "key", "key": "Enter"}, {"do": "wait", "text": "Saved"},
  {"do": "screenshot", "name": "saved"}, {"do": "read", "name": "saved"}]}`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "url", Usage: "the page's `URL` (default: $SEAL_URL)"},
			&cli.StringFlag{Name: "work", Usage: "build and serve this `FOLDER` by its run.json; of a git work tree, its HEAD"},
			&cli.StringFlag{Name: "out", Usage: "write the files into `DIR` (default: $CAPTURE_DIR)"},
			&cli.DurationFlag{Name: "timeout", Usage: "the `TIME` that each step may take", Value: capture.StepTime},
			jsonFlag(),
		},
		Action: runCapture,
	}
}

func runCapture(c *cli.Context) error {
	address, out := cmp.Or(c.String("url"), os.Getenv("SEAL_URL")), cmp.Or(c.String("out"), os.Getenv("CAPTURE_DIR"))
	switch {
	case c.NArg() > 1:
		return usageError(c, errors.New("give one file of steps, after the flags"), false)
	case c.IsSet("url") && c.IsSet("work"), address == "" && c.String("work") == "":
		return usageError(c, errors.New("name the page with one of --url and --work"), false)
	case out == "":
		return usageError(c, errors.New("there is nowhere to write; name a folder with --out"), false)
	case c.Duration("timeout") <= 0:
		return usageError(c, errors.New("--timeout must be above zero"), false)
	}
	plan, err := readSteps(c.Args().First())
	if err != nil {
		return usageError(c, err, false)
	}
	if _, err := browser.Find(); err != nil {
		complain("nothing was captured: " + err.Error())
		return exit(exitUnrunnable)
	}
	ctx, stop := interruptible(c)
	defer stop()
	if folder := c.String("work"); folder != "" {
		work, err := serveWork(ctx, folder)
		if err != nil {
			return err
		}
		defer func() { _ = work.Close() }() // what is left is in the temp folder
		address = work.URL
	}
	site, err := browser.ParseURL(address)
	if err != nil {
		return err
	}
	result, err := capture.Run(ctx, site, plan, c.Duration("timeout"))
	if err != nil {
		complain("nothing was captured: " + err.Error())
		return exit(exitUnrunnable)
	}
	if err := result.Save(out); err != nil {
		return fmt.Errorf("cannot write into %s: %w; name another folder with --out", out, err)
	}
	return report(c, result, func() {
		for _, line := range result.Lines() {
			say("%s", line)
		}
		say("Wrote %s.", strings.Join(result.Files, ", "))
	})
}

func readSteps(path string) (plan capture.Plan, err error) {
	const most = 1 << 20
	var data []byte
	switch path {
	case "":
		return capture.Glance(), nil
	case "-":
		data, err = files.ReadAll(os.Stdin, most)
	default:
		data, err = files.ReadSmall(path, most)
	}
	if err == nil {
		plan, err = capture.Parse(data)
	}
	if err != nil {
		return plan, fmt.Errorf("cannot use the steps: %w", err)
	}
	return plan, nil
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
	complain(fmt.Sprintf("cannot serve %s: %s; mend it, and try again", folder, cmp.Or(work.Broken, `its run.json has no "serve"`)))
	return nil, errors.Join(work.Close(), exit(exitFailed))
}
