package task

import (
	"bytes"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
	"time"

	"ratchet/internal/jsonx"
)

// Fields are filled by reflection, so one that is added to Event and not to line fails here.
func TestLineIsWhatTheEncoderWrites(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for i := range 500 {
		e := Event{
			Time:  time.Unix(1_800_000_000, int64(i)*1000).UTC(),
			Input: "<a> & \"b\"\\\n\x00\xff\u2028",
		}
		for _, field := range reflect.ValueOf(&e).Elem().Fields() {
			if field.Kind() != reflect.Struct && random.Intn(2) == 0 {
				value, _ := quick.Value(field.Type(), random)
				field.Set(value)
			}
		}
		if got, want := e.line(), jsonx.EncodeLine(e); !bytes.Equal(got, want) {
			t.Fatalf("got  %swant %s", got, want)
		}
	}
}
