package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ratchet/adapters"
	"ratchet/contract"
	"ratchet/internal/jsonx"
	"ratchet/internal/plain"
	"ratchet/internal/proc"
)

// scratchProject makes a project with no task, so that a probe leaves the user's log alone.
func scratchProject() (dir string, err error) {
	if dir, err = os.MkdirTemp("", "ratchet-doctor-"); err != nil {
		return "", err
	}
	config := filepath.Join(dir, ".ratchet", "config.json")
	return dir, errors.Join(jsonx.Save(config, contract.NewConfig(nil, nil)), os.Mkdir(filepath.Join(dir, ".git"), 0o700))
}

// probe sends a harness's own payloads through an installed command line.
func probe(h adapters.Harness, command string) error {
	dir, err := scratchProject()
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return err
	}
	writeTool, readTool, readKey := "Write", "Read", "file_path"
	if h == adapters.Grok {
		writeTool, readTool, readKey = "write", "read_file", "target_file"
	}
	path := filepath.Join(dir, "probe.txt")
	write := map[string]string{"file_path": path, "content": ""}
	if h == adapters.Codex {
		writeTool, readTool, readKey = "apply_patch", "view_image", "path"
		write = map[string]string{"command": "*** Begin Patch\n*** Add File: probe.txt\n+\n*** End Patch"}
	}
	out, code, err := send(h, command, dir, writeTool, write)
	if err != nil {
		return err
	}
	if code != 2 || !strings.Contains(out, `"permissionDecision":"deny"`) || !strings.Contains(out, "probe.txt") {
		return fmt.Errorf("it did not deny a write made with no task (exit code %d, output %q)", code, plain.Clip(out, 100))
	}
	if out, code, err = send(h, command, dir, readTool, map[string]string{readKey: path}); err == nil && (code != 0 || out != "") {
		return fmt.Errorf("it did not pass a read in silence (exit code %d, output %q)", code, plain.Clip(out, 100))
	}
	return err
}

func send(h adapters.Harness, command, dir, tool string, input map[string]string) (output string, code int, err error) {
	const form = `{"hook_event_name":"PreToolUse","session_id":"doctor","cwd":%s,"tool_name":%q,"tool_input":%s,"tool_use_id":"1"}`
	const grokForm = `{"hookEventName":"pre_tool_use","sessionId":"doctor","cwd":%s,"toolName":%q,"toolInput":%s,"toolUseId":"1"}`
	payload := fmt.Sprintf(map[bool]string{false: form, true: grokForm}[h == adapters.Grok], jsonx.EncodeLine(dir), tool, jsonx.EncodeLine(input))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var out bytes.Buffer
	cmd := proc.Shell(ctx, dir, command)
	cmd.Env = append(os.Environ(), "CLAUDE_PROJECT_DIR="+dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(payload), &out, &out
	code, err = proc.Run(cmd)
	return out.String(), code, err
}
