package access

import (
	"slices"
	"strings"
)

// These are the programs whose writes the fence cannot hold to the path rule.
var (
	daemonClients = []string{
		"docker", "docker-compose", "podman", "podman-compose", "nerdctl", "ctr", "finch", "lima",
		"limactl", "colima", "vagrant", "lxc", "incus", "devcontainer", "systemctl", "systemd-run",
		"tmux", "screen", "zellij", "emacsclient", "at", "pm2", "supervisorctl", "bazel",
		"bazelisk", "buck2", "gradle", "gradlew", "mvnd", "sbt", "sbtn", "nx", "watchman",
		"sccache",
	}
	privileged = []string{"sudo", "doas", "su", "pkexec", "run0"}
)

var hookManagers = []string{
	"pre-commit", "pre_commit", "prek", "lefthook", "husky", "overcommit", "hk", "simple-git-hooks",
}

// UsesDaemon reports whether a program has another process do its work, which may be no descendant.
func UsesDaemon(program string) bool { return slices.Contains(daemonClients, program) }

// GainsPrivilege reports whether a program runs as another user. The kernel denies that to a
// process with a seccomp filter.
func GainsPrivilege(program string) bool { return slices.Contains(privileged, program) }

// IsHookManager reports whether a path or a module's name is that of a manager of git's hooks.
func IsHookManager(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		name, _, _ = strings.Cut(name, "@")
		return slices.Contains(hookManagers, name)
	})
}
