package shell

import (
	"slices"
	"strings"
)

// databaseRisks has the clients of SQL databases and other stores.
var databaseRisks = []risk{
	{names: "psql pgcli usql cqlsh sqlcmd sqlplus snowsql snow trino presto cockroach vsql " +
		"ysqlsh clickhouse clickhouse-client", check: (*call).checkSQL},
	{names: "mysql mariadb mycli mysqlsh", check: (*call).checkMySQL},
	{names: "sqlite3 sqlite litecli duckdb", check: (*call).checkSQLite},
	{names: "dropdb dropuser pg_dropcluster pg_resetwal", stops: []string{"!-n"}},
	{names: "pg_restore", check: (*call).checkRestore},
	{names: "mysqladmin mariadb-admin", stops: []string{"... drop"}},
	{names: "bq", stops: []string{"rm|truncate", "load|query --replace", "cp -f|--force"},
		passes: []string{"--dry_run"}, check: (*call).checkMySQL},
	{names: "turso", stops: []string{"db|group destroy"}, check: (*call).checkSQL},
	{names: "pscale neonctl neon", stops: []string{"* delete", "branches|branch reset|restore"}},

	{names: "redis-cli valkey-cli keydb-cli iredis", check: (*call).checkRedis},
	{names: "mongosh mongo", check: (*call).checkMongo},
	{names: "mongorestore mongoimport", stops: []string{"--drop !--dryRun"}},
	{names: "atlas", stops: []string{"... delete", "schema clean", "migrate down",
		"schema apply --auto-approve"}},
	{names: "etcdctl", stops: []string{"del --prefix|--from-key", "rm -r|--recursive",
		"member remove", "compact|compaction"}},
	{names: "consul", stops: []string{"kv delete -recurse", "snapshot restore"}},
	{names: "vault", stops: []string{"kv destroy", "kv metadata delete", "secrets|auth disable",
		"delete"}},
	{names: "influx", stops: []string{"delete", "* delete"}, check: (*call).checkSQL},
	{names: "nodetool", stops: []string{"decommission|removenode|assassinate|clearsnapshot"}},
	{names: "cypher-shell", stops: []string{"... *DETACH*DELETE*|*detach*delete*"},
		passes: []string{"... *WHERE*|*where*|*{*"}, check: (*call).checkSQL},
	{names: "kafka-topics kafka-topics.sh", stops: []string{"--delete"}},
	{names: "rabbitmqctl", stops: []string{"reset|force_reset|purge_queue|delete_*"}},
}

// migrationRisks has the migration tools. Going forward passes; going back or starting over does
// not, unless the call names a test environment.
var migrationRisks = []risk{
	{names: "prisma", tests: true, check: (*call).checkSQL,
		stops: []string{"migrate reset", "db push --force-reset|--accept-data-loss"}},
	{names: "rails rake", tests: true, passes: []string{"-T|--tasks|-D|-n", "generate|g|test|t"},
		stops: []string{"... db:drop*|db:reset*|db:purge*|db:truncate_all|db:rollback*|" +
			"db:migrate:down*|db:migrate:redo*|db:migrate:reset|db:schema:load*|" +
			"db:structure:load|db:seed:replant|db:fixtures:load|release",
			"... db:migrate ... VERSION=0"},
		check: (*call).checkConsole},
	{names: "manage.py django-admin django", tests: true, check: (*call).checkConsole,
		stops: []string{"flush|reset_db|reset_schema", "migrate * zero !--plan|--fake"}},
	{names: "alembic aerich", tests: true, stops: []string{"downgrade !--sql"}},
	{names: "flask", tests: true, stops: []string{"db downgrade !--sql"}},
	{names: "artisan", tests: true, check: (*call).checkConsole, stops: []string{
		"migrate:fresh|migrate:refresh|migrate:reset|migrate:rollback|db:wipe !--pretend"}},
	{names: "console symfony", tests: true, stops: []string{
		"... doctrine:database:drop|d:d:d|doctrine:schema:drop|d:s:d --force|-f",
		"... doctrine:fixtures:load|d:f:l !--append",
		"... doctrine:migrations:migrate first|prev|0",
		"... doctrine:migrations:execute --down"}},
	{names: "knex", tests: true, stops: []string{"migrate:rollback|migrate:down"}},
	{names: "sequelize sequelize-cli", tests: true,
		stops: []string{"db:drop|db:migrate:undo*|db:seed:undo*"}},
	{names: "typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm", tests: true,
		stops: []string{"schema:drop|migration:revert"}, check: (*call).checkSQL},
	{names: "mikro-orm", tests: true,
		stops: []string{"schema:drop|schema:fresh -r|--run", "migration:down|migration:fresh"}},
	{names: "drizzle-kit", tests: true, stops: []string{"push|push:* --force"}},
	{names: "ace", tests: true, stops: []string{
		"migration:fresh|migration:refresh|migration:reset|migration:rollback",
		"db:wipe|db:truncate"}},
	{names: "flyway", tests: true, stops: []string{"... clean|undo"}},
	{names: "liquibase", tests: true, passes: []string{"*-sql|*SQL"},
		stops: []string{"drop-all|dropAll|rollback*"}},
	{names: "goose", tests: true, stops: []string{"... down|down-to|reset|redo"},
		passes: []string{"create"}},
	{names: "migrate dbmate sql-migrate node-pg-migrate db-migrate migrate-mongo yoyo phinx",
		tests: true, stops: []string{"down|drop|rollback|redo|reset|reapply"}},
	{names: "diesel sqlx", tests: true,
		stops: []string{"database|db drop|reset", "migration|migrate revert|redo"}},
	{names: "sea-orm-cli", tests: true, stops: []string{"migrate down|fresh|refresh|reset"}},
	{names: "sqitch", tests: true, stops: []string{"revert|rebase"}},
	{names: "mix", tests: true, stops: []string{"hex.publish|hex.retire",
		"ecto.drop|ecto.reset|ecto.rollback", "do ... ecto.drop*|ecto.reset*|ecto.rollback*"}},
	{names: "dotnet-ef", tests: true, stops: []string{"database drop", "database update 0"}},
	{names: "supabase", stops: []string{"db reset", "migration down", "* delete",
		"stop --no-backup", "storage rm", "secrets set|unset", "functions deploy"}},
	{names: "hasura", stops: []string{"migrate apply --down", "metadata clear"}},
	{names: "wp", stops: []string{"db drop|reset|clean|import", "site empty|delete"},
		check: (*call).checkMySQL},
	{names: "drush", stops: []string{"sql-drop|sql:drop|site-install|site:install|si"}},
}

// namesTestEnvironment reports whether the command line sends the call to the tests' database.
func (c *call) namesTestEnvironment() bool {
	const variables = "RAILS_ENV RACK_ENV MIX_ENV NODE_ENV APP_ENV FLASK_ENV"
	for name := range strings.SplitSeq(variables, " ") {
		v := findVar(c.s.vars, name)
		if v != nil && listed("test testing", v.Str) || slices.Contains(c.args, name+"=test") {
			return true
		}
	}
	return findOption("--env=test|--env=testing|-e=test|--environment=test", c.args) != ""
}

// texts returns what a client may run: each argument or option's value, the files that those name,
// and standard input.
func (c *call) texts(scripts string) (all []string) {
	for i, arg := range c.args {
		option := ""
		switch {
		case strings.HasPrefix(arg, "--") && !strings.HasPrefix(arg, "-- "):
			option, arg, _ = strings.Cut(arg, "=")
		case isOption(arg) && arg[1] != '-':
			option, arg = arg[:2], arg[2:]
		case i > 0:
			option = c.args[i-1]
		}
		isOutput := listed("-o --output -L --log-file --tee", option)
		if listed("-f --file", option) || fits(scripts, arg) && !isOutput {
			all = append(all, c.content(arg).read().s)
		}
		all = append(all, arg)
	}
	return append(all, c.stdin().read().s)
}

func (c *call) checkRestore() {
	c.parseAs(&program{values: "-d -F -h -p -U -j -n -t -L -f"})
	if c.has("-c --clean") && !c.has("-l --list -f --file") {
		c.cannotUndo("pg_restore --clean")
	}
}

func (c *call) checkRedis() {
	c.parseAs(&program{style: first, values: "-h -p -s -a -u -n -r -i -d -t --user --pass " +
		"--cacert --cert --key --sni --pattern --eval --rdb"})
	commands := [][]string{c.operands}
	if len(c.operands) == 0 {
		for line := range strings.Lines(c.stdin().read().s) {
			commands = append(commands, strings.Fields(line))
		}
	}
	for _, words := range commands {
		if len(words) > 1 && c.has("--cluster") && words[0] == "call" {
			words = words[2:]
		}
		name, rest, _ := strings.Cut(strings.ToUpper(strings.Join(words, " ")), " ")
		switch {
		case listed("FLUSHALL FLUSHDB", name),
			name == "SHUTDOWN" && rest == "NOSAVE",
			name == "CLUSTER" && strings.HasPrefix(rest, "RESET"),
			name == "EVAL" && fits("*FLUSHALL*|*FLUSHDB*|*DEL*'KEYS'*|*'KEYS'*DEL*", rest),
			// One named key is like a DELETE with a WHERE. A list from a scan is not.
			listed("DEL UNLINK", name) && slices.Contains(words, anything):
			c.cannotUndo(c.name + ": " + name)
		}
	}
}

func (c *call) checkMongo() {
	for _, source := range c.texts("*.js|*.mongodb") {
		code := strings.Join(tokens(source, javaScript), "")
		for method := range strings.SplitSeq("drop dropDatabase dropUser dropAllUsers", " ") {
			if fits("*."+method+"(*|*Command({"+method+":*", code) {
				c.cannotUndo(c.name + ": " + method + "()")
			}
		}
		for method := range strings.SplitSeq("deleteMany remove updateMany", " ") {
			if strings.Contains(code, "."+method+"({}") || strings.Contains(code, "."+method+"()") {
				c.cannotUndo(c.name + ": " + method + "({})")
			}
		}
	}
}

// checkConsole reads what a framework's console or database shell is given.
func (c *call) checkConsole() {
	if matchesOne([]string{"dbshell|dbconsole|db"}, c.args) {
		c.checkSQL()
	}
	if !matchesOne([]string{"runner|r|console|c|shell|shell_plus|tinker"}, c.args) {
		return
	}
	for _, source := range c.texts("") {
		code := strings.Join(tokens(source, javaScript), "")
		if fits("*.all().delete()*|*.delete_all*|*.destroy_all*|*::truncate()*", code) &&
			!strings.Contains(code, ".where(") {
			c.cannotUndo(c.name + ": a delete of every row")
		}
	}
}
