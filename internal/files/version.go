package files

import (
	"fmt"
	"strings"
)

// A V1 is the version field of a format that is at its first version. It is
// written as 1 and refuses to read any other number.
//
// It must stay in this package, since the exported seal.Recipe has a field of this type.
type V1 struct{}

// MarshalJSON implements json.Marshaler.
func (V1) MarshalJSON() ([]byte, error) { return []byte("1"), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (*V1) UnmarshalJSON(data []byte) error {
	if strings.Trim(string(data), "0123456789") != "" {
		return fmt.Errorf(`"version" must be a whole number, as in "version": 1, not %.20s`, data)
	}
	if string(data) != "1" {
		return fmt.Errorf("format version %.20s is not known to this release; upgrade ratchet",
			data)
	}
	return nil
}
