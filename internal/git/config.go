package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// HookSettings returns the files that git may take settings from, whether or not they exist, and
// the folders that core.hooksPath names in them, which may be relative to a work tree. It starts no
// process, so it follows every include, whatever its condition.
func (r Repo) HookSettings() (configs, folders []string) {
	home := cmp.Or(os.Getenv("HOME"), os.Getenv("USERPROFILE"))
	add := func(path string) {
		if filepath.IsAbs(path) && path != os.DevNull && !slices.Contains(configs, path) {
			configs = append(configs, path)
		}
	}
	add(filepath.Join(r.Common, "config"))
	add(filepath.Join(r.Dir, "config.worktree"))
	add(os.Getenv("GIT_CONFIG_GLOBAL"))
	add(filepath.Join(home, ".gitconfig"))
	add(filepath.Join(UserConfigDir(), "git", "config"))
	add(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	const maxFiles, maxSize = 64, 1 << 20
	for i := 0; i < min(len(configs), maxFiles); i++ {
		data, _ := files.ReadSmall(configs[i], maxSize) // a missing file sets nothing
		eachSetting(string(plain.TrimBOM(data)), func(section, key, value string) {
			if rest, ok := strings.CutPrefix(value, "~/"); ok {
				value = filepath.Join(home, rest)
			}
			switch {
			case value == "":
			case section == "core" && key == "hookspath":
				folders = append(folders, value)
			case section != "include" && section != "includeif" || key != "path":
			case filepath.IsAbs(value):
				add(filepath.Clean(value))
			default:
				add(filepath.Join(filepath.Dir(configs[i]), value))
			}
		})
	}
	return configs, folders
}

// UserConfigDir returns the folder in which git and husky look for the user's settings.
func UserConfigDir() string {
	home := cmp.Or(os.Getenv("HOME"), os.Getenv("USERPROFILE"))
	return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
}

// eachSetting visits the settings in a config file. The section and the key are in lower case.
func eachSetting(text string, visit func(section, key, value string)) {
	section := ""
	for text != "" {
		switch text = strings.TrimLeft(text, " \t\r\n"); {
		case text == "":
		case text[0] == '[':
			end := indexOrEnd(text, " \t.]")
			section = strings.ToLower(text[1:end])
			_, text = upTo(text[end:], "]")
		case text[0] == '#' || text[0] == ';':
			_, text, _ = strings.Cut(text, "\n")
		default:
			end := indexOrEnd(text, "=#;\n")
			key, value := strings.ToLower(strings.TrimSpace(text[:end])), ""
			if text = text[end:]; strings.HasPrefix(text, "=") {
				value, text = upTo(text[1:], "#;\n")
			}
			visit(section, key, value)
		}
	}
}

// upTo decodes text as far as one of the stops that is outside quotes. It returns the rest from
// that stop on, or from after it if it is a bracket.
func upTo(text, stops string) (value, rest string) {
	var out []byte
	quoted, solid := false, 0 // solid is the length without the blanks at the end
	for i := 0; i < len(text); i++ {
		ch := text[i]
		switch {
		case ch == '\\' && strings.HasPrefix(text[i+1:], "\r\n"):
			i += 2
		case ch == '\\' && strings.HasPrefix(text[i+1:], "\n"):
			i++
		case ch == '\\' && i+1 < len(text):
			i++
			if at := strings.IndexByte("ntb", text[i]); at >= 0 {
				out = append(out, "\n\t\b"[at])
			} else {
				out = append(out, text[i])
			}
		case ch == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(stops, ch) >= 0:
			return string(out[:solid]), strings.TrimPrefix(text[i:], "]")
		case !quoted && (ch == ' ' || ch == '\t' || ch == '\r'):
			if len(out) > 0 {
				out = append(out, ' ')
			}
			continue
		default:
			out = append(out, ch)
		}
		solid = len(out)
	}
	return string(out[:solid]), ""
}

func indexOrEnd(text, chars string) int {
	if i := strings.IndexAny(text, chars); i >= 0 {
		return i
	}
	return len(text)
}
