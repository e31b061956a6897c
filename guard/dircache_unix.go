//go:build unix

package guard

import "syscall"

// fewNames lists a folder, unless it cannot be read or is so full that asking for
// each name is quicker. [os.ReadDir] has no such bound, and allocates far more.
func fewNames(dir string) (names []string, complete bool) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = syscall.Close(fd) }()
	var buffer [2048]byte
	n, err := syscall.ReadDirent(fd, buffer[:])
	if err != nil {
		return nil, false
	}
	_, _, names = syscall.ParseDirent(buffer[:n], -1, make([]string, 0, 16))
	if n, err = syscall.ReadDirent(fd, buffer[:]); err != nil || n > 0 {
		return nil, false
	}
	return names, true
}
