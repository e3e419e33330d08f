package validate

import (
	"cmp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/validate/internal/catalog"
)

const refusedByApply = "Helm 4's server-side apply refuses it"

// checkListKeys reports list items with the same key, such as two env entries with one name. A plain create keeps
// both, but a server-side apply refuses them.
func (v *Validator) checkListKeys(m manifest, schema *catalog.Schema) []Problem {
	var problems []Problem
	eachList(m.object, schema, func(at Path, items []any, list *catalog.Schema) {
		for _, index := range repeatedItems(items, list) {
			problems = append(problems, v.repeated(m, at.Item(index), list))
		}
	})
	return problems
}

// eachList calls found for every list of an object that the schema describes. found must not keep the path, whose
// memory is reused.
func eachList(object map[string]any, schema *catalog.Schema, found func(at Path, items []any, list *catalog.Schema)) {
	var visit func(Path, any, *catalog.Schema)
	visit = func(at Path, value any, schema *catalog.Schema) {
		if schema == nil || schema.Properties == nil && schema.Items == nil {
			return
		}
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				visit(append(at, fieldpath.Step{Key: key}), child, schema.Properties[key])
			}
		case []any:
			found(at, value, schema)
			for i, item := range value {
				visit(append(at, fieldpath.Step{Index: i, InList: true}), item, schema.Items)
			}
		}
	}
	visit(make(Path, 0, usualDepth), object, schema)
}

// repeatedItems returns the indexes of the items that have the same key as an earlier item.
func repeatedItems(items []any, list *catalog.Schema) (repeated []int) {
	if len(items) < 2 || list.ListKeys == nil && list.ListType != "set" {
		return nil
	}
	seen := make(map[string]bool, len(items))
	for i, item := range items {
		identity, named := fieldpath.Text(item)
		for _, key := range list.ListKeys {
			part, present := fieldpath.Text(fieldpath.As[any](item, key))
			identity, named = identity+"\x00"+cmp.Or(part, list.Items.Properties[key].Default), named || present
		}
		if named && seen[identity] {
			repeated = append(repeated, i)
		}
		seen[identity] = true
	}
	return repeated
}

func (v *Validator) repeated(m manifest, item Path, list *catalog.Schema) Problem {
	path := item
	if len(list.ListKeys) > 0 {
		path = item.Child(list.ListKeys[0])
	}
	what := strings.TrimSpace("duplicate entry "+m.show(path)) + " of " + item.Field()
	if v.options.ServerSideApply {
		return m.problem(DuplicateEntry, path, what, refusedByApply)
	}
	return m.problem(DuplicateEntry, path, what, "Helm 3 keeps both, and Helm 4 refuses it").asWarning()
}
