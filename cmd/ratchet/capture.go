package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"ratchet/internal/browser"
	"ratchet/internal/browser/capture"
	"ratchet/internal/files"
	"ratchet/internal/layout"
	"ratchet/internal/loop"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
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
	case c.IsSet("script") && (c.String("work") == "" || c.NArg() > 0):
		return usage(c, "--script takes --work, and no file of steps")
	case c.IsSet("script"):
		return tryScript(c, out)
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
		work, err := startWork(ctx, folder, true)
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
	return saveCapture(c, result, out)
}

// tryScript runs a capture script on a folder, as a run would.
func tryScript(c *cli.Context, out string) error {
	script, err := files.ReadSmall(c.String("script"), capture.MaxPlan)
	var inputs files.Tree
	gap := filepath.Join(filepath.Dir(c.String("script")), layout.GapFiles)
	if err == nil && files.Exists(gap) {
		inputs, err = files.ReadTree(gap)
	}
	if err != nil {
		return usage(c, "cannot use the script: %v", err)
	}
	ctx := interruptible(c)
	work, err := startWork(ctx, c.String("work"), false)
	if err != nil {
		return err
	}
	defer func() { _ = work.Close() }() // any leftovers are in the temp folder
	ran, tree, err := loop.RunCapture(ctx, work, script, inputs)
	if err != nil {
		return err
	}
	step := capture.Outcome{Step: "the script"}
	if ran.Outcome != seal.Pass {
		step.Failed = ran.Ending
	}
	result := &capture.Result{Steps: []capture.Outcome{step}, Files: tree.Names(), Tree: tree}
	return saveCapture(c, result, out)
}

func saveCapture(c *cli.Context, result *capture.Result, out string) error {
	if err := result.Save(out); err != nil {
		return fmt.Errorf("cannot write into %s: %w; name another folder with --out", out, err)
	}
	return show(c, result, func() {
		for _, line := range result.Lines() {
			say("%s", line)
		}
		say("Wrote %s.", plain.List(result.Files, 12))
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

// startWork builds a folder and starts any server, or says why it cannot.
func startWork(ctx context.Context, folder string, mustServe bool) (*seal.Artifact, error) {
	var log proc.Tail
	work, uncommitted, err := loop.StartWork(ctx, folder, &log)
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", folder, err)
	}
	if uncommitted {
		complain(folder + " has uncommitted changes, which are left out; commit them to see them")
	}
	if work.Broken == "" && (work.URL != "" || !mustServe) {
		return work, nil
	}
	why := cmp.Or(work.Broken, `its run.json has no "serve"`)
	err = work.Close() // so that nothing still writes to the log
	_, _ = os.Stderr.Write(log.Bytes())
	complain("cannot serve " + folder + ": " + why + "; fix it, and try again")
	return nil, errors.Join(err, exit(exitFailed))
}
