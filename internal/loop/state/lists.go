package state

import "slices"

// Each returns what f gives for each item. The result is never nil.
func Each[T, U any](list []T, f func(T) U) []U {
	all := make([]U, len(list))
	for i, item := range list {
		all[i] = f(item)
	}
	return all
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// find returns the first item that matches, or the zero value.
func find[T any](list []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		found = list[i]
	}
	return found
}

// last returns the last item, or the zero value.
func last[T any](list []T) (item T) {
	if len(list) > 0 {
		item = list[len(list)-1]
	}
	return item
}
