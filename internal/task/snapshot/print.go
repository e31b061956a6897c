package snapshot

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"ratchet/internal/files"
)

// A Print is a fingerprint of a file's content and kind. One with no ID was not taken.
type Print struct {
	// ID stands for all that git would record of a path. Its first letter gives the kind: file,
	// executable (x), link, repository, or known only by its size and time (s).
	ID    string      `json:"id,omitempty"`
	Mode  fs.FileMode `json:"mode,omitempty"` // its permissions
	Size  int64       `json:"size,omitempty"`
	Stamp string      `json:"stamp,omitempty"` // while this holds, the file need not be read again
}

const (
	// Absent is the ID of a file that does not exist.
	Absent = "none"
	// MaxRead is the size of the largest file that is read.
	MaxRead = 64 << 20
)

// Exists reports whether the fingerprint was taken, and found something.
func (p Print) Exists() bool { return p.ID != "" && p.ID != Absent }

// WasRead reports whether the ID comes from the content of a file or link.
func (p Print) WasRead() bool { return p.ID != "" && strings.ContainsAny(p.ID[:1], "fxl") }

// IsLink reports whether the fingerprint is a symbolic link's.
func (p Print) IsLink() bool { return strings.HasPrefix(p.ID, "l") }

// IsRepo reports whether the fingerprint is that of a repository inside the work tree.
func (p Print) IsRepo() bool { return strings.HasPrefix(p.ID, "r") }

// Permissions returns the file's mode or, if that was not recorded, the usual one for its kind.
func (p Print) Permissions() fs.FileMode {
	if strings.HasPrefix(p.ID, "x") {
		return cmp.Or(p.Mode, 0o755)
	}
	return cmp.Or(p.Mode, 0o644)
}

// Take returns the fingerprint of the file at path. What has no content for git, such as a folder
// or a socket, counts as absent.
func Take(path string) Print { return take(path, MaxRead) }

// Retake returns a fingerprint that can be compared with an earlier one of the same path in a work
// tree. It reads the file only if that one was read, and may be out of date.
func Retake(tree, name string, was Print) Print {
	switch full := filepath.Join(tree, name); {
	case BehindLink(tree, name):
		return Print{ID: Absent}
	case was.Stamp != "" && was.Stamp == stamp(full), was.ID == crowded && files.Exists(full):
		return was
	case was.Exists() && !was.WasRead():
		return take(full, -1)
	default:
		return Take(full)
	}
}

// TakeIn is [Take] for a path in a work tree of the project at root. Like git, it does not look
// through a link to a folder. It also identifies a repository.
func TakeIn(tree, path, root string) Print {
	s := &Survey{root: root}
	s.Tree = tree
	return s.Print(path)
}

// BehindLink reports whether one of the folders of a path in a work tree is a link.
func BehindLink(tree, name string) bool { return behindLink(tree, name, nil) }

// behindLink is [BehindLink], with the answers so far for folders, which may be nil.
func behindLink(tree, name string, known map[string]bool) bool {
	dir := path.Dir(strings.TrimSuffix(name, "/"))
	behind, ok := known[dir]
	if !ok && dir != "." && dir != "/" {
		info, err := os.Lstat(filepath.Join(tree, dir))
		behind = err == nil && info.Mode()&fs.ModeSymlink != 0 || behindLink(tree, dir, known)
		if known != nil {
			known[dir] = behind
		}
	}
	return behind
}

// take is [Take], and reads no file that is over limit bytes.
func take(path string, limit int64) Print {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return Print{ID: Absent}
	}
	p := Print{Mode: info.Mode().Perm(), Size: info.Size()}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, _ := os.Readlink(path)
		p.ID = IdentifyLink(target)
		return p
	}
	if p.Size <= limit {
		if f, err := os.OpenFile(path, os.O_RDONLY|files.NoPoll, 0); err == nil {
			// The limit makes the copy use a buffer no larger than the file.
			p.ID, _ = Identify(io.LimitReader(f, p.Size+1), p.Mode)
			_ = f.Close()
		}
	}
	if p.ID == "" {
		p.ID = fmt.Sprintf("s%d-%d", p.Size, info.ModTime().UnixNano())
	}
	return p
}

// Identify returns the ID of a regular file with that content and mode.
func Identify(content io.Reader, mode fs.FileMode) (string, error) {
	kind, sum := "f", sha256.New()
	if mode&0o100 != 0 {
		kind = "x"
	}
	if _, err := io.Copy(sum, content); err != nil {
		return "", err
	}
	return kind + hex.EncodeToString(sum.Sum(nil)[:16]), nil
}

// IdentifyLink returns the ID of a link with that target.
func IdentifyLink(target string) string { return "l" + files.Key(target) }

func isDevice(info fs.FileInfo) bool { return info.Mode()&fs.ModeDevice != 0 }

// isPlaceholder reports whether a file is one that a sandbox puts where it forbids making one.
// Inside the sandbox that is a device, and outside it an empty, read-only file.
func isPlaceholder(info fs.FileInfo) bool {
	return isDevice(info) || info.Mode().IsRegular() && info.Size() == 0 && info.Mode()&0o333 == 0
}

// A Path is a file's name in JSON, which cannot hold one that is not UTF-8. Such a name, or one
// that begins with a quote, is stored quoted.
type Path string

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) { return []byte(p.Stored()), nil }

// Stored returns the name as JSON is to hold it.
func (p Path) Stored() string {
	if !utf8.ValidString(string(p)) || strings.HasPrefix(string(p), `"`) {
		return strconv.Quote(string(p))
	}
	return string(p)
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) error {
	*p = Path(text)
	if unquoted, err := strconv.Unquote(string(text)); err == nil && text[0] == '"' {
		*p = Path(unquoted)
	}
	return nil
}

// Prints maps paths to fingerprints. In JSON, each key is a [Path].
type Prints map[string]Print

// MarshalJSON implements [json.Marshaler].
func (p Prints) MarshalJSON() ([]byte, error) {
	stored := make(map[string]Print, len(p))
	for path, v := range p {
		stored[Path(path).Stored()] = v
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Prints) UnmarshalJSON(data []byte) error {
	var stored map[Path]Print
	err := json.Unmarshal(data, &stored)
	*p = make(Prints, len(stored))
	for path, v := range stored {
		(*p)[string(path)] = v
	}
	return err
}
