package seal

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratchet/internal/plain"
)

// This file reads the numbers that a metric's script prints.

var (
	decimal      = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	decimalComma = regexp.MustCompile(`^[-+]?[\d.]*\d,\d`)
)

// largest keeps sums and differences of readings finite.
const largest = 1e100

func parseNumber(text string) (float64, error) {
	value, _ := strconv.ParseFloat(text, 64) // one that is out of range is infinite
	switch {
	case decimalComma.MatchString(text):
		return 0, fmt.Errorf("%.40q has a comma; print a decimal point and no separators, "+
			"as LC_ALL=C does", text)
	case !decimal.MatchString(text):
		return 0, fmt.Errorf("%.40q is not a plain number, such as 41.2", text)
	case math.Abs(value) > largest:
		return 0, fmt.Errorf("%.40q is over %g", text, largest)
	}
	return value, nil
}

// metricLines returns the name and the value of each line of the output that begins with METRIC.
func (r Result) metricLines() (all [][2]string) {
	for line := range strings.Lines(string(plain.TrimBOM(r.Stdout))) {
		line = strings.TrimSpace(line)
		shown := line[strings.LastIndexByte(line, '\r')+1:] // as after a progress bar
		before, value, _ := strings.Cut(shown, "=")
		if words := strings.Fields(before); len(words) == 2 && strings.EqualFold(words[0], "METRIC") {
			all = append(all, [2]string{words[1], strings.TrimSpace(value)})
		}
	}
	return all
}

// Metric returns the number in the one line of standard output that is like "METRIC name=41.2".
// Letter case does not matter.
func (r Result) Metric(name string) (float64, error) {
	isOther := func(line [2]string) bool { return !strings.EqualFold(line[0], name) }
	switch lines := slices.DeleteFunc(r.metricLines(), isOther); len(lines) {
	case 0:
		return 0, fmt.Errorf("it printed no line like `METRIC %s=41.2` on standard output", name)
	case 1:
		value, err := parseNumber(lines[0][1])
		if err != nil {
			err = fmt.Errorf("in its line for METRIC %s, %w", name, err)
		}
		return value, err
	default:
		return 0, fmt.Errorf("it printed %d lines for METRIC %s, and must print one",
			len(lines), name)
	}
}

// Number returns the one number in the last line of standard output, and the line's other words,
// which may hold its unit. If the output has exactly one METRIC line, that is read instead.
func (r Result) Number() (value float64, words string, err error) {
	if lines := r.metricLines(); len(lines) == 1 {
		value, err = r.Metric(lines[0][0])
		return value, "", err
	} else if len(lines) > 1 {
		return 0, "", errors.New("it printed several METRIC lines, and must print one number")
	}
	output := strings.TrimSpace(string(plain.TrimBOM(r.Stdout)))
	line := output[strings.LastIndexAny(output, "\r\n")+1:]
	fields := strings.Fields(strings.ReplaceAll(line, "=", "= "))
	isNumeric := func(field string) bool {
		return strings.IndexAny(field, "0123456789") == 0 || decimal.MatchString(field)
	}
	i := slices.IndexFunc(fields, isNumeric)
	if i < 0 || slices.ContainsFunc(fields[i+1:], isNumeric) {
		return 0, "", errors.New("its last line on standard output must have exactly one number")
	}
	value, err = parseNumber(fields[i])
	return value, plain.Clip(strings.Join(slices.Delete(fields, i, i+1), " "), 100), err
}
