package loop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/report"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

const notifyTime = 20 * time.Second

// Notify runs the brief's notify command, if the run has ended or needs someone, and that is news.
// The run matters more than its message, so a failure is only a warning.
func (r *Run) Notify() { r.notify(false) }

// notify leaves out the landing that the driver is about to do, unless that has failed.
func (r *Run) notify(landingFailed bool) {
	if r.State.Notify == "" || r.Caller.Ticket != "" {
		return
	}
	s, told := report.Summarise(r.View()), r.dir.path(layout.Notified)
	s.NeedsYou = slices.DeleteFunc(s.NeedsYou, func(d report.Decision) bool {
		return d.Routine && !landingFailed
	})
	if !s.Over && len(s.NeedsYou) == 0 {
		_ = os.RemoveAll(told) // so that the same trouble is news if it comes back
		return
	}
	// Making the folder claims the news, among the steps that may be running at once.
	news := r.dir.path(layout.Notified, files.Key(fmt.Sprint(s.Outcome, s.Over, s.NeedsYou)))
	if os.MkdirAll(told, 0o700) != nil || os.Mkdir(news, 0o700) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), notifyTime)
	defer cancel()
	var output proc.Tail
	cmd := proc.Shell(ctx, r.Repo.Tree, r.State.Notify)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(jsonx.Encode(s)), &output, &output
	line := plain.Clip(s.Outcome.Title()+": "+s.Headline, 300)
	if slices.ContainsFunc(s.NeedsYou, func(d report.Decision) bool { return d.Kind == report.NotLanded }) {
		line += ". The champion is not landed"
	}
	cmd.Env = append(os.Environ(), "RATCHET_OUTCOME="+string(s.Outcome), "RATCHET_SUMMARY="+line)
	if code, err := proc.Run(cmd); code != 0 {
		r.warn("the notify command failed (%s). %s", describeExit(code, err), lastOutput(output.Bytes()))
	}
}

func describeExit(code int, err error) string {
	if err != nil {
		return err.Error()
	} else if code < 0 {
		return fmt.Sprint("it was stopped; it may take ", notifyTime)
	}
	return fmt.Sprint("exit code ", code)
}
