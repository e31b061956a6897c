package headless

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var resetForms = sync.OnceValue(func() (forms struct {
	clock, span, part, unix *regexp.Regexp
}) {
	// As in "resets 1:09pm (UTC)", "resets Jan 3, 9am" and "try again at Jan 3rd, 2027 1:01 PM".
	forms.clock = regexp.MustCompile(`(?i)(?:resets?|try again)(?: at| on)? ` +
		`(?:([a-z]{3})[a-z]* (\d{1,2})[a-z]{0,2},? (?:\d{4},? )?(?:at )?)?` +
		`(\d{1,2})(?::(\d\d))?\s?([ap])m(?: \(([\w/+-]+)\))?`)
	forms.span = regexp.MustCompile(`(?i)(?:resets?|try again|retry) (?:in|after) ` +
		`((?:\d+(?:\.\d+)? ?[dhms][a-z]*,? ?(?:and )?)+)`)
	forms.part = regexp.MustCompile(`(\d+(?:\.\d+)?) ?(ms|milli|[dhms])`)
	forms.unix = regexp.MustCompile(`(?i)(?:limit reached\||resets_?at\W{1,3})(\d{10})\b`)
	return forms
})

// resetTime returns the time at which a message says that a limit ends, or zero. A time of day with
// no zone is local.
func resetTime(message string, now time.Time) (when time.Time) {
	forms := resetForms()
	if m := forms.unix.FindStringSubmatch(message); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64)
		when = time.Unix(seconds, 0)
	} else if m := forms.span.FindStringSubmatch(message); m != nil {
		seconds := map[string]float64{
			"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "milli": 1e-3,
		}
		when = now
		for _, part := range forms.part.FindAllStringSubmatch(strings.ToLower(m[1]), -1) {
			n, _ := strconv.ParseFloat(part[1], 64)
			when = when.Add(time.Duration(min(n*seconds[part[2]], 1e8) * float64(time.Second)))
		}
	} else if m := forms.clock.FindStringSubmatch(message); m != nil {
		when = nextClockTime(m[1:], now)
	}
	if !when.After(now) {
		return time.Time{}
	}
	return when.UTC()
}

// nextClockTime takes a month, day, hour, minute, "a" or "p", and zone. Only the hour and the
// letter are required.
func nextClockTime(parts []string, now time.Time) time.Time {
	zone, err := time.LoadLocation(cmp.Or(parts[5], "Local"))
	clock, clockErr := time.Parse("3:04pm",
		parts[2]+":"+cmp.Or(parts[3], "00")+strings.ToLower(parts[4])+"m")
	if err != nil || clockErr != nil {
		return time.Time{}
	}
	// A time that has only just passed is not tomorrow's: the provider is late, or rounds it down.
	earliest := now.Add(-2 * time.Hour).In(zone)
	day, years, days := earliest, 0, 1
	if parts[0] != "" {
		if day, err = time.Parse("Jan 2", parts[0]+" "+parts[1]); err != nil {
			return time.Time{}
		}
		years, days = 1, 0
	}
	when := time.Date(earliest.Year(), day.Month(), day.Day(),
		clock.Hour(), clock.Minute(), 0, 0, zone)
	if when.Before(earliest) {
		when = when.AddDate(years, 0, days)
	}
	return when
}
