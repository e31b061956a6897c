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
	case as.Array != nil:
		value = expand.Variable{Set: true, Kind: expand.Indexed}
		if old.Kind == expand.Associative {
			value.Kind = old.Kind
		}
		if as.Append {
			value.List, value.Map = old.List, old.Map
		}
		for _, elem := range as.Array.Elems {
			if elem.Index != nil {
				value = r.setElement(s, value, elem.Index, r.literal(s, elem.Value))
			} else {
				value.List = append(slices.Clip(value.List), r.fields(s, elem.Value)...)
			}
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

func (r *reader) setVariable(s *state, name string, value expand.Variable) {
	if unknown(name) ||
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
		for _, word := range r.fields(s, as.Value) {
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
	case as.Naked && variant == "local":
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
	if has("ilur") || variant == "readonly" {
		r.guess() // these alter or reject later assignments, which the reader does not model
	}
	s.set(name, value)
}
