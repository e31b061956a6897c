package contract_test

import (
	"strings"
	"testing"

	"ratchet/contract"
)

func routing(t *testing.T, section string) (*contract.Routing, error) {
	t.Helper()
	cfg, err := contract.ParseConfig([]byte(`{"tool":"ratchet","version":1,"roles":{"coder":{}},
		"profiles":{"docs":{"scope":["docs"]},"bare":{}},"route":` + section + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Routing()
}

func TestRouteMatches(t *testing.T) {
	r, err := routing(t, `{"rules":[
		{"words":["doc","look  over","ΟΔΟΣ","straße","ошибка","文档","c++","İptal"],"profile":"DOCS"},
		{"patterns":["^fix #\\d+","доку\\pL+"],"words":["doc"],"profile":"docs"}],"fallback":{"profile":"docs"}}`)
	if err != nil {
		t.Fatal(err)
	}
	for prompt, want := range map[string]int{
		"the DOC.":          1,
		"docker, then doc":  1,
		"Look\r\n\tover it": 1,
		"η οδος":            1,
		"STRASSE":           1,
		"ОШИБКА!":           1,
		"请更新文档吧":            1,
		"更新doc吧":            1,
		"in C++17":          1,
		"iptal et":          1,
		"FIX #12":           2,
		"ДОКУМЕНТЫ":         2,
		"docker":            0,
		"éDoc":              0,
		"ошибками":          0,
		"\xff":              0,
	} {
		if m := r.Match(prompt); m.Rule != want || m.Profile != "docs" {
			t.Errorf("%q gets %+v, want rule %d", prompt, m, want)
		}
	}
}

func TestRouteMistakes(t *testing.T) {
	for section, want := range map[string]string{
		`{"enabled":true}`:                "nothing would match",
		`{"enabled":"yes"}`:               `"enabled" must be true or false`,
		`{"rule":[]}`:                     `unknown field "rule"`,
		`{"rules":[{"profile":"docs"}]}`:  "rule 1: it matches nothing",
		`{"rules":[{"words":[" "]}]}`:     "is blank",
		`{"rules":[{"words":["a"]}]}`:     "names no profile",
		`{"rules":[{"patterns":["("]}]}`:  `the pattern "(" is not valid`,
		`{"fallback":{"profile":"x"}}`:    `the fallback: there is no profile "x"`,
		`{"fallback":{"profile":"bare"}}`: `give it a "scope"`,
		`{"fallback":{"profile":"docs","skills":["a","b","c","d","e","f"]}}`: "it has 6 skills",
	} {
		if _, err := routing(t, section); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", section, err, want)
		}
	}
}
