package command

import (
	"reflect"
	"testing"

	"ratchet/contract"
)

// A flag that the guard did not read could widen a task unnoticed.
func TestEveryFlagOfTaskStartIsRead(t *testing.T) {
	values := map[Kind]string{
		Switch: "true", Text: "x", List: "x", Count: "1",
		Duration: "1h",
	}
	for _, flag := range Find("task start").Flags {
		arg := "--" + flag.Name + "=" + values[flag.Kind]
		call := Parse([]string{"task", "start", arg})
		request, err := call.Request(), call.Err
		if unread := reflect.DeepEqual(request, contract.Request{}); err != nil ||
			unread != (flag.Name == "json") {
			t.Errorf("%s gives %+v, %v", arg, request, err)
		}
	}
}

func TestBadValueNamesItsFlag(t *testing.T) {
	err := Parse([]string{"task", "start", "--max-files", "x"}).Err
	if want := `--max-files cannot be "x"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
