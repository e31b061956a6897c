package shell

import "strings"

const npmChanges = "publish|unpublish|deprecate"

var npmStops = []string{npmChanges, "dist-tag|dist-tags|owner|author add|set|rm|remove",
	"access set|grant|revoke|public|restricted", "token revoke|delete|rm", "team destroy|rm",
	"org rm"}

// publishRisks has the package managers and release tools.
var publishRisks = []risk{
	{names: "npm", stops: npmStops, runs: []runner{
		{after: "exec|x", values: nodeValues + " -w", option: "-c --call"},
		{after: "run|run-script", values: nodeValues, command: (*call).packageScript}}},
	{names: "pnpm yarn bun", runs: []runner{
		{after: "exec|dlx|x", values: nodeValues},
		{after: "workspace * exec|run", values: nodeValues, command: (*call).scriptOrProgram},
		{after: "workspace *", values: nodeValues, command: (*call).scriptOrProgram},
		{after: "run", values: nodeValues, command: (*call).scriptOrProgram},
		{values: nodeValues, command: (*call).scriptOrProgram}},
		stops: []string{npmChanges, "npm|recursive publish", "workspace|workspaces ... publish",
			"dist-tag|tag|owner add|rm|remove", "npm tag add|remove"}},
	{names: "lerna changeset changesets jsr ovsx vsce", stops: []string{"publish|unpublish"}},
	{names: "deno", stops: []string{"publish", "deploy --prod"}},
	{names: "nx", stops: []string{"release publish", "release -y|--yes"}},
	{names: "np release-it", stops: []string{"!-d|--preview|--no-publish|--release-version"}},
	{names: "semantic-release", stops: []string{"$ !-d|--noop", "publish !--noop"}},
	{names: "goreleaser", stops: []string{"release|publish", "$"},
		passes: []string{"--snapshot|--skip-publish|--skip=*publish*"}},
	{names: "cargo", passes: []string{"-n|--undo"}, stops: []string{"publish|yank",
		"owner -a|--add|-r|--remove", "release -x|--execute", "workspaces|ws publish"},
		runs: []runner{{after: "sqlx", command: (*call).allArguments}}},
	{names: "twine", stops: []string{"upload"}},
	{names: "uv", stops: []string{"publish"},
		runs: []runner{{after: "run", values: uvValues}, {after: "tool run", values: uvValues}}},
	{names: "poetry pdm hatch rye", stops: []string{"publish"},
		runs: []runner{{after: "run", values: "-C --directory -p --project --venv"}}},
	{names: "flit maturin setup.py anaconda", stops: []string{"... publish|upload"}},
	{names: "gem", stops: []string{"push|yank", "owner -a|--add|-r|--remove"},
		runs: []runner{{after: "exec", values: "-g --gem -v --version"}}},
	{names: "mvn mvnw", passes: []string{"-DdryRun=true"},
		stops: []string{"... deploy|deploy:*|release:perform|nexus-staging:release|jib:build|" +
			"flyway:clean|flyway:undo|liquibase:dropAll|liquibase:rollback"}},
	{names: "gradle gradlew sbt", passes: []string{"-m", "tasks|help"}, check: (*call).checkTasks},
	{names: "dotnet", stops: []string{"nuget push|delete", "ef database drop",
		"ef database update 0"}},
	{names: "nuget choco", stops: []string{"push|delete"}},
	{names: "dart flutter", stops: []string{"pub publish !-n"}},
	{names: "pod", stops: []string{"trunk push|delete|deprecate", "repo push"}},
	{names: "cabal stack luarocks conan", stops: []string{"upload"}},
	{names: "lein", stops: []string{"deploy|release"}},
	{names: "ansible-galaxy", stops: []string{"collection publish"}},
	{names: "oras crane skopeo ko", stops: []string{"push|delete|publish",
		"manifest|blob delete", "copy|cp * docker://*"}},
}

// forgeRisks has the clients of GitHub, GitLab and Gitea, and tools that rewrite history.
var forgeRisks = []risk{
	{names: "gh glab tea", check: (*call).checkForgeAPI,
		passes: []string{"alias|cache|config|extension|ext|search|auth"},
		stops: []string{"* delete|delete-asset|item-delete|field-delete",
			"repo deploy-key|autolink delete", "repo|project archive|rename|transfer",
			"repo edit --visibility", "repo sync --force", "issue transfer", "mr|issue del",
			"secret set|remove", "variable remove", "token revoke|rotate",
			"release create|new !-d|--draft", "release upload --clobber",
			"release edit --draft=false", "pr merge --admin", "pr close -d|--delete-branch"}},
	{names: "git-filter-repo bfg", stops: []string{"!--analyze"}},
	{names: "java", runs: []runner{{after: "-jar=*bfg*", command: (*call).bfgJar}}},
}

// These are columns of rows in programs.go.
var (
	// A DELETE to a program under test is everyday work, so only known services count.
	curlRisk = risk{check: (*call).checkCurl}
	// On this machine, the removals are effects like any other.
	rsyncRisk = risk{check: (*call).checkRsync}
)

func (c *call) bfgJar() []string { return []string{"bfg"} }

// checkTasks reads the tasks of Gradle and sbt, which may follow a project's name.
func (c *call) checkTasks() {
	c.parseAs(&program{values: "-x --exclude-task --tests -p --project-dir"})
	for _, task := range c.operands {
		task = task[strings.LastIndexAny(task, ":/+")+1:]
		const final = "publish*|closeAndRelease*|uploadArchives|jib|flywayClean|flywayUndo|dropAll"
		if fits(final, task) && !strings.Contains(task, "Local") {
			c.cannotUndo(strings.Join(appendName([]string{c.name}, task), " "))
		}
	}
}

func (c *call) checkForgeAPI() {
	const changes = "-X=PUT|--method=PUT|-X=PATCH|--method=PATCH|-X=POST|--method=POST"
	if _, ok := matchPattern("api", c.args); !ok {
		return
	}
	switch all := strings.Join(c.args, " "); {
	case findOption("-X=DELETE|--method=DELETE", c.args) != "":
		c.cannotUndo(c.name + " api -X DELETE")
	case fits("*graphql*mutation*{*delete*", all):
		c.cannotUndo(c.name + " api graphql: delete")
	case findOption(changes, c.args) != "" && fits("*/protection*|*/secrets/*|*/transfer*|"+
		"*force=true*|*private=*|*visibility=*|*archived=true*", all):
		c.cannotUndo(c.name + " api: a change to a repository's refs or settings")
	}
}

func (c *call) checkCurl() {
	const services = "*api.github.com/*|*/api/v4/projects*|*/api/v3/repos*|*:9200/*|*:5984/*|" +
		"*.googleapis.com/*|*.amazonaws.com/*|*api.cloudflare.com/*|*api.heroku.com/*|" +
		"*api.vercel.com/*|*api.digitalocean.com/*|*.firebaseio.com/*"
	for _, url := range append(c.all("--url"), c.operands...) {
		if strings.EqualFold(c.value("-X --request"), "DELETE") && fits(services, url) {
			c.cannotUndo("curl -X DELETE")
		}
	}
}

func (c *call) checkRsync() {
	if n := len(c.operands); n > 1 && isRemote(c.operands[n-1]) && !c.has("-n --list-only") &&
		c.has("--del[ete] --delete-before --delete-during --delete-after --delete-excluded") {
		c.cannotUndo("rsync --delete")
	}
}
