package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Past one of these limits, the command or patch is refused.
const (
	maxText      = 1 << 20  // bytes in a command, or in a value that it builds
	maxDepth     = 64       // nested statements, functions and shells
	maxSteps     = 300_000  // statements read, with loops unrolled
	maxWork      = 64 << 20 // bytes of variables expanded
	maxBraces    = 1000     // opened in one word, outside quotes; the library has no such limit
	maxOperators = 10_000   // in the arithmetic of one word; the library has no such limit
	maxPatched   = 20_000   // files in one patch
	maxName      = 4096     // bytes in the name of one of them
)

// Past one of these limits, the reading is less exact.
const (
	maxEntries = 20_000 // folder entries listed; the rest count as one unknown name
	maxStates  = 8      // possible states kept apart; in merged ones, what differs is unknown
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

// maxLength returns an upper bound on the bytes that a part of a word can expand to.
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
