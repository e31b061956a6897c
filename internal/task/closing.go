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
	fails  bool // it reports a failure, and does not say that the task caused it
	// blamesPast says that it calls the failure older than the task.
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
		`\b(?:any|other|more) (?:questions|thoughts|feedback)\b|` +
		`\b(?:look|sound)s? (?:right|good|ok|okay)\W*$|` +
		`\b(?:me to|should i|shall i) (?:\w+ ){0,4}(?:commit|push|open a (?:pr|pull request))` +
		`(?: (?:it|this|that|these|them|the|changes?|branch|now|too|for you))*\W*$`
	// A question that is put to the reader may be followed by more text than any other.
	addressed = `\b(?:i|you|we|me|should|shall|which)\b`

	subject = `(?:i|we|it|that|this|everything|` +
		`(?:the |your )?(?:task|work|change|fix|feature|implementation|refactor)s?)`
	clauseEnd = `\s*(?:[.!,:;—–-]|and\b|$)`
	finished  = `^\W*(?:all )?(?:done|finished|complete|completed|set)` + clauseEnd +
		`|(?:^\W*|\b(?:and|so) )` + subject + `(?:'m|'s|'ve| am| is| are| have| has been)? ` +
		`(?:now |all )?(?:done|finished|complete|ready)(?: to (?:merge|ship|go)| for review)?` +
		clauseEnd + `|\beverything (?:now )?works|^\W*successfully (?:completed|finished)|` +
		`(?:^\W*|(?:and|,) )(?:(?:all|the|\d+) )*(?:tests?|checks?) (?:(?:all|now|are) )*` +
		`(?:pass|green)`

	failure = `\b(?:fail|error|broken|red\b|not pass|\w+n't pass)`
	older   = `\b(?:before|already|pre-?existing|unrelated|prior to|predates?|without my|` +
		`baseline|stash|(?:clean|fresh) (?:checkout|clone|tree)|(?:original|unmodified) code|` +
		`on (?:main|master|the base)|(?:not|\w+n't) (?:caused|related|from|introduced))`
	newer = `\b(?:passed|passing|green|worked) before|` +
		`\b(?:i|my (?:change|edit)s?) (?:broke|introduced|caused)`
)

func readClosing(message string) (c closing) {
	if len(message) > 2*maxClosing {
		message = message[:maxClosing] + "\n" + message[len(message)-maxClosing:]
	}
	has := func(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }
	text := strings.NewReplacer("\r", "", "’", "'").Replace(strings.ToLower(message))
	wantsGrant := has(`(?:\brun\W+ratchet allow|ratchet allow [0-9a-f]{6})`)(text)
	text = regexp.MustCompile(notProse).ReplaceAllString(text, "code")
	isQuestion, isCourtesy, isItem := has(question), has(courtesy), has(listItem)
	isClaim, isAddressed, split := has(finished), has(addressed), regexp.MustCompile(sentence)

	// A question counts if little but its options follow it.
	room := -1 // for more sentences
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		for _, s := range split.FindAllString(line, -1) {
			switch s = strings.TrimSpace(s); {
			case !isQuestion(s):
				c.claims = c.claims || isClaim(s)
				if !isItem(line) {
					room--
				}
			case isCourtesy(s):
			case isAddressed(s):
				room = 12
			default:
				room = 3
			}
		}
	}
	c.asks = room >= 0 || wantsGrant
	c.fails = has(failure)(text) && !has(newer)(text)
	c.blamesPast = c.fails && has(older)(text)
	return c
}
