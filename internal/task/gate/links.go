package gate

import (
	"path"
	"strings"
)

// links holds the target of every symbolic link in a tree, by its path.
type links map[string]string

const maxHops = 40 // as on Linux

// follow returns where a path would lead in a checkout of the tree. Inside is
// false if that is out of the tree, or if the links go round in a circle.
func (l links) follow(name string) (at string, inside bool) {
	at = "."
	for rest, hops := strings.Split(name, "/"), 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		target, isLink := l[next]
		switch rest = rest[1:]; {
		case next == ".." || isLink && (path.IsAbs(target) || hops == maxHops):
			return "", false
		case isLink:
			rest, hops = append(strings.Split(target, "/"), rest...), hops+1
		default:
			at = next
		}
	}
	return at, true
}
