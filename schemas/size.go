package schemas

// maxValues bounds what is validated, since each value can have several faults.
const maxValues = 20_000

// count returns how many values decoded JSON holds, itself included.
func count(value any) int {
	n := 1
	switch value := value.(type) {
	case []any:
		for _, v := range value {
			n += count(v)
		}
	case map[string]any:
		for _, v := range value {
			n += count(v)
		}
	}
	return n
}
