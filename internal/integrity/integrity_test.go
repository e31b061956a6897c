package integrity_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"ratchet/internal/integrity"
)

func TestFaultUnwraps(t *testing.T) {
	err := fmt.Errorf("opening: %w", integrity.Errorf("the record: %w", fs.ErrNotExist))
	if _, isFault := errors.AsType[integrity.Fault](err); !isFault ||
		!errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is a fault: %v; and its cause is lost", err, isFault)
	}
}
