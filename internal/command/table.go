package command

import "ratchet/internal/layout"

// The headings in the help.
const (
	setup    = "Setting up"
	tasks    = "Tasks"
	guarding = "The guard"
	running  = "Running a loop"
	steps    = "The steps of a loop, as `next` gives them"
)

// The flags that several commands have.
var (
	asJSON  = Flag{Name: "json", Usage: "print JSON"}
	session = Flag{Name: "session", Kind: Text, Usage: "use the task of session `ID`"}
	agent   = Flag{Name: "agent", Kind: Text, Usage: "use the task of subagent `ID`"}
	reason  = Flag{Name: "reason", Kind: Text, Usage: "why, as `TEXT` for the log"}

	scope = Flag{
		Name: "scope", Kind: List, Usage: "allow writes to `GLOB`, from the root or from ./",
	}
	deny      = Flag{Name: "deny", Kind: List, Usage: "forbid writes to `GLOB`, and all below it"}
	hide      = Flag{Name: "hide", Kind: List, Usage: "like --deny, and forbid reading `GLOB` too"}
	verify    = Flag{Name: "verify", Kind: List, Usage: "require that `COMMAND` passes"}
	maxFiles  = Flag{"max-files", Count, "write at most `N` files", "no limit", ""}
	maxWrites = Flag{"max-writes", Count, "write in at most `N` calls", "no limit", ""}
	ttl       = Flag{"ttl", Duration, "expire after this `TIME`", "8h for a new task", ""}

	project = Flag{Name: "project", Usage: "for this project (the default)"}
	user    = Flag{Name: "user", Usage: "for all of your projects"}
	dryRun  = Flag{Name: "dry-run", Usage: "show what would change, and change nothing"}
	yes     = Flag{Name: "yes", Usage: "ask no questions"}

	jsonOnly  = []Flag{asJSON}
	forCaller = []Flag{session, agent, asJSON}
)

const (
	harnesses    = "harness `NAMES`, separated by commas"
	explainUsage = "show how the hook would read and answer a shell command; log nothing"
	whichTask    = "With no ID, that is the open task, or else the last one."
	step         = Drives | Unprompted
)

// All has a row for each command, with a subcommand after its parent. It is static data, and so
// costs the hook nothing at start-up: keep maps and function calls out of it.
var All = []Spec{
	{Name: "help", Who: anyone, Traits: Diagnoses},

	{Name: "init", Group: setup, Who: leads, Traits: Diagnoses, Flags: jsonOnly,
		Usage: "write " + layout.Config + ", with the checks that this project seems to have"},
	{Name: "install", Group: setup, Who: PeopleOnly, Refine: unlessDryRun,
		Usage: "add the hook, and the loop's skill and subagents, to a harness",
		Flags: []Flag{
			{"harness", List, harnesses, "ask about each that is found", ""},
			{Name: "shared", Usage: "write files for a team to commit, and find the hook on PATH"},
			{Name: "fence", Usage: "also run every shell command under the kernel fence (Linux)"},
			project, user, dryRun, yes, asJSON,
		}},
	{Name: "uninstall", Group: setup, Who: PeopleOnly, Refine: unlessDryRun,
		Usage: "remove what install added, and nothing else",
		Flags: []Flag{
			{"harness", List, harnesses, "all", ""},
			{Name: "shared", Usage: "the same as --project"},
			{Name: "fence", Usage: "remove only the fence"},
			project, user, dryRun, yes, asJSON,
		}},
	{Name: "doctor", Group: setup, Who: leads, Traits: Diagnoses,
		Usage: "check the config, and send a real payload through each installed hook",
		Flags: []Flag{{"harness", List, harnesses, "all that have the hook", ""}, asJSON}},
	{Name: "demo", Group: setup, Who: leads | Worker,
		Usage: "watch a task from start to done, in a temporary repository"},
	{Name: "demo loop", Who: leads | Worker, Files: demoLoopFiles,
		Usage: "watch a whole run, with scripted agents",
		Flags: []Flag{
			{"tier", Text, "the `TIER` to run: duel, ratchet, gauntlet or metric", "duel", ""},
			{Name: "dir", Kind: Text, Usage: "make the repository at `FOLDER`, and keep it"},
			{Name: "web", Usage: "build a web page, judged from a browser's captures"},
		}},
	{Name: "demo agent", Hidden: true, Who: leads | Worker, Traits: RunsOthers,
		Usage: "be one of the loop demo's scripted agents",
		Flags: []Flag{{Name: "web", Usage: "in the web demo"}}},
	{Name: "demo serve", Hidden: true, Who: leads | Worker, Files: servesFolder,
		Usage: "serve this folder at $PORT, for the web demo"},
	{Name: "completion", Group: setup, Who: leads, Operands: "SHELL",
		Usage: "print the completion script for bash, zsh or fish"},

	{Name: "task", Group: tasks, Who: leads, Usage: "start, amend, abandon, list or look at tasks"},
	{Name: "task start", Who: Agent, Traits: StartsTask,
		Usage: "write a contract, and hold agents to it",
		Flags: []Flag{
			{Name: "goal", Kind: Text, Usage: "what should be true at the end, as `TEXT`"},
			{"role", Text, "a `ROLE` from the config", "the profile's", ""},
			{Name: "profile", Kind: Text, Usage: "start from this `PROFILE` of the config"},
			scope, deny, hide, verify, maxFiles, maxWrites, ttl,
			{Name: "session", Kind: Text, Usage: "apply only to the session with this `ID`"},
			{Name: "agent", Kind: Text, Usage: "apply only to the subagent with this `ID`"},
			asJSON,
		}},
	{Name: "task amend", Who: PeopleOnly, Usage: "change the open task's contract (for people)",
		Flags: []Flag{
			scope, deny, hide, verify, maxFiles, maxWrites, ttl,
			{Name: "allow", Kind: List, Usage: "take this `GLOB` out of deny and hide"},
			{Name: "replace-verify", Kind: List, Usage: "drop the checks, and require `COMMAND`"},
			{Name: "task", Kind: Text, Usage: "change the task with this `ID`"},
			{Name: "accept", Kind: List, Usage: "count the change to `PATH` as your own"},
			reason, session, agent, asJSON,
		}},
	{Name: "task abandon", Who: PeopleOnly,
		Usage: "drop the open task, and leave the files as they are (for people)",
		Flags: []Flag{
			{Name: "task", Kind: Text, Usage: "drop the task with this `ID`"},
			reason, session, agent, asJSON,
		}},
	{Name: "task list", Who: leads, Traits: Diagnoses, Flags: jsonOnly,
		Usage: "list the tasks, open and ended"},
	{Name: "task show", Who: leads, Traits: Diagnoses, Operands: "[ID]", Flags: forCaller,
		Usage: "show a task's contract, and how it stands or ended", Details: whichTask},
	{Name: "task diff", Who: Agent, Operands: "[ID]", Flags: forCaller,
		Usage: "print a task's own changes as a patch, without anyone else's", Details: whichTask},
	{Name: "route", Group: tasks, Who: leads, Operands: "['PROMPT']", Flags: jsonOnly,
		Usage:   "show what task a prompt would get, and start nothing",
		Details: "With no PROMPT, it reads one from standard input."},
	{Name: "prompt", Group: tasks, Who: leads, Flags: forCaller,
		Usage: "print the contract as instructions for the agent"},
	{Name: "check", Group: tasks, Who: Agent, Traits: RunsOthers,
		Usage: "run the task's checks, and record how they ended",
		Flags: []Flag{
			{"timeout", Duration, "give each check this `TIME`", "the config's", ""},
			session, agent, asJSON,
		}},
	{Name: "done", Group: tasks, Who: leads, Flags: forCaller,
		Usage: "end the task, if its checks passed and nothing changed out of scope"},
	{Name: "allow", Group: tasks, Who: PeopleOnly, Operands: "[ID]", Flags: jsonOnly,
		Usage:   "let a denied call through once, when its agent makes it again (for people)",
		Details: "The ID is in the denial. With none, it takes the last call that was denied."},
	{Name: "undo", Group: tasks, Who: Agent, Traits: Restores, Operands: "[PATH...]",
		Refine: func(c *Call) {
			if c.Has("force") {
				c.Who = PeopleOnly
			}
		},
		Usage: "put back what the task changed out of scope, or what a call discarded",
		Details: "With paths, it keeps to the files at or below them. It first keeps what it\n" +
			"replaces, so an undo can be undone. An agent may undo its own task's calls only.",
		Flags: []Flag{
			{Name: "last", Usage: "restore what the latest destructive call discarded"},
			{Name: "to", Kind: Text, Usage: "restore what the call with this `ID` discarded"},
			{Name: "list", Usage: "list the calls that discarded what git has no copy of"},
			{Name: "force", Usage: "also put back what has changed again since (for people)"},
			dryRun, session, agent, asJSON,
		}},
	{Name: "status", Group: tasks, Who: leads, Traits: Diagnoses, Flags: forCaller,
		Usage: "show the open task, and what keeps it from being done"},
	{Name: "log", Group: tasks, Who: Agent,
		Usage: "list the events of the open task, or else of the last one",
		Flags: []Flag{
			{Name: "task", Kind: Text, Usage: "list task `ID`, or \"none\" for between tasks"},
			{Name: "denied", Usage: "list only denials, warnings and what sweeps found"},
			session, agent, asJSON,
		}},
	{Name: "gate", Group: tasks, Who: leads,
		Refine: func(c *Call) {
			if c.Has("base") {
				c.Traits |= RunsOthers
			}
		},
		Usage: "check a commit against the task, or a branch against its base's policy",
		Flags: []Flag{
			{Name: "staged", Usage: "check what is staged against the task"},
			{Name: "base", Kind: Text, Usage: "check HEAD against the config in `REF`"},
			{Name: "scope", Kind: List, Usage: "with --base: use `GLOB` as the whole scope"},
			{"profile", Text, "with --base: use the base's profile `NAME`", "default", ""},
			session, agent, asJSON,
		}},

	{Name: "guard", Group: guarding, Who: leads, Traits: SendsEvents,
		Usage: "decide on one tool call, read as JSON from standard input",
		Flags: []Flag{
			{"format", Text, "answer as `HARNESS` expects", "as the payload shows", ""},
			{Name: "json"}, // it always prints JSON
		}},
	{Name: "guard explain", Who: anyone, Traits: Diagnoses, Operands: "'COMMAND'",
		Usage: explainUsage, Flags: forCaller},
	{Name: "explain", Group: guarding, Who: anyone, Traits: Diagnoses, Operands: "'COMMAND'",
		Usage: explainUsage, Flags: forCaller},
	{Name: "exec", Group: guarding, Who: leads | Worker, Operands: "-- COMMAND...",
		Usage: "run a command under the task's fence, which refuses its writes out of scope",
		Details: "Input, output, signals and the exit code are the command's own. Where there\n" +
			"can be no fence, it says so and runs the command without one.",
		Flags: []Flag{session, agent}},
	{Name: "audit", Group: guarding, Who: leads, Operands: "[FILE]", Files: readsArg,
		Usage: "check that each rule's enforcer and proof in rules.tsv exist", Flags: jsonOnly},

	{Name: "capture", Group: running, Who: leads | Worker, Traits: Unprompted, Files: captureFiles,
		Usage:    "take screenshots and text of a served page, as a run does for its judges",
		Operands: "[STEPS.json | -]",
		Details: `With no steps, it opens the page, takes a screenshot and reads the text.
Steps look like this:

{"version": 1, "steps": [{"do": "open", "path": "/"},
  {"do": "type", "text": "Name", "value": "Ada"}, {"do": "click", "css": "#save"},
  {"do": "key", "key": "Enter"}, {"do": "wait", "text": "Saved"},
  {"do": "screenshot", "name": "saved"}, {"do": "read", "name": "saved"}]}`,
		Flags: []Flag{
			{"url", Text, "the page's `URL`", "$SEAL_URL", ""},
			{"work", Text, "build and serve `FOLDER` (in git, its HEAD) by its run.json", "", ""},
			{"script", Text, "run the capture script `FILE` on --work, in place of steps", "", ""},
			{"out", Text, "write the files into `DIR`", "$CAPTURE_DIR", ""},
			{"timeout", Duration, "the `TIME` that each step may take", "15s", ""},
			asJSON,
		}},
	{Name: "loop", Group: running, Who: anyone,
		Usage: "start, pause, resume, extend, assemble or repair a run"},
	{Name: "loop init", Who: leads, Traits: Unprompted, Files: loopInitFiles,
		Operands: "[BRIEF.toml]",
		Usage:    "start a run from a brief, or from --goal; with neither, write a brief to fill in",
		Refine: func(c *Call) {
			if c.Has("goal") { // it tries the commands
				c.Traits |= RunsOthers
			}
		},
		Flags: []Flag{
			{Name: "goal", Kind: Text, Usage: "start a run that improves a number; `TEXT` says why"},
			{Name: "time", Kind: Text, Usage: "the number is how long `COMMAND` takes"},
			{Name: "metric", Kind: Text, Usage: "the number is in `COMMAND`'s last line"},
			{Name: "lower", Usage: "a lower --metric is better"},
			{Name: "higher", Usage: "a higher --metric is better"},
			{Name: "exact", Usage: "the --metric has no noise, as a file's size has none"},
			{Name: "check", Kind: List, Usage: "discard an attempt unless `COMMAND` passes"},
			{Name: "build", Kind: Text, Usage: "first run `COMMAND` in each version, untimed"},
			{Name: "frozen", Kind: List, Usage: "discard an attempt that changes `GLOB`"},
			{"rounds", Count, "end after `N` rounds; the first only measures", "no limit", ""},
			{"dollars", Amount, "end before spending over `AMOUNT`", "no limit", ""},
			{Name: "harness", Kind: Text, Usage: "`NAME`, such as claude, builds with no prompts"},
			{"piece", List, "add a piece to a brief that has none: `NAME=CRITERION,...`", "", ""},
			{Name: "floors", Usage: "only write the floors' settings beside the brief, to edit"},
			{Name: "archive", Usage: "first move a run that is over to " + layout.Past + "/"},
			asJSON,
		}},
	{Name: "loop assemble", Who: PeopleOnly, Flags: jsonOnly,
		Usage: "end an uncapped run with a round that makes the pieces fit together (for people)"},
	{Name: "loop pause", Who: Agent, Flags: jsonOnly,
		Usage: "open no more rounds; one that is under way is finished"},
	{Name: "loop resume", Who: leads, Traits: Unprompted, Flags: jsonOnly,
		Usage: "end a pause, reissue tickets left open by a crash, and restore a removed run"},
	{Name: "loop repair", Who: anyone | Newcomer | Finished, Traits: Unprompted | Repairs,
		Usage: "rebuild the hook's files from the ledger", Flags: jsonOnly},
	{Name: "loop turn-back", Hidden: true, Who: leads,
		Usage: "print what the stop hook tells the orchestrator, or nothing to let it stop"},
	{Name: "loop give-up", Hidden: true, Who: leads,
		Usage: "log that drive.sh has stopped with work still to do"},
	{Name: "loop sole", Hidden: true, Who: PeopleOnly, Operands: "COMMAND...",
		Usage: "become drive.sh, unless another is driving the run"},
	{Name: "loop extend", Who: PeopleOnly, Usage: "raise the cap (for people)",
		Flags: []Flag{
			{"rounds", Count, "allow `N` rounds in all", "as it is", ""},
			{"dollars", Amount, "allow this `AMOUNT` in all", "as it is", ""},
			asJSON,
		}},
	{Name: "note", Group: running, Who: leads | Worker, Traits: Unprompted, Operands: "TEXT",
		Refine: func(c *Call) {
			if c.Has("gap") || c.Has("same-as") {
				c.Who = leads
			}
		},
		Usage: "add an objection or an admission to the report, or mark two gaps as the same",
		Flags: []Flag{
			{Name: "criterion", Kind: Text, Usage: "the `ID` of the criterion that you object to"},
			{Name: "check", Kind: Text, Usage: "the `NAME` of the sealed check that you object to"},
			{Name: "read", Usage: "admit that you read the script of --check"},
			{Name: "gap", Kind: Text, Usage: "the `ID` of a new gap that restates an earlier one"},
			{Name: "same-as", Kind: Text, Usage: "the earlier gap's `ID`; the two count as one"},
			asJSON,
		}},
	{Name: "land", Group: running, Who: leads, Traits: Unprompted | RunsOthers | Delivers,
		Usage: "put the champion in the work tree, never over uncommitted work", Flags: jsonOnly},
	{Name: "report", Group: running, Who: leads, Traits: Unprompted | Delivers,
		Usage: "say how the run went",
		Flags: []Flag{{Name: "summary", Usage: "only its outcome, and what needs you"}, asJSON}},
	{Name: "watch", Group: running, Who: leads,
		Usage: "serve the run's progress page, live, to this machine only",
		Flags: []Flag{{"port", Count, "listen on port `N`", "any that is free", ""}, asJSON}},
	{Name: "verify", Group: running, Who: leads, Traits: Unprompted | Delivers, Flags: jsonOnly,
		Usage: "check the ledger and every hash in it, and recompute each verdict"},
	{Name: "measure", Group: running, Who: leads, Operands: "DIR...", Flags: jsonOnly,
		Usage: "compare the cost and time of several runs"},
	{Name: "cost", Group: running, Who: leads, Operands: "[FILE]",
		Refine: func(c *Call) {
			if c.Args != nil || c.Has("run") || c.Has("status-line") || c.Has("then") {
				c.Who = PeopleOnly
			}
		},
		Usage:   "show what the run has spent against its cap",
		Details: "FILE, or - for standard input, is a headless harness's output, to count first.",
		Flags: []Flag{
			{Name: "run", Kind: Text, Usage: "run a headless harness `COMMAND`; count its cost"},
			{Name: "status-line", Usage: "count Claude Code's status line, from standard input"},
			{Name: "then", Kind: Text, Usage: "with --status-line, pass the input on to `COMMAND`"},
			asJSON,
		}},
	{Name: "floors", Group: running, Who: leads | Worker, Traits: Unprompted, Operands: "URL",
		Files: readsSteps,
		Usage: "run the five basic browser checks on a served page",
		Flags: []Flag{
			{Name: "baseline", Kind: Text, Usage: "compare the page's weight with that of `URL`"},
			{Name: "steps", Kind: Text, Usage: "also check the state that a steps `FILE` reaches"},
			{"timeout", Duration, "the `TIME` that each check may take", "30s", ""},
			asJSON,
		}},

	{Name: "next", Group: steps, Who: leads, Traits: Unprompted | Repairs | Delivers,
		Usage: "list every step that is ready, with its command; change nothing", Flags: jsonOnly},
	{Name: "next-round", Group: steps, Who: leads, Traits: step, Flags: jsonOnly,
		Usage: "open the next round, unless that would cross the cap"},
	{Name: "seal-run", Group: steps, Who: leads, Traits: step, Flags: jsonOnly,
		Usage: "run the sealed checks on the round's candidates"},
	{Name: "slate", Group: steps, Who: leads, Traits: step, Flags: jsonOnly,
		Usage: "capture each side's evidence, and assign the blind labels"},
	{Name: "bench", Group: steps, Who: leads, Traits: step, Flags: jsonOnly,
		Usage: "take the readings of a metric-tier run that are due"},
	{Name: "merge", Group: steps, Who: leads, Traits: step, Flags: jsonOnly,
		Usage: "merge the pieces of a gauntlet-tier run; a conflict goes to a builder"},
	{Name: "promote", Group: steps, Who: leads, Traits: step, Flags: jsonOnly,
		Usage: "close the round, and make the challenger champion if it won"},
	{Name: "adjudicate", Group: steps, Who: leads, Traits: Unprompted,
		Refine: func(c *Call) {
			if c.Has("round") {
				c.Traits = step
			}
		},
		Usage: "compute the verdict of a panel, read as JSON from standard input",
		Flags: []Flag{{Name: "round", Usage: "decide the open round, and log the verdict"},
			asJSON}},
	{Name: "packet", Group: steps, Who: Agent | children | Finished, Traits: Unprompted | ForHolder,
		Operands: "TICKET", Flags: jsonOnly,
		Usage: "print a child's instructions, and claim its ticket"},
	{Name: "record", Group: steps, Who: Agent | children | Finished, Traits: Unprompted | ForHolder,
		Operands: "TICKET", Flags: jsonOnly,
		Usage: "log a child's result, read as JSON from standard input"},
	{Name: "spawn", Group: steps, Who: leads, Traits: step | RunsOthers, Operands: "TICKET",
		Usage: "run a child by its model's command, under its deadline",
		Flags: []Flag{
			{"command", Text, "the `COMMAND` for a model that has none", "", AgentVar},
			asJSON,
		}},
	{Name: "wait", Group: steps, Who: leads, Traits: step, Operands: "TICKET",
		Usage: "wait for a child that the harness started, or for an outage to pass",
		Flags: []Flag{
			{"timeout", Duration, "return after this `TIME` at most", "10m", ""},
			{Name: "ended", Usage: "say that the child has ended, finished or not"},
			{Name: "error", Kind: Text, Usage: "say that it has ended with the error `TEXT`"},
			{Name: "retry", Usage: "with no ticket: wait for the next try after an outage"},
			asJSON,
		}},
}

func unlessDryRun(c *Call) {
	if c.On("dry-run") {
		c.Who = leads
	}
}
