package floors_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"ratchet/internal/browser"
	"ratchet/internal/testing/fixture"
)

// TestBrowserIsThere says so when the browser tests are skipped. Without -v, go
// test drops all that a passing package prints, so this writes to the go
// command's own standard error, or else to the terminal.
func TestBrowserIsThere(t *testing.T) {
	if _, missing := browser.Find(); missing != nil && os.Getenv("CI") == "" {
		for _, path := range []string{fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), "/dev/tty", "CONOUT$"} {
			if out, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
				fmt.Fprintf(out, "SKIPPED the browser tests (floors included): %v\n", missing)
				_ = out.Close()
				break
			}
		}
		// A cached result would be silent, and go test keeps none that read a file this new.
		const page = "../../testdata/floors/console.txt"
		_ = os.Chtimes(page, time.Time{}, time.Now())
		_, _ = os.ReadFile(page)
	}
	fixture.NeedBrowser(t)
}
