package reading

import (
	"slices"
	"strings"

	"ratchet/internal/plain"
)

// This file shares a document's room out, so that a large difference hides no small one.

// A part is a piece of the document that can be cut to fit some room.
type part struct {
	name   string
	size   int // of what differs
	render func(room int) string
}

// cost is the room that text takes. A short line counts as longer, to keep the document within the
// 2,000 lines that an agent's tool reads at once.
func cost(text string) (n int) {
	for line := range strings.Lines(text) {
		n += max(len(line), MaxBytes/2000)
	}
	return n
}

// fit renders as many of the parts as can each have all that they need, or else least.
func fit(parts []part, room, least int) (text string, leftOut []part) {
	var texts []string
	var needs []int
	promised := 0
	for _, p := range parts {
		whole := p.render(MaxBytes)
		if promised += min(cost(whole), least); promised > room {
			break
		}
		texts, needs = append(texts, whole), append(needs, cost(whole))
	}
	for i, share := range divide(needs, room) {
		if share < needs[i] {
			texts[i] = parts[i].render(share)
		}
		if cost(texts[i]) > share { // as one with a very long name may
			texts[i], leftOut = "", append(leftOut, parts[i])
		}
	}
	return strings.Join(texts, ""), append(leftOut, parts[len(texts):]...)
}

// divide meets the small needs in full, and gives the large ones equal shares of the rest.
func divide(needs []int, total int) []int {
	shares, order := make([]int, len(needs)), make([]int, len(needs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return needs[a] - needs[b] })
	for done, i := range order {
		shares[i] = min(needs[i], total/(len(order)-done))
		total -= shares[i]
	}
	return shares
}

// list names as many items as fit, and counts the rest.
func list(items []string, room int) string {
	few := 0
	for room -= len(" and 99999 more"); few < len(items) && len(items[few])+2 <= room; few++ {
		room -= len(items[few]) + 2
	}
	return plain.List(items, few)
}
