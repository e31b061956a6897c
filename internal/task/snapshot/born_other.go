//go:build !linux

package snapshot

import (
	"os"
	"time"
)

// Born returns a time by which a file had been made. A move keeps it, but so may a copy.
func Born(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
