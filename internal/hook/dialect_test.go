package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/guard/shell"
	"ratchet/internal/harness"
)

func TestDialect(t *testing.T) {
	passwd := filepath.Join(t.TempDir(), "passwd")
	accounts := fmt.Sprintf("a:x:%d:0::/:/bin/bash\r\nb:x:%d:0::/:/bin/zsh\r\n",
		os.Getuid()+1, os.Getuid())
	if err := os.WriteFile(passwd, []byte(accounts), 0o600); err != nil {
		t.Fatal(err)
	}
	for setting, want := range map[string]shell.Dialect{
		"linux claude SHELL=/bin/zsh":                      {Zsh: true, Plain: true},
		"linux claude SHELL=/usr/bin/fish":                 {},
		"linux grok SHELL=/bin/zsh-5.9":                    {Zsh: true},
		"linux gemini SHELL=/bin/zsh":                      {},
		"linux codex SHELL=/bin/bash":                      {Zsh: true},
		"linux pi RATCHET_SHELL=ZSH RATCHET_TOOLS=BSD":     {Zsh: true, BSD: true},
		"linux grok SHELL=/bin/zsh RATCHET_SHELL=other":    {Zsh: true},
		"darwin codex":                                     {Zsh: true, BSD: true},
		"darwin codex SHELL=/bin/bash":                     {BSD: true},
		"darwin opencode SHELL=/usr/local/bin/fish":        {Zsh: true, BSD: true},
		"darwin copilot SHELL=/bin/zsh":                    {BSD: true},
		"darwin grok RATCHET_SHELL=bash RATCHET_TOOLS=gnu": {},
	} {
		words := strings.Fields(setting)
		getenv := func(name string) string {
			_, rest, _ := strings.Cut(setting, " "+name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		}
		if got := (machine{words[0], passwd, getenv}).dialect(harness.Get(words[1])); got != want {
			t.Errorf("%s: got %+v", setting, got)
		}
	}
}
