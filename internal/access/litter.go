package access

import (
	"path"
	"slices"
)

// The usual names of logs, caches and build products. Such a file is litter if git ignores it.
var (
	litterFolders = []string{
		"tmp", "temp", ".tmp", "log", "logs", ".cache", "coverage", "htmlcov", ".nyc_output",
		".turbo", ".tox", "__pycache__", ".pytest_cache",
	}
	litterEndings = []string{
		".log", ".out", ".tmp", ".prof", ".pprof", ".pyc", ".o", ".tsbuildinfo", ".DS_Store",
	}
)

// IsLitterFolder reports whether a folder's name is one that tools give to their leftovers.
func IsLitterFolder(name string) bool { return slices.Contains(litterFolders, name) }

// IsLitterFile reports whether a path ends as a log or a build product does.
func IsLitterFile(name string) bool { return slices.Contains(litterEndings, path.Ext(name)) }
