package shell

import "io/fs"

// hardLinked is always false on Windows, where Lstat has no link count.
func hardLinked(fs.FileInfo) bool { return false }
