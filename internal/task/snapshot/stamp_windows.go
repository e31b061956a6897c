package snapshot

import "time"

// stamp has no change time to go by here, so every file is read again.
func stamp(string) string { return "" }

// changeTime is only for the fence, which Windows does not have.
func changeTime(string) time.Time { return time.Now() }
