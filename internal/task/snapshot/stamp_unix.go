//go:build unix

package snapshot

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// stamp returns text that changes whenever a regular file does, even if its
// modification time is put back. It returns "" for a file that changed so
// recently that another change could fall in the same tick of the disk's clock.
func stamp(path string) string {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG ||
		time.Since(time.Unix(st.Ctim.Unix())) < 2*time.Second {
		return ""
	}
	return fmt.Sprintf("%x-%x-%x", st.Ino, st.Size, st.Ctim.Nano())
}

// changeTime returns when a file's content, name or mode last changed.
func changeTime(path string) time.Time {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return time.Now()
	}
	return time.Unix(st.Ctim.Unix())
}
