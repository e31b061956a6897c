package shell

import "strings"

// A zshValue is what a parameter or a command substitutes: one string, or an array.
type zshValue struct {
	items      []string
	isArray    bool
	isPattern  bool // the items are patterns, so their globs count
	keepsEmpty bool // an empty item is a word
}

func single(s string) zshValue { return zshValue{items: []string{s}} }

func mapped(items []string, f func(string) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func (v zshValue) patterns() []string {
	if v.isPattern {
		return v.items
	}
	return mapped(v.items, escape)
}

func (v zshValue) plain() []string {
	if v.isPattern {
		return mapped(v.items, unescaped)
	}
	return v.items
}

// each changes every item. One that was unknown stays so.
func (v zshValue) each(change func(string) string) zshValue {
	return zshValue{isArray: v.isArray, items: mapped(v.plain(), func(item string) string {
		if out := change(item); unknown(out) || !unknown(item) {
			return out
		}
		return anything
	})}
}

func (z zshExpander) joined(v zshValue) string {
	ifs, _ := z.s.get(z.disk, "IFS")
	if !ifs.Set {
		ifs.Str = " "
	}
	return z.glue(v.plain(), ifs.Str[:min(1, len(ifs.Str))])
}

func (z zshExpander) glue(items []string, separator string) string {
	z.spend(len(items) * len(separator))
	return strings.Join(items, separator)
}
