package guard

import (
	"reflect"
	"testing"

	"ratchet/contract"
	"ratchet/internal/command"
)

// A flag that the guard did not read could widen a task unnoticed.
func TestEveryFlagOfTaskStartIsRead(t *testing.T) {
	values := map[command.Kind]string{
		command.Switch: "true", command.Text: "x", command.List: "x", command.Count: "1",
		command.Duration: "1h",
	}
	for _, flag := range command.Find("task start").Flags {
		arg := "--" + flag.Name + "=" + values[flag.Kind]
		request, err := startRequest(command.Parse([]string{"task", "start", arg}))
		if unread := reflect.DeepEqual(request, contract.Request{}); err != nil ||
			unread != (flag.Name == "json") {
			t.Errorf("%s gives %+v, %v", arg, request, err)
		}
	}
}

func TestBadValueNamesItsFlag(t *testing.T) {
	_, err := startRequest(command.Parse([]string{"task", "start", "--max-files", "x"}))
	if want := `--max-files cannot be "x"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
