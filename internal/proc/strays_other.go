//go:build !linux && !darwin

package proc

import "time"

// KillWith does nothing on this system.
func KillWith(string) {}

// Uptime returns 0, as this system does not say how long it has been awake.
func Uptime() time.Duration { return 0 }
