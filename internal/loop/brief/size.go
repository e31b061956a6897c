package brief

import (
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	maxItems    = 20_000 // keys and values in a file
	maxField    = 1024   // bytes in a key, with those of the tables around it
	maxProblems = 200    // problems reported at once
)

// oversize says which limit a TOML file is over, if any, and at which line. It runs before
// decoding, whose time is quadratic in both sizes. Bad syntax is left to the decoder.
func oversize(data []byte) (line int, fault string) {
	var p unstable.Parser
	p.Reset(data)
	var size extent
	for table := 0; p.NextExpression(); {
		e := p.Expression()
		if e.Kind == unstable.KeyValue {
			size.add(e, table)
		} else {
			table = size.key(e, 0)
		}
		switch {
		case size.longest > maxField:
			fault = fmt.Sprintf("a key is over %d bytes, with the tables and lists around it; "+
				"shorten or flatten it", maxField)
		case size.items > maxItems:
			fault = fmt.Sprintf("the file has over %d keys and values; shorten it", maxItems)
		default:
			continue
		}
		keys := e.Key()
		keys.Next()
		return p.Shape(keys.Node().Raw).Start.Line, fault
	}
	return 0, ""
}

// An extent is how many items a file has, and the length of its longest field.
type extent struct{ items, longest int }

// key counts the parts of a node's key, and returns the length of its field.
func (x *extent) key(n *unstable.Node, around int) int {
	for keys := n.Key(); keys.Next(); x.items++ {
		around += len(keys.Node().Data) + len(".")
	}
	x.longest = max(x.longest, around)
	return around
}

func (x *extent) add(n *unstable.Node, around int) {
	if n.Kind == unstable.KeyValue {
		around, n = x.key(n, around), n.Value()
	}
	x.items, x.longest = x.items+1, max(x.longest, around)
	for inner := n.Children(); inner.Next(); {
		x.add(inner.Node(), around+len(".0"))
	}
}
