//go:build !linux

package proc

// AdoptOrphans does nothing on this system.
func AdoptOrphans() {}

// ReapOrphans does nothing on this system.
func ReapOrphans(int) {}
