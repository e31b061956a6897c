// Package layout names every file and folder that ratchet keeps. Paths use forward slashes and,
// unless a comment says otherwise, start at the root of a work tree.
package layout

import (
	"os"
	"path"
	"path/filepath"
	"strconv"

	"ratchet/internal/files"
	"ratchet/internal/git"
)

// The project's policy and tasks. Only Config and Rules are committed.
const (
	State     = ".ratchet"
	Config    = State + "/config.json"
	Rules     = State + "/rules.tsv"
	Current   = State + "/current"  // the id of the task that serves every session
	Sessions  = State + "/sessions" // the same for one session, a file each
	Agents    = State + "/agents"   // the same for one subagent
	Trees     = State + "/trees"    // the same for one linked work tree
	Ended     = State + "/ended"    // the task that each session last worked under
	Tasks     = State + "/runs"     // a folder for each task
	Grants    = State + "/grants"   // a file for each call that a person has let through
	Idle      = State + "/idle"     // a folder like those, for calls made with no task
	Lock      = State + "/lock"
	RouteLock = State + "/route.lock"
	Tickets   = State + "/tickets" // a folder for each child of a run
	Drafts    = State + "/brief"   // where any agent may draft a brief
	Past      = State + "/past"    // archived runs
)

// The files in a task's folder.
const (
	Contract = "contract.json"
	Terms    = "config.json" // the config as the task found it
	Events   = "events.jsonl"
	Base     = "base.json" // the work tree as the task found it
	Checks   = "checks.json"
	Checked  = "checked.json" // the work tree as the latest checks found it
	Passed   = "passed"       // for each work tree, a hash of the files on which the checks passed
	Result   = "result.json"  // once this exists, the task has ended
	Spending = "spent.jsonl"
	Budget   = "budget.json"   // in a task from before Spending: its totals
	Findings = "findings.json" // what sweeps found out of scope
	Saved    = "saved"         // in a task from before checkpoints: copies of uncommitted files
	Starts   = "starts"        // a mark for each task that the agent has asked to start
	Reached  = "reached"       // marks the work trees that it used, and strays on other branches
	Unused   = "unused"        // marks a routed task under which no call has been made
	Untold   = "untold"        // text that is queued for the agent

	BudgetLock = "lock"
	SweepLock  = "sweep.lock"
	StopLock   = "stop.lock"
)

// Worktree is where, in its ticket's folder, a builder works.
const Worktree = "tree"

// A run of the loop. The ledger is its only state.
const (
	Run      = "gauntlet"
	Ledger   = Run + "/log.jsonl"
	Staging  = "." + Run + "-" // and an id: the run's folder while it is being made
	RunLock  = Run + "/lock"
	StepLock = Run + "/step.lock"    // held while checks or captures run
	Locks    = Run + "/locks"        // held by the commands that are at work on a ticket
	Pending  = Run + "/PENDING"      // marks a promotion that is under way
	Cleanup  = Run + "/cleanup.json" // names the export that a step is using

	// These are frozen when the run starts.
	Criteria  = Run + "/criteria.md"
	Sealed    = Run + "/sealed"
	Bar       = Run + "/bar"
	PieceBars = Run + "/bars"
	Drive     = Run + "/drive.sh"

	// These hold evidence, which ledger lines name by its hash.
	Keys      = Run + "/keys"
	Packs     = Run + "/packs"
	Rounds    = Run + "/rounds"
	Champions = Run + "/champions"

	// These can be made again from the ledger.
	Handover = Run + "/HANDOVER.md"
	Cost     = Run + "/cost.json"
	Page     = Run + "/progress.html"
	Notified = Run + "/.notified" // what the notify command has been told
	Hook     = Run + "/hook"      // see package hookstate
	HookUsed = Run + "/.hook"     // marks that Hook has been written, so that its loss is noticed
)

// These are in the git folder, where `git clean` does not reach.
const (
	RunCopies  = "ratchet/run-copy"
	RunCopy    = RunCopies + "/current"  // all of Run that cannot be made again
	RunCopyOld = RunCopies + "/previous" // the same, of a run that was removed and not restored
	DriverLock = "ratchet/drive.lock"    // held by drive.sh

	Checkpoints = "ratchet/checkpoints"
	Spared      = "ratchet/spared" // protected files, while a `git clean` that takes them runs
)

// The files in Checkpoints.
const (
	Journal   = "journal" // who changed what, in a file for each day
	Objects   = "objects" // copies of files, named by their content
	Moved     = "moved"   // what an undo took out of a work tree and could not copy
	Running   = "running" // a folder for each caller, with the calls that await their after-event
	Overdue   = "overdue" // such calls, once their caller has gone on without that event
	Latest    = "latest"  // the latest snapshot of each work tree
	CallLocks = "locks"
	Pruned    = "pruned" // as old as the last pruning

	Handoffs = "handoffs" // what the hook tells the fence, in a file for each call
	Fenced   = "fenced"   // a mark for each session whose last command ran under the fence
	Empty    = "empty"    // the folder that the fence shows in place of a hidden one
)

// What `ratchet loop init` writes for the user to edit: a brief, and a folder beside it.
const (
	Brief  = "BRIEF.toml"
	Floors = "floors"
)

// Excludes are the lines of .git/info/exclude that hide the state on a branch with no .gitignore
// for it. They also hide the usual folders of linked work trees, which `git add -A` would take for
// submodules.
var Excludes = []string{
	"/" + State + "/*", "!/" + State + "/.gitignore", "!/" + Config, "!/" + Rules,
	"/.claude/worktrees/", "/.worktrees/",
}

// InUse reports whether a work tree has a config, or has lost the one that it had.
func InUse(tree string) bool { return Has(tree, Config) || Has(tree, Tasks) }

// Root returns the work tree that holds the state for all of a repository's. That is the main one,
// if it uses ratchet. A bare repository has none, so there it is the first that was used.
func Root(repo git.Repo) string {
	switch main := repo.Main(); {
	case repo.Dir == repo.Common:
	case main != "" && InUse(main):
		return main
	case !Has(repo.Tree, Tasks) && repo.Bare():
		for _, tree := range repo.Linked() {
			if Has(tree, Tasks) {
				return tree
			}
		}
	}
	return repo.Tree
}

// Has reports whether a work tree has anything at one of these paths.
func Has(tree, name string) bool { return files.Exists(filepath.Join(tree, name)) }

// UserState returns the folder in the user's home for what must outlast a work tree.
func UserState() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "ratchet"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "ratchet"), err
}

// Wrappers is the folder, in ratchet's part of the git folder or in [UserState], that has a script
// for each harness whose commands run under the fence.
const Wrappers = "shell"

// InRound returns a path in a round's folder.
func InRound(round int, parts ...string) string {
	return path.Join(Rounds, strconv.Itoa(round), path.Join(parts...))
}

// GapFiles is the folder in which a builder, a preparer and a capture script get a gap's files.
const GapFiles = "gap"

// Evidence returns the folder of what a round captured of a commit, or of the bar.
func Evidence(round int, of string) string {
	return InRound(round, "evidence", of[:min(len(of), 12)])
}

// SealedIndex is the name of the list of sealed checks, in their folder.
const SealedIndex = "index.json"

// CaptureScript is the name of a round's capture script, in its folder and in its writer's.
const CaptureScript = "capture.sh"

// RoundKey returns the file that says which label is which side in a round.
func RoundKey(round int) string { return Keys + "/round-" + strconv.Itoa(round) + ".json" }

// PackKey returns the file that says what each item of a calibration pack is.
func PackKey(id string) string { return Keys + "/pack-" + id + ".json" }

// Bundle returns the git bundle of the champion in that folder.
func Bundle(folder string) string { return Champions + "/" + folder + "/champion.bundle" }

// SealedMetric is the metric's script, in [Sealed]. No check can have its folder's name.
const SealedMetric = "_metric/body"

// SealedCheck returns a check's script, in [Sealed].
func SealedCheck(name string) string { return name + "/body" }
