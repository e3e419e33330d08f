package kustomize

import (
	"path"
	"slices"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// These functions edit a kustomization, as Flux and Argo CD do before they build it.

// Set overwrites a field, unless the value is missing or empty.
func Set(kustomization placed.Value, field string, value placed.Value) placed.Value {
	if !value.Exists() || value.Data == any("") {
		return kustomization
	}
	return kustomization.With(field, value)
}

// Append adds entries to the end of a list field.
func Append(kustomization placed.Value, field string, entries ...placed.Value) placed.Value {
	if len(entries) == 0 {
		return kustomization
	}
	return kustomization.WithItems(field, append(kustomization.Items(field), entries...))
}

// AppendComponents adds the components that a spec lists to the kustomization of a folder. It skips those
// that do not exist if the spec has ignoreMissingComponents.
func AppendComponents(kustomization, spec placed.Value, r *deploy.Repository, folder string) placed.Value {
	components := slices.DeleteFunc(spec.Items("components"), func(component placed.Value) bool {
		return spec.Is("ignoreMissingComponents") && !r.IsFolder(path.Join(folder, component.Text()))
	})
	return Append(kustomization, "components", components...)
}

// Replace replaces the entries of a list field that have the same names, and appends the others.
func Replace(kustomization placed.Value, field string, entries ...placed.Value) placed.Value {
	if len(entries) == 0 {
		return kustomization
	}
	all := kustomization.Items(field)
	for _, entry := range entries {
		hasSameName := func(other placed.Value) bool { return other.Text("name") == entry.Text("name") }
		if i := slices.IndexFunc(all, hasSameName); i >= 0 {
			all[i] = entry
		} else {
			all = append(all, entry)
		}
	}
	return kustomization.WithItems(field, all)
}
