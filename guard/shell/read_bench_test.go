package shell_test

import (
	"testing"

	"ratchet/guard/shell"
)

// BenchmarkRead shows what the size of the tables costs a common command.
func BenchmarkRead(b *testing.B) {
	dir := b.TempDir()
	for _, command := range []string{
		"ls -la", "git status", "git push origin main", "go test ./...", "make", "npm test",
		"npm run format", "uv run pytest -q", "docker compose exec web pytest",
	} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				if _, err := shell.Read(shell.Local(), dir, command); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
