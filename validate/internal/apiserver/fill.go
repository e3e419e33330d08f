package apiserver

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// fill sets a typed value from decoded JSON, like apimachinery's FromUnstructured. That function visits every field
// of every struct, which takes nearly as long as all of validation. fill visits only the keys that are present.
func fill(target reflect.Value, value any) error {
	if value == nil {
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if target.Kind() == reflect.Struct {
		return fillStruct(target, value)
	}
	switch value := value.(type) {
	case map[string]any:
		if target.Kind() == reflect.Map {
			return fillMap(target, value)
		}
	case []any:
		if target.Kind() == reflect.Slice {
			return fillSlice(target, value)
		}
	case string:
		if target.Kind() == reflect.String {
			target.SetString(value)
			return nil
		}
	case bool:
		if target.Kind() == reflect.Bool {
			target.SetBool(value)
			return nil
		}
	case int64:
		if target.CanInt() && !target.OverflowInt(value) {
			target.SetInt(value)
			return nil
		}
	}
	return fillFromJSON(target, value)
}

func fillStruct(target reflect.Value, value any) error {
	fields, isMap := value.(map[string]any)
	indexes := fieldIndexes(target.Type())
	if !isMap || indexes == nil {
		return fillFromJSON(target, value)
	}
	for key, field := range fields {
		if index, known := indexes[key]; known {
			if err := fill(target.FieldByIndex(index), field); err != nil {
				return err
			}
		}
	}
	return nil
}

func fillMap(target reflect.Value, entries map[string]any) error {
	target.Set(reflect.MakeMapWithSize(target.Type(), len(entries)))
	key, entry := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
	for name, value := range entries {
		key.SetString(name)
		entry.SetZero()
		if err := fill(entry, value); err != nil {
			return err
		}
		target.SetMapIndex(key, entry)
	}
	return nil
}

func fillSlice(target reflect.Value, items []any) error {
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := fill(target.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

// fillFromJSON is the slow path, through encoding/json. It handles floats, byte slices and types with
// their own UnmarshalJSON, and it produces the error message for a value of the wrong type.
func fillFromJSON(target reflect.Value, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, target.Addr().Interface())
}

var indexesByType sync.Map

// fieldIndexes returns the indexes of a struct's fields by their JSON names. It returns nil for a
// struct with its own UnmarshalJSON, such as a Quantity.
func fieldIndexes(structure reflect.Type) map[string][]int {
	if known, seen := indexesByType.Load(structure); seen {
		return known.(map[string][]int)
	}
	var indexes map[string][]int
	if !reflect.PointerTo(structure).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		indexes = map[string][]int{}
		for field := range structure.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				indexes[name] = field.Index
			} else if field.Anonymous {
				for name, inner := range fieldIndexes(field.Type) {
					indexes[name] = slices.Concat(field.Index, inner)
				}
			}
		}
	}
	indexesByType.Store(structure, indexes)
	return indexes
}
