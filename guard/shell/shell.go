// Package shell says what a bash or zsh command line will read and write, without
// running it. Start with [Read], or with [Dialect] for zsh and the tools of macOS.
//
// The reader is a small interpreter. It follows cd, variables, loops and
// functions, takes both sides of a test that it cannot decide, and keeps its own
// changes in a layer over the real disk, so that a symlink made by one command is
// followed by the next. What each program does with its arguments is a row in
// programs.go; add a row there to support another program.
//
// It always reports what it does not know. A target that it cannot work out is
// [Reading.Unresolved], a program whose effects it cannot predict is
// [Reading.Opaque], and any assumption makes the reading [Reading.Unsure].
package shell

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An Op is an operation on a path.
type Op string

// The operations. Every one but Look changes the disk.
const (
	Look   Op = "read"
	Write  Op = "write"
	Remove Op = "remove"
	Folder Op = "folder" // make a folder, or reformat files in it that are not known in advance
	Revert Op = "revert" // have git replace uncommitted work with another version
)

// A Reach says how far below its path an effect goes.
type Reach string

// The reaches.
const (
	Itself   Reach = ""
	Existing Reach = "existing" // all that is below it now
	Anything Reach = "anything" // any name below it, there now or not
)

// An Effect is one thing that a command does to one path.
type Effect struct {
	Op Op `json:"op"`
	// Path is absolute, with ".." and links resolved as the program would. A "*"
	// stands for part of a name that is chosen when the command runs.
	Path  string `json:"path"`
	Reach Reach  `json:"reach,omitempty"`
	From  string `json:"from,omitempty"` // for a copy, its source
	By    string `json:"by"`             // the program, or the redirection
	// Listed is set on a folder's Revert if each file at stake has an effect of its own.
	Listed bool `json:"-"`
	// Tracked is set on a read by git that can show only the files that it tracks.
	Tracked bool `json:"-"`
	// Unchanged is set on an edit in place that is known to leave the file's content as it is.
	Unchanged bool `json:"-"`
	// Worktree is set on the Write that makes a linked work tree of the repository at From.
	Worktree bool `json:"-"`
	// Throwaway is set on the effects on a file that the command makes, and later removes.
	Throwaway bool `json:"-"`
}

// A Reading is what is known about a command before it runs.
type Reading struct {
	Effects []Effect `json:"effects"`
	// Unresolved holds effects whose Path cannot be worked out. It is given as
	// far as it is known, with "?" for the rest.
	Unresolved []Effect `json:"unresolved,omitempty"`
	// Opaque names the programs that may write where the text does not show.
	Opaque []string `json:"opaque,omitempty"`
	// Unsure is set when the writes depend on an assumption.
	Unsure bool `json:"unsure,omitempty"`
	// Records names a git command, if any, that changes the index or history.
	Records string `json:"records,omitempty"`
	// SkipsHooks names a git option, if any, that turns off git's hooks.
	SkipsHooks string `json:"skips_hooks,omitempty"`
	// Ratchet holds the arguments of each call of ratchet itself. If some of
	// them are unknown, and so may be any number of words, a "?" ends the list.
	Ratchet [][]string `json:"ratchet,omitempty"`
	// RatchetDirs holds the folder of each of those calls.
	RatchetDirs []string `json:"-"`
	// Programs names each program that is run, once.
	Programs []string `json:"programs,omitempty"`
	// Irreversible holds the calls whose effects no checkpoint can put back.
	Irreversible []Irreversible `json:"irreversible,omitempty"`
	// Calls holds the words of each call of a program, also of one that a wrapper runs.
	Calls [][]string `json:"-"`
	// Git holds each call of git, and Unread each call of an opaque program.
	Git    []GitCall    `json:"-"`
	Unread []OpaqueCall `json:"-"`
}

// Writes reports whether any of the effects changes the disk.
func (r *Reading) Writes() bool {
	return r != nil && slices.ContainsFunc(r.Effects, func(e Effect) bool { return e.Op != Look })
}

// An OpaqueCall is one call of a program whose effects the reader cannot predict.
type OpaqueCall struct {
	Dir, Name string
	Args      []string
}

// A GitCall is one call of git.
type GitCall struct {
	Tree    string // the root of the work tree that it runs in, or else its folder
	Command string
	Args    []string
}

// Unknown text is marked inside strings by one of two Unicode noncharacters,
// which pass through the expansion library like any other character.
const (
	anything = "\uFDD0" // any text at all
	someName = "\uFDD1" // text without a slash, such as a date or a process id
)

func unknown(s string) bool { return strings.ContainsAny(s, anything+someName) }

func anyUnknown(list []string) bool { return slices.ContainsFunc(list, unknown) }

func hasAnything(s string) bool { return strings.Contains(s, anything) }

// show replaces the markers with "*" and "?", as a [Reading] has them.
func show(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, someName, "*"), anything, "?")
}

// Read reads a command line that bash will run in dir, an absolute path. It
// returns an error for bad syntax and for a command that is over a limit.
func Read(h Host, dir, command string) (*Reading, error) {
	return Dialect{}.Read(h, dir, command)
}

// ReadPatch reads a patch that a tool will apply in dir, given in the format of
// apply_patch or as a unified diff.
func ReadPatch(h Host, dir, patch string) (*Reading, error) {
	return read(h, dir, func(r *reader, s state) {
		c := &call{reader: r, s: &s, name: "patch"}
		names := applyPatchFiles(patch)
		if len(names) == 0 {
			names = diffFiles(patch, 1)
		}
		if len(names) == 0 {
			refuse(`the patch names no file; give each a header such as "*** Update File: PATH"`)
		}
		c.recordPatch(names)
	})
}

// ReadPath reads a file tool's access to one path. A search of a folder is a
// Look with Existing reach.
func ReadPath(h Host, dir string, e Effect) (*Reading, error) {
	return read(h, dir, func(r *reader, s state) {
		c := &call{reader: r, s: &s, name: e.By}
		switch e.Op {
		case Look:
			c.look(e.Path, e.Reach)
		case Remove:
			c.remove(e.Path, true)
		default:
			c.write(e.Path, nil)
		}
	})
}

// A reader holds what all the possible states of one reading share.
type reader struct {
	Reading
	disk *disk
	// The tables are fields because using them directly would be an initialization cycle.
	programs, gitCommands []program
	bsdPrograms           []program // nil if the tools are GNU's

	seen  map[Effect]bool
	pipes []*stream // of process substitutions, from /dev/fd/63 up

	depth, steps, work int
	openLoops          int  // loops with no fixed end, which may be waiting for a file to change
	guessed            bool // something was assumed, so no later test can be decided
	dropped            bool // an unlikely state was dropped; any later statement is a guess
	stashed            bool // this command line ran git stash, so it may drop that stash
}

// A refusal is a panic that [read] recovers and returns as an error.
type refusal struct{ error }

// A syntaxError is the cause of a refusal for text that does not parse.
type syntaxError string

func (e syntaxError) Error() string { return string(e) }

func refuse(message string) { panic(refusal{errors.New(message)}) }

func read(h Host, dir string, walk func(*reader, state)) (_ *Reading, err error) {
	if h == nil {
		return nil, errors.New("the host is nil; pass shell.Local()")
	}
	defer func() {
		switch p := recover().(type) {
		case nil:
		case refusal:
			err = p.error
		default:
			err = fmt.Errorf("the command could not be read (%v); write it more simply", p)
		}
	}()
	r := &reader{programs: programs, gitCommands: gitCommands, seen: map[Effect]bool{}}
	r.disk = newDisk(h, r.guess)
	walk(r, state{dir: filepath.Clean(dir), name: "bash"})
	r.Unsure = r.Unsure || r.guessed && r.Writes()
	return &r.Reading, nil
}

// guess notes that the rest of the reading depends on an assumption.
func (r *reader) guess() { r.guessed = true }

// markUnsure notes that the command may write more than the reading shows.
func (r *reader) markUnsure() { r.guessed, r.Unsure = true, true }

// script parses and reads shell source.
func (r *reader) script(s state, source string) []state {
	if len(source) > maxText {
		refuse("the command is over 1 MiB; write the content with a file tool, in parts")
	}
	if s.zsh.on {
		return r.list([]state{s}, r.parseZsh(source))
	}
	stmts, err := parse(syntax.LangBash, source)
	if err != nil {
		panic(refusal{syntaxError("the command is not valid bash (" + show(err.Error()) +
			"); fix it and try again")})
	}
	return r.list([]state{s}, stmts)
}

func parse(language syntax.LangVariant, source string) ([]*syntax.Stmt, error) {
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(limited(source), "")
	if err != nil {
		return nil, err
	}
	return file.Stmts, nil
}

func limited(source string) io.Reader { return &depthLimiter{Reader: strings.NewReader(source)} }

const tooDeep = "the command nests more than 64 levels deep; flatten it or put it in a script"

// A depthLimiter is the parser's input, and stops it once it has recursed far past
// maxDepth. The parser has no such limit, and a stack overflow cannot be caught.
type depthLimiter struct {
	io.Reader
	reads int
}

func (s *depthLimiter) Read(p []byte) (int, error) {
	var pc [1]uintptr
	s.reads++
	if s.reads > 2 && runtime.Callers(100*maxDepth, pc[:]) > 0 {
		refuse(tooDeep)
	}
	return s.Reader.Read(p)
}

// enter counts one step and one level of nesting. Pair it with leave.
func (r *reader) enter() {
	if r.depth++; r.depth > maxDepth {
		refuse(tooDeep)
	}
	if r.steps++; r.steps > maxSteps {
		refuse("the command takes too many steps; shorten its loops or put it in a script")
	}
}

func (r *reader) leave() { r.depth-- }

// spend counts bytes that were expanded.
func (r *reader) spend(bytes int) {
	if r.work += bytes; r.work > maxWork {
		refuse("the command expands to over 64 MiB; put it in a script")
	}
}
