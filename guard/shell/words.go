package shell

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An expansion is the environment in which one word or arithmetic expression is
// expanded. It notes whether anything unknown went in, since operators such as
// ${x:1} and $((x+1)) can drop the unknown-text marker.
type expansion struct {
	*reader
	s         *state
	tainted   bool     // something unknown went in
	defaulted []string // variables tested for being unset, as in ${x:-y}
	takesPart bool     // an operator takes part of a value
	replaces  bool     // an operator can multiply a value's length
	tooLong   bool     // the result may exceed maxWork, so every variable counts as unknown
	operators int
	isArithm  bool
	hasDotDot bool
	substs    []*syntax.CmdSubst // not yet read
}

func (r *reader) expansion(s *state, node syntax.Node) (*expansion, *expand.Config) {
	x := &expansion{reader: r, s: s}
	syntax.Walk(node, x.scan)
	cfg := &expand.Config{
		Env: x, CmdSubst: x.cmdSubst, ProcSubst: x.procSubst, ExtGlob: true,
		GlobStar: s.globs.star, DotGlob: s.globs.dot,
		NullGlob: s.globs.null, NoCaseGlob: s.globs.noCase,
	}
	if !unknown(s.dir) {
		cfg.ReadDir2 = x.readDir
	}
	return x, cfg
}

func (x *expansion) scan(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CmdSubst:
		x.substs = append(x.substs, node)
		return false
	case *syntax.ProcSubst:
		return false
	case *syntax.Lit:
		x.hasDotDot = x.hasDotDot || strings.Contains(node.Value, "..")
	case *syntax.ArithmExp:
		x.isArithm = true
	case *syntax.BinaryArithm:
		if x.operators++; x.operators > maxOperators {
			refuse("the command's arithmetic has over 10000 operators; put it in a script")
		}
	case *syntax.ParamExp:
		x.tooLong = x.tooLong || node.Repl != nil && x.maxLength(node) > maxWork
		x.replaces = x.replaces || node.Repl != nil
		if node.Repl != nil && node.Repl.With != nil {
			node.Repl.With = regroup(node.Repl.With) // the library would keep its backslashes
		}
		switch {
		case node.Exp != nil && node.Param != nil && node.Exp.Op <= syntax.AssignUnsetOrNull:
			x.defaulted = append(x.defaulted, node.Param.Value)
		case node.Exp != nil, node.Slice != nil, node.Repl != nil, node.Index != nil, node.Excl:
			x.takesPart = true
		}
	}
	return true
}

func (x *expansion) Each(func(string, expand.Variable) bool) {}

func (x *expansion) Get(name string) expand.Variable {
	v, ok := x.s.get(x.disk, name)
	switch {
	case name == "IFS" || name == "PWD": // the library reads these even if the word does not
		return v
	case !ok && slices.Contains(x.defaulted, name):
		x.guess()
	case !ok && x.isArithm:
		v = scalar(someName)
	case !ok, x.tooLong, x.replaces && len(v.Str) > 4096:
		v = scalar(anything)
	}
	for _, s := range append(slices.Clip(v.List), v.Str) {
		x.tainted = x.tainted || unknown(s)
		x.spend(len(s) + 16)
	}
	return v
}

func (x *expansion) Set(name string, v expand.Variable) error {
	if x.tainted && !unknown(v.Str) {
		v = scalar(someName)
	}
	x.s.set(name, v)
	return nil
}

// inner returns the state in which a substitution's commands start.
func (x *expansion) inner() state {
	s := *x.s
	s.unmatched, s.pipedIn, s.pipedOut = false, false, false
	return s
}

func (x *expansion) cmdSubst(w io.Writer, subst *syntax.CmdSubst) error {
	x.substs = slices.DeleteFunc(x.substs, func(s *syntax.CmdSubst) bool { return s == subst })
	inner := x.inner()
	inner.out = new(stream)
	if len(subst.Stmts) == 1 && subst.Stmts[0].Cmd == nil { // $(<file)
		x.redirect(&inner, subst.Stmts[0].Redirs)
		inner.out = inner.in
	} else {
		x.subshell(inner, subst.Stmts...)
	}
	t := x.relyOn(inner.out)
	x.tainted = x.tainted || unknown(t.s)
	_, err := io.WriteString(w, t.s)
	return err
}

func (x *expansion) procSubst(subst *syntax.ProcSubst) (string, error) {
	inner := x.inner()
	name := "/dev/fd/" + strconv.Itoa(63+len(x.pipes))
	if subst.Op != syntax.CmdOut {
		inner.out = new(stream)
		x.pipes = append(x.pipes, inner.out)
	} else {
		inner.in, inner.offset = nil, 0
		x.pipes = append(x.pipes, nil)
	}
	x.subshell(inner, subst.Stmts...)
	return name, nil
}

func (x *expansion) readDir(path string) ([]fs.DirEntry, error) {
	if x.hasDotDot {
		x.guess() // the library resolves ".." lexically, but bash follows symlinks first
	}
	path = x.disk.resolve(path, true)
	switch k := x.disk.at(path).kind; {
	case unknown(path) || k == absent:
		return nil, fs.ErrNotExist
	case k != folder:
		return nil, syscall.ENOTDIR
	}
	var entries []fs.DirEntry
	for _, e := range x.disk.list(path) {
		entries = append(entries, e)
	}
	return entries, nil
}

// done reads the substitutions that the library skipped or never reached, and
// returns the unknown-text marker, if any, to add to a result that has none.
func (x *expansion) done(err error) string {
	if err != nil && strings.HasPrefix(err.Error(), "brace expansion") {
		refuse("the command's braces expand to over 16384 words; use a smaller range, or seq")
	}
	for len(x.substs) > 0 {
		_ = x.cmdSubst(io.Discard, x.substs[0])
	}
	switch {
	case err != nil, x.tainted && x.takesPart:
		return anything
	case x.tainted:
		return someName
	}
	return ""
}

// plainWord returns a word's text, and whether that needs no expansion.
func plainWord(w *syntax.Word) (string, bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		return part.Value, !strings.ContainsAny(part.Value, `\*?[{~`)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	}
	return "", false
}

// regroup rewrites two forms that the library expands differently from bash: a
// backslash where words are not split, and "$@" with other text in its quotes.
func regroup(w *syntax.Word) *syntax.Word {
	var parts []syntax.WordPart
	for _, part := range w.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			rest := part.Value
			for {
				before, after, _ := strings.Cut(rest, `\`)
				if after == "" {
					break
				}
				escaped := &syntax.SglQuoted{Value: after[:1]}
				parts = append(parts, &syntax.Lit{Value: before}, escaped)
				rest = after[1:]
			}
			parts = append(parts, &syntax.Lit{Value: rest})
			continue
		case *syntax.DblQuoted:
			if len(part.Parts) > 1 {
				for _, inner := range part.Parts {
					parts = append(parts, &syntax.DblQuoted{Parts: []syntax.WordPart{inner}})
				}
				continue
			}
		}
		parts = append(parts, part)
	}
	return &syntax.Word{Parts: parts}
}

// simpleGlob returns the matches of a word like src/*.go, or nil for any other
// word. The library would compile a regular expression, which takes a twentieth
// of the hook's time.
func (r *reader) simpleGlob(s *state, word string) (found []string) {
	dir, glob := path.Split(word)
	simple := strings.Contains(glob, "*") && !strings.Contains(dir, "*") &&
		!strings.ContainsAny(word, `\?[{~`) && s.globs == globOptions{}
	c := call{reader: r, s: s}
	if !simple || !c.isFolder(dir+".") {
		return nil
	}
	for _, e := range r.disk.list(c.path(dir+".", true)) {
		ok, _ := path.Match(glob, e.name)
		if (ok || unknown(e.name)) && (e.name[0] != '.' || glob[0] == '.') {
			found = append(found, dir+e.name)
		}
	}
	return found
}

// fields expands words into a command's arguments.
func (r *reader) fields(s *state, words ...*syntax.Word) []string {
	all := make([]string, 0, len(words))
	for _, w := range words {
		if s.zsh.on {
			all = append(all, zshExpander{r, s}.fields(w)...)
			continue
		}
		if text, ok := plainWord(w); ok {
			all = append(all, text)
			continue
		}
		if found := r.simpleGlob(s, w.Lit()); found != nil {
			all = append(all, found...)
			continue
		}
		x, cfg := r.expansion(s, w)
		found, err := r.splitFields(cfg, regroup(w))
		if mark := x.done(err); mark != "" && !anyUnknown(found) {
			found = []string{strings.Join(found, " ") + mark}
		}
		all = append(all, found...)
	}
	return all
}

// items expands the words of a loop or an array. There, a glob that matches nothing ends zsh.
func (r *reader) items(s *state, words ...*syntax.Word) []string {
	all := r.fields(s, words...)
	if s.unmatched {
		s.unmatched = false
		r.markUnsure() // unless the user's settings say otherwise
		return nil
	}
	return all
}

// literal expands a word that is neither split nor globbed.
func (r *reader) literal(s *state, w *syntax.Word) string {
	if w == nil {
		return ""
	}
	if s.zsh.on {
		return zshExpander{r, s}.literal(w)
	}
	if text, ok := plainWord(w); ok {
		return text
	}
	return r.expandWith(expand.Literal, s, regroup(w))
}

type expander func(*expand.Config, *syntax.Word) (string, error)

func (r *reader) expandWith(how expander, s *state, w *syntax.Word) string {
	x, cfg := r.expansion(s, w)
	text, err := how(cfg, w)
	if mark := x.done(err); !unknown(text) {
		text += mark
	}
	return text
}

// number evaluates an arithmetic expression, and reports whether it could.
func (r *reader) number(s *state, expr syntax.ArithmExpr) (int, bool) {
	if s.zsh.on {
		r.expansion(s, expr) // refuses one that is too long
		expr = zshExpander{r, s}.substituted(expr)
	}
	x, cfg := r.expansion(s, expr)
	x.isArithm = true
	n, err := expand.Arithm(cfg, expr)
	return n, x.done(err) == ""
}

// arithmetic reads ((expr)). The missing parts of for ((;;)) count as true.
func (r *reader) arithmetic(s *state, expr syntax.ArithmExpr) status {
	if expr == nil {
		return passed
	}
	if n, ok := r.number(s, expr); ok && !r.guessed {
		return truth(n != 0)
	}
	return either
}
