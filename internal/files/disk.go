package files

import "strings"

// Advise adds what to do to a message about a disk that takes no writes, and
// returns any other as it is. It goes by the words, which may be git's.
func Advise(message string) string {
	first, _, _ := strings.Cut(message, "\n") // the rest are later writes that failed alike
	switch words := strings.ToLower(first); {
	case strings.Contains(words, "no space left on device"), strings.Contains(words, "disk quota exceeded"):
		return first + "; the disk is full, so free some space and try again"
	case strings.Contains(words, "read-only file system"):
		return first + "; make that folder writable and try again"
	}
	return message
}
