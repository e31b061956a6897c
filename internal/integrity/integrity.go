// Package integrity has the error for a stored record that is not as ratchet left it. Commands
// exit with code 3 on one.
package integrity

import "fmt"

// A Fault is such an error.
type Fault struct{ error }

// Unwrap returns the cause.
func (f Fault) Unwrap() error { return f.error }

// Errorf is [fmt.Errorf] for a [Fault].
func Errorf(format string, args ...any) error { return Fault{fmt.Errorf(format, args...)} }
