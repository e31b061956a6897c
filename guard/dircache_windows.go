package guard

// fewNames lists nothing here, so each path is looked up by itself.
func fewNames(string) (names []string, complete bool) { return nil, false }
