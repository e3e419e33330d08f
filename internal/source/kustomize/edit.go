package kustomize

import (
	"slices"

	"helm-validate/internal/source/placed"
)

// These edit a kustomization as Flux and Argo CD do before they build it.

// Set overwrites a field, if there is a value for it.
func Set(kustomization placed.Value, field string, value placed.Value) placed.Value {
	if !value.Exists() || value.Data == any("") {
		return kustomization
	}
	return kustomization.With(field, value)
}

// Append puts entries after those that a list has.
func Append(kustomization placed.Value, field string, entries ...placed.Value) placed.Value {
	if len(entries) == 0 {
		return kustomization
	}
	return kustomization.WithItems(field, append(kustomization.Items(field), entries...))
}

// Replace puts entries in the place of those with the same name, and appends the others.
func Replace(kustomization placed.Value, field string, entries ...placed.Value) placed.Value {
	if len(entries) == 0 {
		return kustomization
	}
	all := kustomization.Items(field)
	for _, entry := range entries {
		if i := slices.IndexFunc(all, func(other placed.Value) bool { return other.Text("name") == entry.Text("name") }); i >= 0 {
			all[i] = entry
		} else {
			all = append(all, entry)
		}
	}
	return kustomization.WithItems(field, all)
}
