package seal_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratchet/internal/testing/fixture"
	"ratchet/seal"
)

func TestMain(m *testing.M) {
	fixture.Seed(1000)
	os.Exit(m.Run())
}

func TestMetricLines(t *testing.T) {
	for output, want := range map[string]string{
		"METRIC ms=41.2":                                 "41.2",
		"\uFEFFmetric\tMS = +4e1 \r\n":                   "40",
		"log\n METRIC kb=x\nMETRIC ms=-.5\nmore\n":       "-0.5",
		"METRIC total_ms=1\nMETRICS ms=1\n# METRIC ms=1": "no line like `METRIC ms=41.2`",
		"METRIC ms=1\nMETRIC Ms=1\n":                     "2 lines",
		"METRIC ms=41,2":                                 "has a comma",
		"METRIC ms=1,024.5":                              "has a comma",
		"METRIC ms=NaN":                                  "not a plain number",
		"METRIC ms=-inf":                                 "not a plain number",
		"METRIC ms=":                                     "not a plain number",
		"METRIC ms=41ms":                                 "not a plain number",
		"METRIC ms=0x10":                                 "not a plain number",
		"METRIC ms=1_000":                                "not a plain number",
		"METRIC ms=٤١":                                   "not a plain number",
		"METRIC ms=1e999":                                "is over",
	} {
		value, err := seal.Result{Stdout: []byte(output)}.Metric("ms")
		if err == nil && fmt.Sprint(value) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v and %v, want %s", output, value, err, want)
		}
	}
}

func TestNumber(t *testing.T) {
	for output, want := range map[string]string{
		"built in 3 s\n  1024\r\n\n": "1024|",
		"1024 dist/app2.js\n":        "1024|dist/app2.js",
		"10%\r50%\rloss=0.31":        "0.31|loss=",
		"METRIC kb=7\nbye 1\n":       "7|",
		"":                           "exactly one number",
		"3 of 4":                     "exactly one number",
		"nan":                        "exactly one number",
		"1.2M":                       "not a plain number",
		"41,2":                       "has a comma",
		"METRIC a=1\nMETRIC b=2":     "several METRIC lines",
	} {
		value, words, err := seal.Result{Stdout: []byte(output)}.Number()
		if err == nil && fmt.Sprint(value, "|", words) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %q and %v, want %s", output, value, words, err, want)
		}
	}
}

func TestAnyPrintedNumberIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64Range(-1e99, 1e99).Draw(t, "value")
		log := rapid.StringMatching(`[^Mm]*`).Draw(t, "log")
		output := log + "\nMETRIC ms=" + fmt.Sprint(want) + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end") + log
		if got, err := (seal.Result{Stdout: []byte(output)}).Metric("ms"); got != want || err != nil {
			t.Fatalf("%q: got %v and %v", output, got, err)
		}
	})
}
