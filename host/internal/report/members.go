package report

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Member is one named value of a JSON object.
type Member struct {
	Name  string
	Value any
}

// An Object is printed as its members, in their order. It serves where the names are known only at run time.
type Object interface {
	Members() []Member
}

// Members returns what [WriteJSON] would print of a struct, a map or an [Object], without
// printing it. For any other value, isObject is false.
func Members(value any) (members []Member, isObject bool) {
	if object, ok := value.(Object); ok {
		return object.Members(), true
	}
	switch v := reflect.Indirect(reflect.ValueOf(value)); v.Kind() {
	case reflect.Struct:
		for _, f := range fieldsOf(v) {
			if !f.omitted {
				members = append(members, Member{f.name, f.value.Interface()})
			}
		}
	case reflect.Map:
		for key, entry := range v.Seq2() {
			members = append(members, Member{key.String(), entry.Interface()})
		}
		slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	default:
		return nil, false
	}
	return members, true
}

// Paths returns a function that names a field of *root as the JSON does, with dots, so
// that the compiler checks each mention of it: path(&r.Steady.MSE) is "steady.mse".
func Paths(root any) (path func(pointer any) string) {
	paths := map[any]string{}
	var note func(v reflect.Value, prefix string)
	note = func(v reflect.Value, prefix string) {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return
		}
		for _, f := range fieldsOf(v) {
			paths[f.value.Addr().Interface()] = prefix + f.name
			note(f.value, prefix+f.name+".")
		}
	}
	note(reflect.ValueOf(root), "")
	return func(pointer any) string {
		if paths[pointer] == "" {
			panic(fmt.Sprintf("the JSON of %T has no such field", root))
		}
		return paths[pointer]
	}
}

type field struct {
	name    string
	value   reflect.Value
	omitted bool
}

// fieldsOf reads a struct's tags as encoding/json/v2 does. The fields of an embedded struct count as its own.
func fieldsOf(v reflect.Value) (fields []field) {
	for declared, value := range v.Fields() {
		name, option, _ := strings.Cut(declared.Tag.Get("json"), ",")
		switch {
		case name == "-":
		case name == "" && declared.Anonymous:
			if inner := reflect.Indirect(value); inner.IsValid() {
				fields = append(fields, fieldsOf(inner)...)
			}
		case declared.IsExported():
			fields = append(fields, field{cmp.Or(name, declared.Name), value, option == "omitzero" && value.IsZero()})
		}
	}
	return fields
}
