package main

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ratchet/internal/loop/report"
	"ratchet/internal/testing/fixture"
)

// The capture has 15 texts of 90 KB in all, and 14 screenshots. The challenger changes one line and
// two screenshots, which are alike and so are shown once. Each of a pack's eight edits changes a line and a screenshot.
const largeEvidence = `
case $packet in
*'capture script'*) cat >> capture.sh <<-'END'
	read -r quality _ < work
	for i in $(seq 14); do
		seq -f "row %g of table $i has an ordinary amount of text in it" 118 > "$CAPTURE_DIR/table-$i.txt"
		cp "$FLAGS/$((i < 3 ? quality % 2 : 0)).png" "$CAPTURE_DIR/shot-$i.png"
	done
	END
	;;
*'calibration packs'*) for copy in pack/? alternate/?; do cp "$FLAGS/2.png" "$copy/shot-${copy#*/}.png"; done ;;
esac`

// judgedOnLargeEvidence plays one duel on twelve criteria, and returns what each role was told to read.
func judgedOnLargeEvidence(t testing.TB) []report.RoleLoad {
	s := sandbox{t, t.TempDir()}
	s.check(os.CopyFS(s.path(""), os.DirFS("../../testdata/steered")))
	s.must("mkdir ../tmp ../home && mv agent.sh .. && cp run.json brief/bar && echo 9 > brief/bar/work && cp *.sh brief/bar")
	for i := range 3 {
		picture := image.NewGray(image.Rect(0, 0, 1280, 800))
		picture.Set(100*i, 300, color.White)
		var b strings.Builder
		s.check(png.Encode(&b, picture))
		s.write(fmt.Sprintf("../tmp/%d.png", i), []byte(b.String()))
	}
	criteria := ""
	for i := range 11 {
		criteria += fmt.Sprintf(`{id = "c%d", text = "%s", measure = "%[2]s"}, `, i, strings.Repeat("some words ", 8))
	}
	s.write("brief/BRIEF.toml", []byte(strings.NewReplacer("criteria = [", "criteria = ["+criteria,
		"rounds = 5", "rounds = 2").Replace(string(s.read("brief/BRIEF.toml")))))
	s.write("../tmp/record-preparer", []byte(largeEvidence))
	s.must(fmt.Sprintf("export WORK=%s FLAGS=%s; echo /brief/ > .gitignore && %s && ratchet loop init brief/BRIEF.toml && sh gauntlet/drive.sh",
		s.dir, filepath.Join(s.dir, "tmp"), commitAll))
	if size := s.must("cat gauntlet/rounds/1/evidence/bar/*.txt | wc -c"); len(size) != len("90000\n") || size < "90000" {
		t.Fatalf("a side has %s bytes of text", size)
	}
	return s.report().Reading
}

func TestWhatAJudgeReads(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	loads := judgedOnLargeEvidence(t)
	judges := loads[len(loads)-1]
	if judges.Role != "judge" || judges.Children != 4 || judges.Most.Bytes > 30_000 || judges.Most.Bytes < 10_000 ||
		judges.Most.Pictures != 10 {
		t.Errorf("%+v", loads)
	}
}

func BenchmarkReading(b *testing.B) {
	for _, load := range judgedOnLargeEvidence(b) {
		b.ReportMetric(float64(load.Most.Bytes), string(load.Role)+"-bytes")
		b.ReportMetric(float64(load.Most.Pictures), string(load.Role)+"-pictures")
	}
}
