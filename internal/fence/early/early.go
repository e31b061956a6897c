// Package early starts the fence's supervisor. For the lean program it does so before any other
// package has been initialised, so that the two processes start up side by side. Go initialises a
// package as soon as its imports are, so this one may import nothing but syscall.
package early

// Flag is the supervisor's first argument. The descriptors of its two pipes follow.
const Flag = "--supervise"
