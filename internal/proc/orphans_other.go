//go:build !linux

package proc

// adoptOrphans does nothing on this system.
func adoptOrphans() {}

// reapOrphans does nothing on this system.
func reapOrphans(int) {}
