package shell

import (
	"path"
	"slices"
	"strings"
)

// An Irreversible is a call whose effect no checkpoint can put back.
type Irreversible struct {
	// Command is a short name, such as "git push --force" or "psql: DROP TABLE". It holds none of
	// the call's values, which may be secret.
	Command string `json:"command"`
	// Calls holds the call's words, and then those of each wrapper around it.
	Calls [][]string `json:"-"`
}

// A risk says which of a program's calls cannot be undone. Its patterns are described in
// pattern.go. A call that asks for help or for a dry run always passes.
//
// After changing a row, add a command that uses it to testdata/shell/irreversible-more.jsonl.
type risk struct {
	names  string      // of the programs, for a row in a risks_*.go file
	runs   []runner    // how it runs other commands; the first that applies is used
	passes []string    // patterns of harmless calls
	stops  []string    // patterns of the other calls that cannot be undone
	tests  bool        // a call passes if it names a test environment, as RAILS_ENV=test does
	check  func(*call) // finds what patterns cannot express
}

var risks = [...]*[]risk{
	&runnerRisks, &publishRisks, &forgeRisks, &databaseRisks, &migrationRisks, &containerRisks,
	&clusterRisks, &infrastructureRisks, &cloudRisks, &deployRisks,
}

func findRisk(name string) *risk {
	for _, family := range &risks {
		for i := range *family {
			if k := &(*family)[i]; strings.Contains(k.names, name) && listed(k.names, name) {
				return k
			}
		}
	}
	return nil
}

// programName returns the name by which a program's row is found. It takes a path, or a package
// as npx and uvx name it: "prisma@5", "twine==6" or "@railway/cli".
func programName(word string) string {
	dir, name := path.Split(word)
	if i := strings.IndexAny(name, "@=["); i > 0 {
		name = name[:i]
	}
	switch ext := path.Ext(name); {
	case name == "cli" && strings.HasPrefix(dir, "@"):
		return strings.Trim(dir, "@/")
	case ext == ".exe", ext == ".cmd":
		return strings.TrimSuffix(name, ext)
	case strings.HasPrefix(name, "python"), strings.HasPrefix(name, "php"):
		return strings.TrimRight(name, "0123456789.")
	}
	return name
}

// assess notes what the call does that cannot be undone.
func (c *call) assess(k *risk) {
	if k == nil {
		return
	}
	for i := range k.runs {
		if m, ok := matchPattern(k.runs[i].after, c.args); ok && c.runInner(&k.runs[i], m.end) {
			break
		}
	}
	if k.stops == nil && k.check == nil || onlyShows(c.args) || matchesOne(k.passes, c.args) ||
		k.tests && c.namesTestEnvironment() {
		return
	}
	for _, pattern := range k.stops {
		if m, ok := matchPattern(pattern, c.args); ok {
			c.cannotUndo(strings.Join(append([]string{c.name}, m.name...), " "))
		}
	}
	if k.check != nil {
		own := *c // it may parse the arguments anew
		k.check(&own)
	}
}

// onlyShows reports whether the arguments ask for help or for a dry run.
func onlyShows(args []string) bool {
	if len(args) == 0 {
		return false
	}
	// Elsewhere than at the end, -h may name a host.
	return args[0] == "help" || args[len(args)-1] == "-h" ||
		len(args) == 1 && listed("--version -V version", args[0]) ||
		findOption("--help|-help|--dry-run|-dry-run|--dryrun", args) != ""
}

// cannotUndo adds a finding. spawn gives it the call's words.
func (c *call) cannotUndo(command string) {
	for _, old := range slices.Backward(c.Irreversible) {
		if old.Calls != nil { // of an earlier call
			break
		} else if old.Command == command {
			return
		}
	}
	c.Irreversible = append(c.Irreversible, Irreversible{Command: command})
}

// assessRemovals finds, among the call's effects, the removal of what no checkpoint holds: the
// repository's history, a database server's files, or a database file that git ignores.
func (c *call) assessRemovals(effects []Effect) {
	const serverData = "/var/lib/postgresql/*|/var/lib/mysql/*|/var/lib/mongodb/*|/data/db/*|" +
		"/var/lib/redis/*|/var/lib/docker/volumes/*"
	for _, e := range effects {
		if e.Op != Remove || e.By != c.name || c.name == "mv" {
			continue
		}
		if part := c.historyAt(e.Path); part != "" {
			c.cannotUndo(c.name + " " + part)
		} else if fits(serverData, e.Path+"/") && !fits("*.pid|*.lock|*.sock", e.Path) {
			c.cannotUndo(c.name + ": a database server's files")
		} else if c.isIgnoredDatabase(e.Path) {
			c.cannotUndo(c.name + ": an ignored database file")
		}
	}
}

func (c *call) isIgnoredDatabase(file string) bool {
	if !listed(".db .sqlite .sqlite3 .duckdb", path.Ext(file)) || c.disk.onDisk(file).info == nil {
		return false
	}
	name := strings.ToLower(strings.TrimPrefix(file, c.toplevel()))
	if fits("*test*|*tmp*|*temp*|*cache*|*/thumbs.db", name) {
		return false
	}
	_, ignored := c.askGit("check-ignore", "-q", "--", file)
	return ignored
}
