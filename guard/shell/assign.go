package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// assign reads name=value in any of its forms.
func (r *reader) assign(s *state, as *syntax.Assign) {
	name := as.Name.Value
	old, known := s.get(r.disk, name)
	var value expand.Variable
	switch {
	case s.zsh.on && as.Index != nil && (as.Array != nil || as.Append || old.Kind == expand.String):
		zshExpander{r, s}.skip(as) // it changes part of a string, or the length of an array
		value = array([]string{anything})
	case s.zsh.on && as.Index == nil && as.Array == nil && as.Append && old.Kind == expand.Indexed:
		value = array(append(slices.Clip(old.List), r.literal(s, as.Value)))
	case as.Array != nil:
		value = expand.Variable{Set: true, Kind: expand.Indexed}
		if old.Kind == expand.Associative {
			value.Kind = old.Kind
		}
		if as.Append {
			value.List, value.Map = old.List, old.Map
			if s.zsh.on && old.Kind == expand.String {
				value.List = []string{old.Str}
			}
		}
		for _, elem := range as.Array.Elems {
			if elem.Index != nil {
				value = r.setElement(s, value, elem.Index, r.literal(s, elem.Value))
			} else {
				value.List = append(slices.Clip(value.List), r.items(s, elem.Value)...)
			}
		}
		if s.zsh.on && value.Kind == expand.Associative {
			value = withPairs(value)
		}
	case as.Index != nil:
		value = r.setElement(s, old, as.Index, r.literal(s, as.Value))
	case old.Kind == expand.NameRef:
		name, value = old.Str, scalar(r.literal(s, as.Value))
	case as.Append && !known:
		value = scalar(anything + r.literal(s, as.Value))
	case as.Append:
		value = scalar(old.String() + r.literal(s, as.Value))
	default:
		value = scalar(r.literal(s, as.Value))
	}
	r.setVariable(s, name, value)
}

// withPairs moves the words of zsh's h=(key value …) into the map.
func withPairs(v expand.Variable) expand.Variable {
	entries := map[string]string{}
	maps.Copy(entries, v.Map)
	for pair := range slices.Chunk(v.List, 2) {
		entries[pair[0]] = pair[len(pair)-1]
	}
	return expand.Variable{Set: true, Kind: v.Kind, Map: entries}
}

func (r *reader) setVariable(s *state, name string, value expand.Variable) {
	if unknown(name) || s.zsh.on && listed(zshSpecials, name) ||
		listed("CDPATH GLOBIGNORE BASH_ENV PWD GIT_DIR GIT_WORK_TREE TAR_OPTIONS", name) {
		r.markUnsure() // these change what later commands mean
	}
	r.noteGitVariable(name, value.Str)
	if _, inherited := r.disk.LookupEnv(name); inherited {
		value.Exported = true
	}
	s.set(name, value)
}

func (r *reader) setElement(
	s *state, v expand.Variable, index syntax.ArithmExpr, value string,
) expand.Variable {
	if key, ok := index.(*syntax.Word); ok && v.Kind == expand.Associative {
		entries := map[string]string{}
		maps.Copy(entries, v.Map)
		entries[r.literal(s, key)] = value
		return expand.Variable{Set: true, Kind: v.Kind, Map: entries}
	}
	i, ok := r.number(s, index)
	list := slices.Clone(v.List)
	if s.zsh.on {
		i-- // its arrays start at 1
	}
	switch {
	case ok && i >= 0 && i < len(list):
		list[i] = value
	case ok && i == len(list):
		list = append(list, value)
	default:
		list = []string{anything}
	}
	return array(list)
}

// declare reads export, local, declare, readonly and typeset.
func (r *reader) declare(s *state, cmd *syntax.DeclClause) {
	flags := ""
	if cmd.Variant.Value == "export" {
		flags = "x"
	}
	for _, as := range cmd.Args {
		if as.Name != nil {
			r.declareOne(s, cmd.Variant.Value, flags, as)
			continue
		}
		for _, word := range r.items(s, as.Value) {
			name, value, assigns := strings.Cut(word, "=")
			if strings.HasPrefix(word, "-") {
				flags += word
			} else if assigns || unknown(word) {
				r.setVariable(s, name, scalar(value))
			}
		}
	}
	s.status = passed
}

func (r *reader) declareOne(s *state, variant, flags string, as *syntax.Assign) {
	name := as.Name.Value
	has := func(letters string) bool { return strings.ContainsAny(flags, letters) }
	if variant != "export" && variant != "readonly" && !has("gpf") { // a local
		s.shadowed = s.save(s.shadowed, name)
	}
	switch {
	case has("A"):
		s.set(name, expand.Variable{Kind: expand.Associative})
	case s.zsh.on && as.Naked && has("a") && (s.inFunction || findVar(s.vars, name) == nil):
		s.set(name, array(nil))
	case as.Naked && variant == "local",
		as.Naked && s.zsh.on && s.inFunction && variant != "export" && !has("gp"):
		s.set(name, expand.Variable{})
	}
	if !as.Naked {
		r.assign(s, as)
	}
	v := findVar(s.vars, name)
	if v == nil {
		return
	}
	value := v.Variable
	value.Exported = value.Exported || has("x")
	if has("n") && !has("x") {
		value.Kind = expand.NameRef
	}
	if has("ilur") || s.zsh.on && has("UTLRZEF") || variant == "readonly" {
		r.guess() // these alter or reject later assignments, which the reader does not model
	}
	s.set(name, value)
}
