package loop

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/layout"
	"ratchet/internal/loop/headless"
	"ratchet/internal/loop/state"
	"ratchet/internal/proc"
)

// Orchestrate runs a headless harness, with $RATCHET_PROMPT on its standard input, and logs an
// outage if that is what ended it. All that it prints also goes to log.
func (r *Run) Orchestrate(ctx context.Context, command string,
	log io.Writer) (output *headless.Output, code int, err error) {
	var errs proc.Tail
	output, cmd := new(headless.Output), proc.Shell(context.WithoutCancel(ctx), "", command)
	cmd.Stdin = strings.NewReader(os.Getenv(promptVar) + "\n")
	cmd.Stdout, cmd.Stderr = io.MultiWriter(output, log), io.MultiWriter(&errs, log)
	cmd.Env = proc.Environ(harness.ShellVars()...)
	before, stayed := r.State.Work, false
	code, err = proc.Supervise(ctx, cmd, "RATCHET_HARNESS_ID="+rand.Text(),
		func(running context.Context, tidy func()) time.Duration {
			stayed = lingers(running, *r, output, tidy)
			return grace
		})
	if err != nil {
		return nil, 0, err
	} else if stayed {
		code = 0
	}
	ending := headless.Ending(output.Bytes(), errs.Bytes(), code, r.now())
	if ending.How = fmt.Sprintf("it ended with exit code %d", code); ctx.Err() != nil ||
		r.State.BlameHarness(ending, false) == nil {
		return output, code, nil
	}
	return output, code, r.change(func() error {
		o := r.State.BlameHarness(ending, r.State.Work > before)
		if o == nil || r.Next().Status != state.Running {
			return nil
		}
		return r.append(o)
	})
}

// lingers returns false when the context ends. It returns true once the harness has printed its
// result, and neither it nor the run has done anything for a while.
func lingers(ctx context.Context, r Run, output *headless.Output, tidy func()) bool {
	var seen, news string
	for since := time.Now(); ctx.Err() == nil && time.Since(since) < lingerConcluded; {
		pause(ctx, time.Second)
		tidy()
		r.reload(&seen)
		inTime := func(t *state.Ticket) bool { return !t.Late(r.now()) }
		atWork := slices.ContainsFunc(r.State.Live(), inTime) ||
			files.Held(r.dir.path(layout.StepLock))
		latest := seen + files.Hash(output.Bytes())
		if latest != news || atWork || !output.Concluded() {
			since, news = time.Now(), latest
		}
	}
	return ctx.Err() == nil
}
