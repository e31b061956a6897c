package floors

import (
	"fmt"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"ratchet/internal/plain"
)

// A stop is where the focus is after a key press.
type stop struct {
	Name    string `json:"name"`
	End     bool   `json:"end"`     // it has left the page
	New     bool   `json:"new"`     // it has not been here on this walk
	Modal   bool   `json:"modal"`   // it is in a modal dialog, which may keep it
	Presses int    `json:"presses"` // how many it may take to pass the element's own parts
}

func (r *run) keyboard() (Result, error) {
	const shortPage = 100 // stops; a longer page is not walked backwards too
	v := r.open("")
	defer v.close()
	v.settle(2 * time.Second)
	stops, trap := v.walk(false)
	if trap != "" {
		return fail("Tab is trapped at %s", trap), v.err
	}
	if stops <= shortPage {
		if _, trap = v.walk(true); trap != "" {
			return fail("Shift+Tab is trapped at %s", trap), v.err
		}
	}
	if missed := ask[[]string](v, "unreached()"); len(missed) > 0 {
		return fail("Tab does not reach what reacts to a click: %s", few(missed)), v.err
	}
	return pass("Tab reaches everything that reacts to a click, in %s, with no trap",
		plain.Count(stops, "stop")), v.err
}

// walk presses Tab from one end of the page to the other. It is trapped if it
// keeps returning to the same elements, even after Escape.
func (v *visit) walk(back bool) (stops int, trap string) {
	const shift, tab, escape, endless = 8, 9, 27, 1000
	key := input.DispatchKeyEventParams{Key: "Tab", Code: "Tab", WindowsVirtualKeyCode: tab}
	if back {
		key.Modifiers = shift
	}
	ask[bool](v, fmt.Sprintf("enter(%t)", back))
	for stale, escaped := 0, false; v.err == nil && stops < endless; {
		v.press(key)
		switch at := ask[stop](v, "focus()"); {
		case at.End:
			return stops, ""
		case at.New:
			stops, stale, escaped, trap = stops+1, 0, false, at.Name
		case stale < at.Presses:
			stale++
		case at.Modal:
			return stops, ""
		case escaped:
			if trap == "" {
				trap = at.Name
			}
			return stops, trap
		default:
			v.press(input.DispatchKeyEventParams{Key: "Escape", Code: "Escape",
				WindowsVirtualKeyCode: escape})
			stale, escaped = 0, true
		}
	}
	return stops, ""
}

func (v *visit) press(key input.DispatchKeyEventParams) {
	for _, key.Type = range []input.DispatchKeyEventType{"rawKeyDown", "keyUp"} {
		_, err := chromedp.Call(v.ctx, input.DispatchKeyEvent, key)
		v.check(err)
	}
}
