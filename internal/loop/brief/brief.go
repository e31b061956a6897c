// Package brief reads the TOML file that a run starts from, with the bar and
// the sealed checks that it names, and reports all of their problems at once.
// Start with [Read]; kit/briefs/template.toml shows the format.
package brief

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"ratchet/contract"
	"ratchet/internal/files"
	"ratchet/internal/git"
	"ratchet/internal/loop/state"
	"ratchet/internal/plain"
	"ratchet/seal"
)

// A Brief is a plan that is ready to be frozen, and the files that go with it.
type Brief struct {
	Plan      state.Plan
	Criteria  []state.Criterion
	Bar       files.Tree
	PieceBars map[string]files.Tree
	Sealed    files.Tree // NAME/body and NAME/criterion.toml, and index.json
	Warnings  Problems
	Hooked    *bool // nil if the brief does not say
}

// form is a brief as it is written.
type form struct {
	Goal, Builder, Notify string
	Tier, Harness         state.Name
	Start                 state.Name
	Retry                 *struct {
		First  string
		GiveUp string `json:"give_up"`
	}
	Metric    *metricForm
	Frozen    contract.Globs // the same as the metric's
	Bar       *state.Bar
	Cap       state.Cap
	Deadlines struct{ Least, First string }
	Criteria  []state.Criterion
	States    map[state.Name][]state.Name
	Floors    struct{ Steps string }
	Smooth    bool
	Fence     bool
	Hooked    *bool
	Pieces    []pieceForm
	Models    []state.Model
	Checks    []checkForm
}

type reader struct {
	*document
	Brief
	form form
	cut  []string
	dir  string
	repo git.Repo
}

const maxBrief = 1 << 20

// Read reads the brief at path, for a run in repo. Problems with its content come back as
// [Problems]. Cut gives pieces to a brief that names none, each like "NAME=CRITERION,CRITERION".
func Read(path string, repo git.Repo, cut []string) (*Brief, error) {
	data, err := files.ReadSmall(path, maxBrief)
	if err != nil {
		return nil, fmt.Errorf("cannot read the brief: %w; "+
			"`ratchet loop init` with no file writes one to fill in", err)
	}
	r := &reader{repo: repo, cut: cut}
	if r.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	var isTOML bool
	if r.document, isTOML = load(path, data, "brief", &r.form); isTOML {
		r.Plan.Goal = strings.TrimSpace(r.form.Goal)
		r.Plan.Harness, r.Hooked = cmp.Or(r.form.Harness, "script"), r.form.Hooked
		r.Plan.Fence, r.Plan.Notify = r.form.Fence, strings.TrimSpace(r.form.Notify)
		parts := []func(){
			r.pieces, r.bar, r.criteria, r.axes, r.checks, r.metric, r.floors, r.floorSteps,
			r.models, r.limits, r.start,
		}
		for _, read := range parts {
			read()
		}
		r.Plan.Sealed = r.Sealed.Hash()
	}
	if len(r.problems) == 0 {
		return &r.Brief, nil
	}
	file := func(p Problem) string { return strings.TrimPrefix(p.File, path) } // the brief first
	slices.SortStableFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), a.Line-b.Line)
	})
	return nil, r.problems
}

func (r *reader) warn(field, format string, args ...any) {
	r.Warnings = append(r.Warnings, r.problem(field, format, args...))
}

// resolve returns the real path of one that is absolute, or relative to the brief's folder.
func (r *reader) resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	return filepath.EvalSymlinks(path)
}

// locate returns the real path of a file that the brief names, or "". It must
// not be tracked, or it would be in every builder's worktree.
func (r *reader) locate(field, name string) string {
	path, err := r.resolve(name)
	if name == "" || err != nil {
		r.fail(field, "there is no file or folder %q; paths start at the brief's own folder",
			plain.Clip(name, 100))
		return ""
	}
	rel, inside := files.Under(r.repo.Tree, path)
	if !inside {
		return path
	}
	if path == r.repo.Tree {
		r.fail(field, "is the repository itself; name a file or folder outside it")
		return ""
	}
	tracked, _ := r.repo.Names("ls-tree", "-r", "-z", "--name-only", "HEAD", "--", rel)
	if len(tracked) > 0 {
		r.fail(field, "%s is committed, so builders would have it; "+
			"move it out of the repository, or `git rm -r --cached` it and commit", rel)
		return ""
	}
	return path
}

func (r *reader) bar() {
	if r.form.Bar == nil && r.Plan.Rules().Measured {
		return
	} else if r.form.Bar == nil {
		r.fail("bar", "is missing")
	}
	bar := *cmp.Or(r.form.Bar, new(state.Bar))
	for i, p := range r.problems {
		if p.Field == "bar" {
			r.problems[i].Message = "must be a [bar] table with a name, the path of a thing to " +
				"open or run, and a measure; an adjective is not a bar"
		}
	}
	// The length in bytes is for languages that are written without spaces.
	short := len(strings.Fields(bar.Measure)) < 3 && len(bar.Measure) < 18
	if short && !strings.ContainsFunc(bar.Measure, unicode.IsDigit) {
		r.fail("bar.measure", "%q is not a measurement; say what to count or compare, "+
			`as in "prints all 12 rows in under 50 ms"`, bar.Measure)
	}
	var err error
	if bar.Path = r.locate("bar.path", bar.Path); bar.Path != "" {
		if r.Bar, err = readBar(bar.Path); err != nil {
			r.fail("bar.path", "%v", err)
		}
	}
	bar.Hash, bar.Path = r.Bar.Hash(), r.portable(bar.Path)
	r.Plan.Bar = bar
}

func readBar(path string) (files.Tree, error) {
	bar, err := files.ReadTree(path)
	if bar = bar.Tidy(); err == nil && len(bar) == 0 {
		err = errors.New("the folder is empty; put the bar in it")
	}
	if recipe, runs := bar[seal.RunFile]; err == nil && runs {
		_, err = seal.ParseRecipe(recipe.Data)
	}
	return bar, err
}

// portable returns a path in the repository relative to its root.
func (r *reader) portable(path string) string {
	rel, _ := files.Under(r.repo.Tree, path)
	return cmp.Or(rel, path)
}

// unique reports each name that an earlier entry of the list has.
func unique[T any, N ~string](r *reader, field string, list []T, name func(T) N) {
	names := state.Each(list, func(item T) string { return string(name(item)) })
	for i, n := range names {
		if slices.ContainsFunc(names[:i], func(m string) bool { return strings.EqualFold(m, n) }) {
			r.fail(fmt.Sprintf(field, i), "%q is used twice; give each a name of its own", n)
		}
	}
}

func (r *reader) criteria() {
	r.Criteria = r.form.Criteria
	measured := r.Plan.Rules().Measured // criteria then only guide the builders
	if len(r.Criteria) == 0 && measured {
		return
	} else if len(r.Criteria) == 0 {
		r.warn("criteria", "there are none, so a model will write them in round 0")
		return
	}
	for _, fault := range r.Plan.CheckCriteria(r.Criteria) {
		r.fail(fault[0], "%s", fault[1])
	}
	for i, c := range r.Criteria {
		if c.Keep && !r.Plan.Rules().Judged {
			r.warn(fmt.Sprintf("criteria.%d.keep", i), "has no effect on the %s tier, "+
				"which has no duels; use a binding check", r.Plan.Tier)
		}
	}
	if n := len(r.Criteria); (n < 8 || n > 15) && !measured {
		r.warn("criteria", "there are %d, and 8 to 15 work best", n)
	}
}

func (d *document) duration(field, text string, fallback time.Duration) contract.Duration {
	value := contract.Duration(fallback)
	if text != "" {
		if err := value.UnmarshalText([]byte(text)); err != nil {
			d.fail(field, "%v", err)
		}
	}
	return value
}

func (r *reader) models() {
	p := &r.Plan
	p.Models = r.form.Models
	unique(r, "models.%d.name", p.Models, func(m state.Model) string { return m.Name })
	if len(p.Models) == 0 {
		return
	}
	builder := cmp.Or(r.form.Builder, p.Models[0].Name)
	isBuilder := func(m state.Model) bool { return strings.EqualFold(m.Name, builder) }
	i := slices.IndexFunc(p.Models, isBuilder)
	if i < 0 {
		r.fail("builder", "%q is not among the models; "+
			"name one of them, or leave it out for the first", builder)
		return
	}
	p.Builder = p.Models[i].Name
	if p.Rules().Judged {
		_, p.Limits = p.Judges()
	}
	for _, limit := range p.Limits {
		r.warn("models", "%s", limit)
	}
}

func (r *reader) limits() {
	p := &r.Plan
	p.Cap = r.form.Cap
	p.Deadlines.Least = r.duration("deadlines.least", r.form.Deadlines.Least, 10*time.Minute)
	p.Deadlines.First = r.duration("deadlines.first", r.form.Deadlines.First, 90*time.Minute)
	if retry, usual := r.form.Retry, state.DefaultBackoff; retry != nil {
		p.Backoff = &state.Backoff{
			First:  r.duration("retry.first", retry.First, time.Duration(usual.First)),
			GiveUp: r.duration("retry.give_up", retry.GiveUp, time.Duration(usual.GiveUp)),
		}
	}
	failIfZero := func(key string, zero bool) {
		if _, given := r.lines[key]; given && zero {
			r.fail(key, "must be above zero; for no limit, leave it out")
		}
	}
	failIfZero("cap.rounds", p.Cap.Rounds == 0)
	failIfZero("cap.dollars", p.Cap.Dollars == 0)
	switch least := len(p.Pieces) + 2; {
	case p.Rules().Pieces && len(p.Pieces) > 1 && p.Cap.Rounds > 0 && p.Cap.Rounds <= len(p.Pieces):
		r.warn("cap.rounds", "is below %d, one for each piece and one for the merge, "+
			"so a piece will not be built", len(p.Pieces)+1)
	case p.Rules().Pieces: // its pieces have ceilings
	case p.Cap == state.Cap{}:
		r.warn("cap", "there is none, so the run goes on until you stop it")
	case p.Cap.Rounds > 0 && p.Cap.Rounds < least:
		r.warn("cap.rounds", "is below %d, which leaves little room to improve on round 0", least)
	case p.Cap.Rounds == 0:
		r.warn("cap", "is in dollars alone, and a child of unknown cost does not count toward it; "+
			"the run pauses after three rounds with no known cost")
	}
}
