package snapshot

// stamp has no change time to go by here, so every file is read again.
func stamp(string) string { return "" }
