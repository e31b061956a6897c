package seal_test

import (
	"context"
	"fmt"
	"time"

	"ratchet/seal"
)

// The folder's run.json says {"version": 1, "run": "echo hello"}. For a commit, use [seal.Start].
func Example() {
	ctx := context.Background()
	artifact, err := seal.StartFolder(ctx, "testdata/hello", seal.Options{})
	if err != nil {
		panic(err)
	}
	defer artifact.Close()

	const check = `echo "measure: $($SEAL_RUN | wc -w | tr -d ' ') word"`
	result, err := artifact.Run(ctx, []byte(check), time.Minute)
	fmt.Println(result.Outcome, result.Line, err)
	// Output: pass 1 word <nil>
}
