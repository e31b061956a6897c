package shell

import (
	"cmp"
	"slices"
	"strings"

	"ratchet/internal/files"
)

// This file finds the SQL statements that lose data.

// A language says how strings and comments are written.
type language uint8

const (
	standardSQL language = iota
	mySQL                // a backslash escapes in a string, and # begins a comment
	javaScript
)

// tokens cuts source into words, strings and single marks, and drops its comments. A string is
// cut down to its opening quote. In SQL, a client's own command such as `\i FILE` is one token.
func tokens(source string, lang language) (all []string) {
	s := scanner{strings.TrimPrefix(source, "\uFEFF")}
	skipPast := func(end string) { _, s.rest, _ = strings.Cut(s.rest, end) }
	for lineStart := true; s.rest != ""; {
		start := s.rest
		ch := s.next()
		switch {
		case ch <= ' ':
			lineStart = lineStart || ch == '\n'
			continue
		case strings.HasPrefix(start, "/*!") && lang == mySQL: // MySQL runs what is in it
			s.rest = strings.TrimLeft(start[3:], "0123456789")
		case strings.HasPrefix(start, "/*"):
			skipPast("*/")
		case lang != javaScript && strings.HasPrefix(start, "--"), lang == mySQL && ch == '#',
			lang == javaScript && strings.HasPrefix(start, "//"):
			s.upTo("\n")
		case ch == '\'' || ch == '"' || ch == '`':
			if lang != standardSQL || strings.EqualFold(at(all, len(all)-1), "E") {
				s.delimited(ch, false)
			} else {
				skipPast(string(ch))
			}
			all = append(all, string(ch))
		case lang != javaScript && (ch == '\\' || ch == '.' && lineStart):
			all = append(all, ";", string(ch)+s.upTo("\n;"), ";")
		case isWordByte(ch):
			for s.rest != "" && isWordByte(s.rest[0]) {
				s.next()
			}
			word := start[:len(start)-len(s.rest)]
			isTag := lang == standardSQL && len(word) > 1 && ch == '$'
			runs := strings.EqualFold(at(all, len(all)-1), "DO")
			if i := strings.IndexByte(word[1:], '$'); isTag && i >= 0 { // as in $$text$$
				tag := word[:i+2]
				var body string
				body, s.rest, _ = strings.Cut(start[len(tag):], tag)
				if word = "'"; runs {
					all = append(all, tokens(strings.ReplaceAll(body, "$", " "), lang)...)
				}
			}
			all = append(all, word)
		default:
			all = append(all, string(ch))
		}
		lineStart = false
	}
	return all
}

func isWordByte(ch byte) bool {
	return isLetter(ch) || ch >= '0' && ch <= '9' || ch == '_' || ch == '$' || ch > '~'
}

func (c *call) checkSQL()   { c.checkStatements(standardSQL) }
func (c *call) checkMySQL() { c.checkStatements(mySQL) }

// checkSQLite passes over a database that is in memory, or is a scratch copy.
func (c *call) checkSQLite() {
	c.parseAs(&program{style: wholeWord, values: "-cmd -init -separator -nullvalue -c -s -f -e"})
	name := c.operand(0)
	file := c.path(name, true)
	inTemp := files.Within("/tmp", file) || files.Within(cmp.Or(c.getenv("TMPDIR"), "/tmp"), file)
	isCopy := c.disk.changed(file) != nil && c.disk.onDisk(file).kind == absent
	if name == "" || name == ":memory:" || isCopy || c.has("-readonly --readonly") ||
		inTemp && !files.Within(c.toplevel(), file) {
		return
	}
	c.checkSQL()
}

func (c *call) checkStatements(lang language) {
	const maxIncluded = 20
	texts := c.texts("*.sql|*.cql")
	var words []string
	for i, most := 0, len(texts)+maxIncluded; i < min(len(texts), most); i++ {
		c.spend(len(texts[i]))
		words = append(append(words, tokens(texts[i], lang)...), ";")
		for line := range strings.Lines(texts[i]) {
			command, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			if listed(`\i \include \. .read source`, strings.ToLower(command)) {
				texts = append(texts, c.content(strings.Trim(name, ` ;'"`)).read().s)
			}
		}
	}
	for _, loss := range sqlLosses(words, lang) {
		c.cannotUndo(c.name + ": " + loss)
	}
}

// sqlLosses names the statements that lose data, other than those that are rolled back and those
// on a table that the same text creates.
func sqlLosses(words []string, lang language) (losses []string) {
	for i, word := range words {
		if words[i] = strings.ToUpper(word); words[i] == "GO" { // SQL Server's separator
			words[i] = ";"
		}
	}
	created := map[string]bool{}
	begun := -1 // how many losses came before the open transaction
	for len(words) > 0 {
		var statement []string
		statement, words = nextStatement(words)
		switch head := strings.Join(statement[:min(len(statement), 2)], " "); {
		case fits("BEGIN|BEGIN TRAN*|BEGIN WORK|BEGIN IMMEDIATE|START TRANSACTION", head):
			begun = len(losses)
		case fits("COMMIT*|END*", head):
			begun = -1
		case fits("ROLLBACK|ROLLBACK TRAN*|ROLLBACK WORK|ABORT", head) && begun >= 0:
			losses, begun = losses[:begun], -1
		case strings.HasPrefix(head, "CREATE "):
			if i := slices.Index(statement, "TABLE"); i > 0 && i < 3 {
				created[at(statement, i+1)] = !listed("IF ' \" `", at(statement, i+1)) &&
					at(statement, i+2) != "."
			}
		default:
			if loss, table := statementLoss(statement); loss != "" && !created[table] {
				losses = append(losses, loss)
			}
			if lang == mySQL && listed("DROP TRUNCATE ALTER", at(statement, 0)) {
				begun = -1 // these commit the transaction
			}
		}
	}
	return losses
}

// nextStatement cuts off one statement. A trigger's or procedure's body belongs to it.
func nextStatement(words []string) (statement, rest []string) {
	depth := 0
	for i, word := range words {
		switch {
		case word == ";" && depth <= 0:
			return words[:i], words[i+1:]
		case words[0] != "CREATE":
		case word == "BEGIN", word == "CASE" && words[i-1] != "END":
			depth++
		case word == "END" && !listed("IF LOOP WHILE REPEAT", at(words, i+1)):
			depth--
		}
	}
	return words, nil
}

func at(words []string, i int) string {
	if i >= 0 && i < len(words) {
		return words[i]
	}
	return ""
}

// statementLoss names what a statement loses, and its table if it has only one.
func statementLoss(words []string) (loss, table string) {
	const (
		runs = "DROP TRUNCATE DELETE UPDATE ALTER WITH DO BEGIN IF FOR DECLARE"
		data = "TABLE TABLES DATABASE SCHEMA KEYSPACE TABLESPACE USER ROLE OWNED MEASUREMENT"
		// What ALTER TABLE can drop with no loss of data.
		rules = "CONSTRAINT DEFAULT NOT INDEX KEY PRIMARY FOREIGN CHECK IDENTITY EXPRESSION"
	)
	first := at(words, 0)
	analyzes := first == "EXPLAIN" && slices.Contains(words[:min(len(words), 4)], "ANALYZE")
	if strings.HasPrefix(first, ".RESTORE") {
		return ".restore", ""
	} else if !listed(runs, first) && !analyzes {
		return "", ""
	}
	one := func(i int) string {
		if at(words, i) == "IF" {
			i += 2
		}
		if first == "WITH" || listed(", .", at(words, i+1)) {
			return ""
		}
		return at(words, i)
	}
	for i, word := range words {
		next := at(words, i+1)
		switch {
		case listed("ON FOR KEY .", at(words, i-1)), next == "":
		case word == "DROP" && first == "ALTER":
			if at(words, 1) == "TABLE" && !listed(rules, next) {
				return "ALTER TABLE DROP", one(2)
			}
		case word == "DROP" && listed(data, next):
			return "DROP " + next, one(i + 2)
		case word == "DROP" && slices.Contains(words[i:min(i+10, len(words))], "CASCADE"):
			return "DROP CASCADE", ""
		case word == "TRUNCATE" && next == "TABLE":
			return word, one(i + 2)
		case word == "TRUNCATE" && next != "(":
			return word, one(i + 1)
		case word == "DELETE" && next == "FROM" && !isFiltered(words[i:]):
			return "DELETE with no WHERE", one(i + 2)
		case word == "UPDATE" && next != "SET" && first != "ALTER" &&
			slices.Contains(words[i:min(i+8, len(words))], "SET") && !isFiltered(words[i:]):
			return "UPDATE with no WHERE", one(i + 1)
		}
	}
	return "", ""
}

// isFiltered reports whether a DELETE or UPDATE has a condition that may spare some rows.
func isFiltered(words []string) bool {
	depth := 0
	for i, word := range words {
		switch {
		case word == "(":
			depth++
		case word == ")":
			if depth--; depth < 0 {
				return false
			}
		case depth > 0:
		case word == "WHERE":
			return len(words)-i > 4 || !listed("1 1=1 TRUE", strings.Join(words[i+1:], ""))
		case word == "LIMIT", word == "JOIN", word == anything && i > 2 && i == len(words)-1 &&
			!listed("= . FROM", words[i-1]): // a variable may hold the condition
			return true
		}
	}
	return false
}
