package shell

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// A found is a file that find visits.
type found struct {
	name   string // as find prints it
	real   string
	kind   kind
	depth  int
	sure   bool // the tests so far certainly matched it
	pruned bool
}

// A predicate is part of find's expression. One that cannot be decided here,
// such as -mtime, returns either, and what follows it is assumed to run.
type predicate func(*found) status

// A finder is one run of find.
type finder struct {
	*call
	rest               []string // of the expression, while it is parsed
	minDepth, maxDepth int
	follow, extended   bool
	acts, prints       bool // the expression has -delete or -exec; has -print or the like
	out                []string
	commands           *stream // what -exec prints
	superset           bool
	edits              bool     // an -exec parsed so far may change the files
	deferred           []func() // actions to read after the walk
}

func (c *call) find() {
	f := &finder{call: c.clone(), rest: c.args, maxDepth: 1 << 20, commands: new(stream)}
	roots := f.leadingOptions()
	for len(f.rest) > 0 && !strings.HasPrefix(f.rest[0], "-") && !f.at("( !") {
		roots = append(roots, f.take())
	}
	roots = orDefault(roots, ".")
	c.search(roots, false)
	test := f.alternatives()
	if !f.acts && !f.prints {
		test = both(test, f.printer("%p\n"))
	}
	out := lazy(func() text {
		for _, root := range roots {
			f.start(root, test)
		}
		for _, last := range f.deferred {
			last()
		}
		return text{s: strings.Join(f.out, ""), superset: f.superset, unordered: true}
	})
	if f.acts {
		out.read()
	}
	c.printLazy(out.read)
	c.printLazy(f.commands.read)
}

// leadingOptions consumes the options before find's paths, and returns the paths given with -f.
func (f *finder) leadingOptions() (roots []string) {
	letters := "LHPE"
	if f.isBSD() {
		letters += "Xdsxf"
	}
	for len(f.rest) > 0 && len(f.rest[0]) > 1 && f.rest[0][0] == '-' &&
		strings.Trim(f.rest[0][1:], letters) == "" {
		word := f.take()
		f.follow = f.follow || strings.ContainsAny(word, "LH")
		f.extended = f.extended || strings.Contains(word, "E")
		if strings.HasSuffix(word, "f") {
			roots = append(roots, f.take())
		}
	}
	if f.at("--") {
		f.take()
	}
	return roots
}

func (f *finder) start(root string, test predicate) {
	it := found{name: root, real: f.path(root, f.follow), kind: f.node(root, f.follow).kind}
	if it.kind == absent { // unknown, or not there yet: anything may lie below it
		f.superset = true
		const child = "/" + someName
		it = found{name: root + child, real: it.real + child, kind: file, depth: f.minDepth}
	}
	f.visit(it, test)
}

func (f *finder) visit(it found, test predicate) {
	if it.kind == link && f.follow {
		it.real = f.disk.resolve(it.real, true)
		it.kind = f.disk.at(it.real).kind
	}
	it.sure = true
	if it.depth >= f.minDepth || unknown(it.name) {
		test(&it)
	}
	if it.kind != folder || it.pruned || it.depth >= f.maxDepth || len(it.name) >= 4096 {
		return
	}
	for _, e := range f.disk.list(it.real) {
		name, below := strings.TrimSuffix(it.name, "/")+"/"+e.name, filepath.Join(it.real, e.name)
		f.visit(found{name: name, real: below, kind: e.kind, depth: it.depth + 1}, test)
	}
}

func (f *finder) take() (word string) {
	if len(f.rest) > 0 {
		word, f.rest = f.rest[0], f.rest[1:]
	}
	return word
}

func (f *finder) at(words string) bool { return len(f.rest) > 0 && listed(words, f.rest[0]) }

func (f *finder) alternatives() predicate {
	test := f.conjunction()
	for f.at("-o -or ,") {
		left, always := test, f.take() == ","
		right := f.conjunction()
		test = negate(both(negate(left), negate(right)))
		if always {
			test = func(it *found) status { left(it); return right(it) }
		}
	}
	return test
}

func (f *finder) conjunction() predicate {
	test := constant(passed)
	for len(f.rest) > 0 && !f.at("-o -or , )") {
		test = both(test, f.primary())
	}
	return test
}

func constant(result status) predicate { return func(*found) status { return result } }

func negate(p predicate) predicate { return func(it *found) status { return p(it).not() } }

func both(a, b predicate) predicate {
	return func(it *found) status {
		left, sure := a(it), it.sure
		if left == failed {
			return failed
		}
		it.sure = sure && left == passed
		right := b(it)
		it.sure = sure
		return and(left, right)
	}
}

func (f *finder) primary() predicate {
	f.enter()
	defer f.leave()
	switch word := f.take(); word {
	case "(":
		defer f.take()
		return f.alternatives()
	case "!", "-not":
		return negate(f.primary())
	case "-name", "-iname", "-path", "-ipath", "-wholename":
		return nameTest(word, f.take())
	case "-type":
		letters := f.take()
		return func(it *found) status {
			if unknown(it.name + letters) {
				return either
			}
			types := [...]string{file: "f", folder: "d", link: "l", special: "bcps"}
			return truth(strings.ContainsAny(letters, types[it.kind]))
		}
	case "-maxdepth", "-mindepth":
		if n, err := strconv.Atoi(f.take()); err != nil {
			f.superset = true
		} else if word == "-maxdepth" {
			f.maxDepth = n
		} else {
			f.minDepth = n
		}
		return constant(passed)
	case "-empty":
		return f.empty
	case "-size":
		return f.size(f.take())
	case "-regex", "-iregex":
		return f.regexTest(word, f.take())
	case "-depth":
		return f.depth()
	case "-a", "-and", "-true", "-d", "-xdev", "-mount":
		return constant(passed)
	case "-false":
		return constant(failed)
	default:
		return f.action(word)
	}
}

func nameTest(word, glob string) predicate {
	var mode pattern.Mode
	if word[1] == 'i' {
		mode = pattern.NoGlobCase
	}
	var match func(string) status
	return func(it *found) status {
		if match == nil {
			match = matcher(glob, mode)
		}
		if word == "-name" || word == "-iname" {
			return match(path.Base(it.name))
		}
		return match(it.name)
	}
}

// depth reads -depth, which on BSD is a test if a number follows.
func (f *finder) depth() predicate {
	if len(f.rest) == 0 || !f.isBSD() {
		return constant(passed)
	}
	n, err := strconv.Atoi(f.rest[0])
	if err != nil {
		return constant(passed)
	}
	sign := map[byte]int{'+': 1, '-': -1}[f.take()[0]]
	return func(it *found) status {
		if unknown(it.name) {
			return either
		}
		return truth(cmp.Compare(it.depth, max(n, -n)) == sign)
	}
}

// regexTest reads -regex. GNU's syntax is grep's except for "+" and "?", and BSD's is grep's.
func (f *finder) regexTest(word, expr string) predicate {
	otherSyntax := slices.Contains(f.args, "-regextype")
	toGrep := strings.NewReplacer(`\\`, `\\`, `\+`, "+", `\?`, "?", "+", `\+`, "?", `\?`)
	switch {
	case f.extended:
		expr = "^(" + expr + ")$"
	case f.isBSD():
		if strings.ContainsAny(expr, "+?|") {
			f.markUnsure() // whether these are operators depends on the release
		}
		expr = `^\(` + expr + `\)$`
	default:
		expr = `^\(` + toGrep.Replace(expr) + `\)$`
	}
	rx := compileRegexp(expr, f.extended, word == "-iregex")
	return func(it *found) status {
		if rx == nil || otherSyntax || unknown(it.name) {
			return either
		}
		return truth(rx.MatchString(it.name))
	}
}

func (f *finder) empty(it *found) status {
	if info := f.disk.at(it.real).info; it.kind == file && info != nil {
		return truth(info.Size() == 0)
	}
	// A folder that holds only folders may be empty once -delete has removed them.
	notFolder := func(e entry) bool { return e.kind != folder }
	if it.kind == link ||
		it.kind == folder && slices.ContainsFunc(f.disk.list(it.real), notFolder) {
		return failed
	}
	return either
}

// size reads -size, which rounds a file up to whole units.
func (f *finder) size(arg string) predicate {
	number := strings.TrimRight(arg, "bckMG")
	units := map[string]int64{"": 512, "b": 512, "c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}
	unit := units[arg[len(number):]]
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || unit == 0 || f.edits {
		return constant(either)
	}
	if f.isBSD() && number != arg { // it compares bytes
		n, unit = n*unit, 1
	}
	sign := map[byte]int{'+': 1, '-': -1}[number[0]]
	return func(it *found) status {
		info := f.disk.at(it.real).info
		if it.kind != file || info == nil || !f.filesStable() {
			return either
		}
		f.Unsure = f.Unsure || f.acts // it may grow
		return truth(cmp.Compare((info.Size()+unit-1)/unit, max(n, -n)) == sign)
	}
}

func (f *finder) action(word string) predicate {
	switch word {
	case "-prune":
		return func(it *found) status {
			it.pruned, f.superset = it.pruned || it.sure, f.superset || !it.sure
			return passed
		}
	case "-print":
		return f.printer("%p\n")
	case "-print0":
		return f.printer("%p\x00")
	case "-printf":
		return f.printer(strings.NewReplacer(`\n`, "\n", `\0`, "\x00").Replace(f.take()))
	case "-ls":
		return f.printer(anything)
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		f.write(f.take(), nil)
		if word == "-fprintf" {
			f.take()
		}
		return f.printer("")
	case "-delete":
		f.acts = true
		return f.delete
	case "-exec", "-execdir", "-ok", "-okdir":
		f.acts = true
		return f.exec(strings.HasSuffix(word, "dir"))
	case "-follow":
		f.follow = true
	case "-quit":
		f.superset = true
		f.guess()
	}
	if strings.HasPrefix(word, anything) {
		f.markUnsure() // it may be -delete
	}
	const takeValue = "-mtime -mmin -atime -amin -ctime -cmin -anewer -cnewer -perm -user -group " +
		"-uid -gid -links -inum -samefile -lname -ilname -xtype -fstype -regextype " +
		"-Bmin -Btime -Bnewer -mnewer -flags -xattrname"
	if strings.HasPrefix(word, "-newer") || listed(takeValue, word) {
		f.take()
	}
	return constant(either)
}

func (f *finder) printer(format string) predicate {
	f.prints = true
	return func(it *found) status {
		line := strings.ReplaceAll(format, "%p", it.name)
		if strings.Count(format, "%") > strings.Count(format, "%p") {
			line = strings.NewReplacer("%p", it.name, "%h", dirName(it.name),
				"%f", path.Base(it.name), "%", anything).Replace(format)
		}
		f.out, f.superset = append(f.out, line), f.superset || !it.sure
		return passed
	}
}

func (f *finder) delete(it *found) status {
	gone := *it
	f.deferred = append(f.deferred, func() {
		f.uncertainIf(!gone.sure || gone.kind == folder, *f.s, func() {
			if gone.kind != folder {
				f.remove(gone.name, false)
			} else if gone.name != "." {
				f.record(Effect{Op: Folder, Path: gone.real})
				f.guess()
			}
		})
	})
	return passed
}

// exec reads -exec, -execdir, -ok and -okdir. The commands are read after the walk,
// so that they do not change what it finds.
func (f *finder) exec(inFolder bool) predicate {
	var argv []string
	for last := ""; len(f.rest) > 0 && !f.at(";") && (last != "{}" || !f.at("+")); {
		last = f.take()
		argv = append(argv, last)
	}
	together := f.take() == "+" && !inFolder
	quietGrep := len(argv) > 1 && argv[0] == "grep" && strings.HasPrefix(argv[1], "-q")
	if quietGrep && !f.edits && !together && !inFolder {
		return func(it *found) status { // it only reads, so it can run during the walk
			s := *f.s
			s.loops++ // grep -q works out its status only in a loop
			return f.spawn(s, replaceAll(argv, "{}", it.name))
		}
	}
	f.edits = true
	var matches []found
	f.deferred = append(f.deferred, func() {
		s := *f.s
		s.out = f.commands
		var names []string
		for _, it := range matches {
			if !it.sure {
				s.out.text.superset = true
				f.guess()
			}
			switch here := s; {
			case together:
				names = append(names, it.name)
			case inFolder:
				here.dir = f.path(dirName(it.name), true)
				f.spawn(here, replaceAll(argv, "{}", "./"+path.Base(it.name)))
			default:
				f.spawn(here, replaceAll(argv, "{}", it.name))
			}
		}
		if len(names) > 0 {
			f.spawn(s, slices.Concat(argv[:len(argv)-1], names))
		}
	})
	return func(it *found) status {
		matches = append(matches, *it)
		return either
	}
}
