package capture

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// This file sends keys and mouse buttons, with the events that a person's would cause.

// A modifier is a key that is held down for another.
type modifier struct {
	key string
	bit kb.Modifier
}

var modifiers = map[string]modifier{
	"shift": {kb.Shift, kb.ModifierShift}, "ctrl": {kb.Control, kb.ModifierCtrl},
	"control": {kb.Control, kb.ModifierCtrl},
	"alt":     {kb.Alt, kb.ModifierAlt}, "meta": {kb.Meta, kb.ModifierMeta},
}

// parseKey reads a key such as "a", "Enter" or "Shift+Tab".
func parseKey(name string) (key rune, held []modifier, err error) {
	for {
		before, rest, _ := strings.Cut(name, "+")
		m, known := modifiers[strings.ToLower(before)]
		if !known || rest == "" {
			break
		}
		name, held = rest, append(held, m)
	}
	if runes := []rune(name); len(runes) == 1 {
		return runes[0], held, nil
	}
	for r, k := range kb.Keys {
		if !k.Shift && strings.EqualFold(k.Code, name) {
			return r, held, nil
		}
	}
	return 0, nil, fmt.Errorf("there is no key %.40q; give one character, or a name such as "+
		"Enter, Escape, Space, ArrowDown or Shift+Tab", name)
}

// keyDown returns the event of a key going down. It carries the key's text, so that the browser
// decides what follows: a page that cancels the key down gets no key press, and no input.
func keyDown(r rune, held kb.Modifier) input.DispatchKeyEventParams {
	if held&kb.ModifierShift != 0 && r <= unicode.MaxASCII {
		r = unicode.ToUpper(r)
	}
	k := cmp.Or(kb.Keys[r], &kb.Key{Key: string(r), Text: string(r), Print: true})
	if k.Shift {
		held |= kb.ModifierShift
	}
	e := input.DispatchKeyEventParams{
		Type: "rawKeyDown", Key: k.Key, Code: k.Code, WindowsVirtualKeyCode: k.Windows,
		Modifiers: int64(held),
	}
	if k.Print && held&^kb.ModifierShift == 0 {
		e.Type, e.Text, e.UnmodifiedText = "keyDown", k.Text, k.Text
	}
	return e
}

// press presses the modifiers and then the key, and lets them go in the opposite order.
func press(ctx context.Context, key rune, held ...modifier) error {
	var events []input.DispatchKeyEventParams
	var bits kb.Modifier
	for _, m := range held {
		bits |= m.bit
		events = append(events, keyDown([]rune(m.key)[0], bits))
	}
	events = append(events, keyDown(key, bits))
	for i, up := range slices.Backward(events) {
		if up.Type, up.Text, up.UnmodifiedText = "keyUp", "", ""; i < len(held) {
			up.Modifiers &^= int64(held[i].bit)
		}
		events = append(events, up)
	}
	for _, e := range events {
		if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, e); err != nil {
			return err
		}
	}
	return nil
}

func typeText(ctx context.Context, text string) error {
	for _, r := range strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text) {
		if err := press(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// point moves the mouse onto an element, and clicks that many times.
func point(ctx context.Context, at element, clicks int64) error {
	events := []input.DispatchMouseEventParams{{Type: "mouseMoved"}}
	for n := range clicks {
		events = append(events,
			input.DispatchMouseEventParams{Type: "mousePressed", Button: "left", ClickCount: n + 1},
			input.DispatchMouseEventParams{Type: "mouseReleased", Button: "left", ClickCount: n + 1})
	}
	for _, e := range events {
		e.X, e.Y = at.X, at.Y
		if _, err := chromedp.Call(ctx, input.DispatchMouseEvent, e); err != nil {
			return err
		}
	}
	return nil
}
