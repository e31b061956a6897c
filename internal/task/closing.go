package task

import (
	"regexp"
	"strings"
)

// This file reads the message with which an agent ends its turn. It knows a question mark in any
// language, and all else only in English.

// A closing is what such a message says.
type closing struct {
	asks   bool // it waits for the user's answer
	claims bool // it says that the work is finished, or that the checks pass
	// blamesPast says that it reports a failure that is older than the task.
	blamesPast bool
}

// maxClosing is how much of a message's start, and of its end, is read.
const maxClosing = 8 << 10

// The patterns are compiled on use, since a tool call must not pay for them.
const (
	notProse = "(?s)```.*?```|`[^`\n]*`|\\w+://\\S+"
	sentence = `[^\n]+?(?:[.!?؟]+["')*_]*(?:\s|$)|[。！？]|\n|$)`
	listItem = `^(?:[-*+•|>]|\(?\w[.)](?:\s|$)|option\b)`

	question = `[?？؟]["')*_]*$|\bi need (?:you|your|to know)\b|\bwaiting for your?\b|` +
		`\b(?:let me know|tell me) ` +
		`(?:which|whether|what|how|if you(?:'d| would)? (?:prefer|rather))|` +
		`\bplease (?:confirm|choose|pick|clarify|advise|specify)`
	// Such a question only follows a report of finished work.
	courtesy = `\b(?:any|some)thing else\b|\bwhat(?:'s| is)? next\b|` +
		`\b(?:any|other|more) questions\b|` +
		`\b(?:me to|should i|shall i) (?:\w+ ){0,3}(?:commit|push|open a (?:pr|pull request))\b`

	subject = `(?:i|we|it|that|this|everything|` +
		`(?:the|your) (?:task|work|change|fix|feature|implementation|refactor)s?)`
	clauseEnd = `\s*(?:[.!,:;—–-]|and\b|$)`
	finished  = `^\W*(?:all )?(?:done|finished|complete|completed|set)` + clauseEnd +
		`|(?:^\W*|\b(?:and|so) )` + subject + `(?:'m|'s|'ve| am| is| are| have| has been)? ` +
		`(?:now |all )?(?:done|finished|complete|ready)(?: to (?:merge|ship|go)| for review)?` +
		clauseEnd + `|\b(?:tests?|checks?) (?:(?:all|now|are) )*(?:pass|green)`

	failure = `\b(?:fail|broken|red\b|not pass|\w+n't pass)`
	older   = `\b(?:before|already|pre-?existing|unrelated|prior to|predates?|without my|` +
		`on (?:main|master|the base)|(?:not|\w+n't) (?:caused|related|from|introduced))`
	newer = `\b(?:passed|passing|green|worked) before`
)

func readClosing(message string) (c closing) {
	if len(message) > 2*maxClosing {
		message = message[:maxClosing] + "\n" + message[len(message)-maxClosing:]
	}
	has := func(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }
	text := strings.NewReplacer("\r", "", "’", "'").Replace(strings.ToLower(message))
	wantsGrant := strings.Contains(text, "ratchet allow")
	text = regexp.MustCompile(notProse).ReplaceAllString(text, "code")
	isQuestion, isCourtesy, isItem := has(question), has(courtesy), has(listItem)
	isClaim, split := has(finished), regexp.MustCompile(sentence)

	// A question counts if little but its options follow it.
	const maxAfter = 3
	after := maxAfter + 1
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		for _, s := range split.FindAllString(line, -1) {
			switch s = strings.TrimSpace(s); {
			case !isQuestion(s):
				c.claims = c.claims || isClaim(s)
				if !isItem(line) {
					after++
				}
			case !isCourtesy(s):
				after = 0
			}
		}
	}
	c.asks = after <= maxAfter || wantsGrant
	c.blamesPast = has(failure)(text) && has(older)(text) && !has(newer)(text)
	return c
}
