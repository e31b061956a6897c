package main

import "testing"

// BenchmarkMetricAgainstItself has a real run time a C program against another export and build of
// the same source, 100 times and with no margin. Each attempt changes only a note.
func BenchmarkMetricAgainstItself(b *testing.B) {
	s := newSandbox(b, "true")
	s.write("sort.c", []byte(`#include <stdlib.h>
static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int main(void) {
	static int all[200000];
	for (int i = 0; i < 200000; i++) all[i] = rand() / 2;
	qsort(all, 200000, sizeof *all, order);
	return all[0] > all[1];
}
`))
	s.must(`git add -A && git commit -qm sort &&
		ratchet loop init --goal g --build 'cc -O2 -o sort sort.c' --time ./sort --rounds 101 &&
		sed -i /^least/d .ratchet/brief/metric/BRIEF.toml &&
		ratchet loop init --archive .ratchet/brief/metric/BRIEF.toml &&
		sh gauntlet/drive.sh 'ratchet packet $RATCHET_TICKET && cd tree &&
			echo $RATCHET_TICKET > note && git add note && git commit -qm note &&
			echo "{\"commit\": \"HEAD\", \"direction\": \"none\"}" | ratchet record $RATCHET_TICKET'`)
	var won, pairs float64
	report := s.report()
	for _, r := range report.Rounds[1:] {
		if pairs += float64(r.Candidates[0].Measured.Pairs); r.Verdict == "promote" {
			won++
		}
	}
	b.ReportMetric(report.Metric.Baseline.Reading*1e6, "ns/op")
	b.ReportMetric(won, "promoted")
	b.ReportMetric(pairs/100, "pairs/attempt")
}
