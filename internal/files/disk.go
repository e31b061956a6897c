package files

import "strings"

// Advise adds the next step to a message about a full or read-only disk, and returns any other
// unchanged. It matches the text, since the message may come from git.
func Advise(message string) string {
	first, _, _ := strings.Cut(message, "\n") // the rest are later writes that failed alike
	switch words := strings.ToLower(first); {
	case strings.Contains(words, "no space left on device"),
		strings.Contains(words, "disk quota exceeded"):
		return first + "; the disk is full, so free some space and try again"
	case strings.Contains(words, "read-only file system"):
		return first + "; make that folder writable and try again"
	}
	return message
}
