package shell

import "io/fs"

// hardLinked cannot tell here, as Lstat does not count a file's names.
func hardLinked(fs.FileInfo) bool { return false }
