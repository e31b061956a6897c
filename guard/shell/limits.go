package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Bounds on what the expansion library is given, since it has none of its own
// for these, and on patches.
const (
	maxBraces    = 1000   // opened in one word, outside quotes
	maxOperators = 10_000 // in the sums of one word
	maxPatched   = 20_000 // files in one patch
	maxName      = 4096   // bytes in the name of one of them
)

// splitFields is [expand.Fields], stopped as soon as the reading is over a limit.
func (r *reader) splitFields(cfg *expand.Config, w *syntax.Word) (found []string, err error) {
	braces := 0
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	if braces > maxBraces {
		refuse("a word of the command opens over 1000 braces; quote it, or put it in a script")
	}
	for field, err := range expand.FieldsSeq(cfg, w) {
		if err != nil {
			return nil, err
		}
		r.spend(len(field) + 64)
		found = append(found, field)
	}
	return found, nil
}

// maxLength estimates, from above, how many bytes a part of a word can expand to.
func (x *expansion) maxLength(node syntax.Node) (bytes float64) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			bytes += float64(len(node.Value))
		case *syntax.SglQuoted:
			bytes += float64(len(node.Value))
		case *syntax.CmdSubst:
			bytes += maxText
			return false
		case *syntax.ParamExp:
			length := 1.0
			if node.Param != nil {
				v, _ := x.s.get(x.disk, node.Param.Value)
				length += float64(len(v.Str) + len(v.List))
				for _, s := range v.List {
					length += float64(len(s))
				}
			}
			if node.Repl != nil && node.Repl.All && node.Repl.With != nil {
				bytes += length * (1 + x.maxLength(node.Repl.With))
				return false
			}
			bytes += length
		}
		return true
	})
	return bytes
}
