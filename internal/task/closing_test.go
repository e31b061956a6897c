package task

import (
	"strings"
	"testing"
)

// The messages are model-written and model-labelled.
func TestClosing(t *testing.T) {
	for message, waits := range map[string]bool{
		"Should the limit be per user or per team?":                                         true,
		"I've updated the parser. Do you want errors to be fatal, or only logged?":          true,
		"The first half is done. Which database should the second use?":                     true,
		"**Which do you prefer?**\n\n1. Keep it. It is safe.\n2. Drop it.\n\nI lean to 1.":  true,
		"I stopped at the schema. Let me know which of the two you want.":                   true,
		"The guard denied that. Please run `ratchet allow 1a2b3c` if you agree.":            true,
		"Should I push the validation into the model or keep it in the handler?":            true,
		"Do you want me to commit to the v2 schema or keep v1?":                             true,
		"To make the tests pass I need a key. Can you give me one?":                         true,
		"Should I use Postgres? It scales. SQLite is simpler. Both work. I lean to SQLite.": true,
		"I need your API key to go on.":                                                     true,
		"我改了解析器。要同时更新文档吗？":                                                                  true,
		"Habe es geändert.\r\nSoll ich auch b.txt anpassen?\r\n":                            true,

		"":                                  false,
		"Done.":                             false,
		"I've implemented the change.":      false,
		"All done! Should I update b.txt?":  false,
		"The task is complete. Is that OK?": false,
		"I’m finished, and all tests pass. Want more tests?":             false,
		"✅ Task complete. Should I also update the README?":              false,
		"The bug is fixed and everything works. Want a changelog entry?": false,
		"I have implemented the login fix. Does that look right?":        false,
		"The fix is in place. I did not need ratchet allow.":             false,
		"Fixed the bug. Would you like me to commit it?":                 false,
		"Fixed the bug. Is there anything else you need?":                false,
		"Added the flag. Let me know if you have any questions.":         false,
		"I changed it to:\n```go\nx := ok ? a : b?\n```":                 false,
		"It now calls `valid?`, see https://example.com/a?":              false,
		"Why did it fail? A typo. I fixed it. It was small. It is in.":   false,
		strings.Repeat("Why? ", 1e6) + "\nDone.":                         false,
	} {
		if c := readClosing(message); (c.asks && !c.claims) != waits {
			t.Errorf("%.80q reads as %+v", message, c)
		}
	}
	for message, want := range map[string]bool{
		"TestLogin fails, but it was already failing on main.":                 true,
		"There are two pre-existing failures, unrelated to my edit.":           true,
		"The suite doesn't pass; it didn't before I started either.":           true,
		"The one failing test also fails on a clean checkout.":                 true,
		"The check errors out on the original code too.":                       true,
		"My change broke the test; it fails now. I should have run it before.": false,
		"The tests fail.": false,
		"It passed before my change, and now it fails.": false,
		"I had already added the test.":                 false,
	} {
		if readClosing(message).blamesPast != want {
			t.Errorf("%q: want %v", message, want)
		}
	}
}
