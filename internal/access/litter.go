package access

import (
	"bytes"
	"path"
	"slices"
	"strings"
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

// IsNoise reports whether an ignored file is one that tools rewrite all the time.
func IsNoise(file string) bool {
	return IsLitterFile(file) || strings.HasSuffix(file, "cache") || path.Base(file) == ".coverage"
}

// IsProgram reports whether a file that begins with those bytes is in ELF or Mach-O format.
func IsProgram(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\x7fELF")) ||
		bytes.HasPrefix(data, []byte("\xcf\xfa\xed\xfe"))
}
