package loop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"ratchet/internal/files"
	"ratchet/internal/jsonx"
	"ratchet/internal/layout"
	"ratchet/internal/loop/ledger"
	"ratchet/internal/loop/page"
	"ratchet/internal/loop/report"
	"ratchet/internal/loop/state"
)

// This file writes the views of a run, which can all be made again from its ledger.

// View returns the run as it stands, for packages report and page.
func (r *Run) View() report.Run {
	return report.Run{
		State: r.State, Answer: r.Next(), Fault: r.Fault,
		Last: r.log.Now(time.Time{}), Now: r.now(),
		Served: r.served, Busy: files.Held(r.dir.path(layout.StepLock)),
		Obstacle: func(c state.Champion) error {
			if _, err := r.Repo.Commit(c.Commit); err != nil {
				return nil //nolint:nilerr // `land` restores it
			}
			return champions{r}.obstacle(c)
		},
		Capture: func(round *state.Round, commit string) (tree files.Tree) {
			if round.Closing != nil && round.Slate != nil {
				tree, _ = r.dir.evidence(round, commit) // `verify` reports what is wrong with it
			}
			return tree
		},
	}
}

// Follow returns a source for the live page, which reads the run again for each view. A run
// that can no longer be read is shown as it last was, with that as its fault.
func Follow(r *Run) page.Source {
	d := r.dir
	return page.Source{Stamp: d.stamp, View: func() report.Run {
		fresh, err := Open(string(d))
		if err == nil {
			r = fresh
		}
		g := r.View()
		if err != nil {
			g.Fault, g.Answer.Status = err, state.Faulted
		}
		return g
	}}
}

// stamp returns a text that changes whenever the ledger does.
func (d dir) stamp() string {
	info, err := os.Stat(d.path(layout.Ledger))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime())
}

// Redraw writes the progress page. The run matters more than its page, so a failure, even a
// panic, is only a warning.
func (r *Run) Redraw() {
	var err error
	defer func() {
		if cause := cmp.Or(recover(), any(err)); cause != nil {
			r.warn("%s could not be written: %v", layout.Page, cause)
		}
	}()
	html, err := page.File(r.View())
	if err == nil {
		err = files.Write(r.dir.path(layout.Page), html, 0o600)
	}
}

// needsRedraw reports whether new lines call for a new page, though they change no other view. It
// is false for a child's lines.
func needsRedraw(r *Run, lines []ledger.Line) bool {
	return slices.ContainsFunc(lines, func(line ledger.Line) bool {
		return line.Kind == "open" || line.Kind == "stall" ||
			len(r.State.Rounds) == 0 && r.Next().Status == state.Unguarded
	})
}

func (r *Run) writeViews() error {
	r.Redraw()
	return errors.Join(writeHandover(r), writeCost(r))
}

func writeCost(r *Run) error { return jsonx.Save(r.dir.path(layout.Cost), report.Cost(r.State)) }

func writeHandover(r *Run) error {
	var left []string
	folders, _ := os.ReadDir(r.dir.path(layout.Tickets)) // there may be none yet
	for _, folder := range folders {
		if r.State.Ticket(folder.Name()) != nil {
			name := layout.Tickets + "/" + folder.Name()
			left = append(left, "the folder "+name+", with any repository in it")
		}
	}
	if e, ok := r.dir.export(); ok {
		if left = append(left, "the export "+e.Folder); e.URL != "" {
			left = append(left, fmt.Sprintf("the server at %s, pid %d", e.URL, e.PID))
		}
	}
	text := report.Handover(r.View(), left)
	return files.Write(r.dir.path(layout.Handover), []byte(text), 0o644)
}

// Measure compares runs by their ledgers. A folder may be a repository, or its run's folder alone.
func Measure(folders []string) (*report.Comparison, error) {
	c := &report.Comparison{Warnings: []string{}}
	for _, folder := range folders {
		data, err := os.ReadFile(filepath.Join(folder, layout.Ledger))
		if err != nil {
			data, err = os.ReadFile(filepath.Join(folder, path.Base(layout.Ledger)))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: it has no %s; name a repository that has a run",
				folder, layout.Ledger)
		}
		log, broken := ledger.Parse(data)
		s, err := state.Fold(log.Lines)
		if err = cmp.Or(broken, err); err != nil {
			return nil, fmt.Errorf("%s: %w", folder, err)
		}
		c.Add(folder, s, log.Now(time.Time{}))
	}
	return c, nil
}
