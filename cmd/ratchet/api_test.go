package main

import (
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"ratchet/adapters"
	"ratchet/adjudicate"
	"ratchet/contract"
	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/kit"
	"ratchet/schemas"
	"ratchet/seal"
	"ratchet/seal/floors"
)

// exported has the public packages' functions, and a pointer to each type that has methods.
var exported = []any{
	adapters.Command, adapters.Program, adapters.Decode, adapters.Parse, adapters.ReadHooks,
	adapters.Reply, adapters.Ask, adapters.Tell, adapters.TurnBack, adapters.Setups,
	new(adapters.Harness), new(adapters.Setup),
	adjudicate.CheckRulings, adjudicate.Cover, adjudicate.Seated, adjudicate.Labels,
	adjudicate.Duel,
	adjudicate.Calibrate, adjudicate.RunOff, adjudicate.Unblind,
	adjudicate.Median, adjudicate.Medians, adjudicate.Noise, new(adjudicate.Direction), new(adjudicate.Guard),
	new(adjudicate.Margin), new(adjudicate.Test), new(adjudicate.Panel),
	new(adjudicate.Label), new(adjudicate.Rating),
	contract.SkillAdvice, contract.NewConfig, contract.ParseConfig, contract.Parse,
	new(contract.Config), new(contract.Contract), new(contract.Duration), new(contract.Globs),
	new(contract.Request), new(contract.Match), new(contract.Routing),
	guard.Read, guard.Deny, guard.NewPolicy, new(guard.Policy), new(guard.Site), new(guard.Rule),
	new(shell.Dialect), shell.Matches,
	shell.Read, shell.ReadPatch, shell.ReadPath, shell.Resolver, shell.Local, new(shell.Reading),
	kit.ForHarness, kit.Unfilled, new(kit.Packet),
	schemas.Validate, schemas.Faults, new(schemas.Fault),
	seal.Start, seal.StartFolder, seal.Remove, seal.ParseRecipe, new(seal.Artifact),
	seal.NewStage, new(seal.Stage), new(seal.Options), new(seal.Result),
	floors.Names, floors.Run,
}

// TestZeroValues calls all of the public API with zero values. It does so again with pointers to
// them, and with a path for each string, to get past the first checks.
func TestZeroValues(t *testing.T) {
	t.Parallel()
	calls := map[string]reflect.Value{}
	for _, thing := range exported {
		v := reflect.ValueOf(thing)
		if v.Kind() == reflect.Func {
			name := runtime.FuncForPC(v.Pointer()).Name()
			calls[name[strings.LastIndexByte(name, '/')+1:]] = v
			continue
		}
		for i := range v.NumMethod() {
			calls[v.Elem().Type().String()+"."+v.Type().Method(i).Name] = v.Method(i)
		}
	}
	declared := regexp.MustCompile(`(?m)^func (?:\(\w+ \*?(\w+)\) )?(\w+)`)
	for _, path := range publicPackages(t) {
		doc, err := exec.Command("go", "doc", "-all", path).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range declared.FindAllStringSubmatch(string(doc), -1) {
			name := path[strings.LastIndexByte(path, '/')+1:] + "." +
				strings.TrimLeft(m[1]+"."+m[2], ".")
			if !calls[name].IsValid() {
				t.Errorf("add %s to exported", name)
			}
		}
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			callWithZeros(t, call, reflect.Invalid)
			callWithZeros(t, call, reflect.Pointer)
			callWithZeros(t, call, reflect.String)
		})
	}
}

// TestNilReceivers calls the methods of the types that a failed call returns as nil.
func TestNilReceivers(t *testing.T) {
	t.Parallel()
	for _, thing := range []any{
		(*contract.Config)(nil), (*contract.Contract)(nil), (*contract.Match)(nil),
		(*contract.Routing)(nil), (*guard.Policy)(nil), (*shell.Reading)(nil),
		(*seal.Artifact)(nil), (*seal.Stage)(nil),
	} {
		for method, call := range reflect.ValueOf(thing).Methods() {
			if _, embedded := reflect.TypeFor[*guard.Site]().MethodByName(method.Name); !embedded {
				t.Run(method.Name, func(t *testing.T) { callWithZeros(t, call, reflect.Invalid) })
			}
		}
	}
}

func TestZeroDecisionIsADenialThatSaysSo(t *testing.T) {
	t.Parallel()
	r := adapters.Reply(adapters.Gemini, adapters.Before, guard.Decision{})
	if r.Code == 0 || !strings.Contains(r.Stdout, `"deny"`) {
		t.Errorf("the reply is %+v", r)
	}
}

func publicPackages(t *testing.T) []string {
	list, err := exec.Command("go", "list", "ratchet/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Fields(string(list)), func(path string) bool {
		return strings.Contains(path, "/internal/") || strings.Contains(path, "/cmd/")
	})
}

func callWithZeros(t *testing.T, call reflect.Value, except reflect.Kind) {
	defer func() {
		if p := recover(); p != nil {
			t.Errorf("it panics: %v", p)
		}
	}()
	var args []reflect.Value
	for in := range call.Type().Ins() {
		switch {
		case in.Kind() != except:
			args = append(args, reflect.Zero(in))
		case except == reflect.Pointer:
			args = append(args, reflect.New(in.Elem()))
		default:
			args = append(args, reflect.ValueOf("/no/such/path").Convert(in))
		}
	}
	if call.Type().IsVariadic() {
		args = args[:len(args)-1]
	}
	for _, result := range call.Call(args) {
		switch result := result.Interface().(type) {
		case guard.Decision:
			if result.Allow {
				t.Errorf("it allows: %+v", result)
			}
		case func(string) string:
			result("/no/such/path")
		}
	}
}

func TestZeroArtifactTouchesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("script", []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	a := new(seal.Artifact)
	_, runErr := a.Run(t.Context(), []byte("touch ran"), time.Minute)
	for i, err := range []error{runErr, a.Command(t.Context(), "touch ran").Run(), a.Close()} {
		if err == nil || !strings.Contains(err.Error(), "not started") {
			t.Errorf("call %d: the error is %v", i, err)
		}
	}
	left, _ := os.ReadDir(".")
	if data, _ := os.ReadFile("script"); string(data) != "mine" || len(left) != 1 {
		t.Errorf("script has %q, among %v", data, left)
	}
}
