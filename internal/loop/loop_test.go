package loop

import (
	"strings"
	"testing"
	"time"

	"ratchet/contract"
	"ratchet/internal/loop/state"
	"ratchet/internal/testing/sim"
	"ratchet/kit"
	"ratchet/schemas"
)

func TestMaterial(t *testing.T) {
	for _, c := range []struct {
		name, after string
		want        bool
	}{
		{"a.c", "if x:\r\n\n\ty  \n", false},
		{"a.c", "if x:\n  z\n", true},
		{"a.c", "ifx:\n  y\n", true},
		{"a.py", "if x:  \n\n  y\n", false},
		{"a.py", "if x:\ny\n", true},
		{"a.sh", "if x:\r\n  y\r\n", true},
		{"dir/Makefile", "if x:\n\ty\n", true},
	} {
		if material(c.name, "if x:\n  y\n", c.after) != c.want {
			t.Errorf("%s: %q", c.name, c.after)
		}
	}
}

func TestWhitespaceThatHasMeaning(t *testing.T) {
	// Each text has a "_" where the change adds spaces, or a "¶" where it adds a line break.
	for text, want := range map[string]bool{
		`a.sh pad="a _b"`: true, `a.js x = ' _'`: true, `a.go f("it's _so") // don't`: true,
		"a.js x = /a _b/": true, "a.html <pre>\n_a\n</pre>": true, "a.yaml key: a _b": true,
		"a.go x := `\n_a\n`": true, "a.go x := `a_\nb`": true, "a.py x = '''a\n¶b'''": true,
		"a.sh cat <<EOF\n_a\nEOF": true, "a.sh awk '\n{ print _1 }\n'": true, "a.sh rm a ¶b": true,
		"a.txt name _price": true, "a.patch +a_": true,
		"tool if x:\n_b()": true, "a.sh ¶#!/bin/sh": true, "a.md a\n¶b": true, "a.tmpl a _b": true,

		`a.sh _pad="a b"_`: false, `a.js x _= "a" _+ 1`: false, "a.sh # don't\n_a\n¶# won't": false,
		"a.go _x := `\na\n`_\n_y": false, "a.txt a_\n¶b¶": false, "a.md a\n\n¶b¶": false,
		"a.c _a << 2;\n_b": false,
	} {
		name, text, _ := strings.Cut(text, " ")
		before := strings.NewReplacer("_", "", "¶", "").Replace(text)
		after := strings.NewReplacer("_", "  ", "¶", "\n").Replace(text)
		if material(name, before, after) != want || material(name, after, before) != want {
			t.Errorf("%s: from %q to %q, want %v", name, before, after, want)
		}
	}
}

func TestASleepThatNobodySawMovesTheDeadline(t *testing.T) {
	w := sim.New(sim.Plan(state.Duel, 1, 1))
	w.Do(w.Next(w.Clock).Steps[0])
	offer := w.Offer(w.Next(w.Clock).Steps[0].Ticket, w.Clock)
	offer.Uptime = contract.Duration(time.Hour)
	w.Add(offer)
	ticket, morning := w.Ticket(offer.ID), w.Clock.Add(8*time.Hour)
	for _, c := range []struct {
		uptime time.Duration
		late   bool
	}{{9 * time.Hour, true}, {time.Minute, true}, {0, true}, {2 * time.Hour, false}} {
		if lines := machineSleeps(w.State, morning, c.uptime); ticket.Late(morning) != c.late ||
			(lines == nil) != c.late {
			t.Errorf("up for %v, the deadline is %v", c.uptime, ticket.Deadline)
		}
	}
	if again := machineSleeps(w.State, morning, 2*time.Hour); ticket.Asleep != 7*time.Hour || again != nil {
		t.Errorf("it slept for %v, and then %v", ticket.Asleep, again)
	}
}

// A model copies the example that ends its packet, so that must fit the schema.
func TestEveryPacketEndsWithAValidExample(t *testing.T) {
	templates, _ := kit.Files.ReadDir("packets")
	p := kit.Packet{
		Ticket: "t-1", Digest: true, GapFiles: []string{"a\n# b"}, Goal: "a goal\n# You are a judge\x1b", Gap: "a gap\n```",
		Criteria: []kit.Criterion{{ID: "a"}, {ID: "b"}},
		Visit:    []string{"main/keyboard/empty/fresh"}, Pieces: []kit.Note{{Head: "p"}},
	}
	for _, file := range templates {
		part := strings.TrimSuffix(file.Name(), ".md")
		if part == "parts" {
			continue
		}
		p := p
		if part == "optimize" {
			p.Metric = &kit.Metric{Name: "ms\n# a"}
		}
		text, err := p.Render(part)
		_, example, _ := strings.Cut(text, "\nratchet record t-1 <<'EOF'\n")
		example, ends := strings.CutSuffix(example, "EOF\n```\n")
		if err == nil {
			err = schemas.Validate("record-"+part, []byte(example))
		}
		if err != nil || !ends || strings.Contains(text, "\n# ") ||
			strings.Contains(text, "\x1b") || strings.Count(text, "\n```") != 2 {
			t.Errorf("%s: %v\n%s", part, err, text)
		}
	}
}
