package kustomize

import (
	"slices"
	"strings"

	"helm-validate/internal/base/spelling"
	"helm-validate/internal/source/placed"
)

// This file handles the entries of a kustomization that change an object which the build does not have.

// dropOrphans removes the generators and patches that change an object from a skipped entry, such as a remote base.
// They would fail the build, and its local objects would then go unchecked too.
func (b *build) dropOrphans() {
	names := b.localNames()
	mayBeLocal := func(kind, name string) bool {
		// A base may add a prefix or a suffix to the name.
		return slices.ContainsFunc(names[kind], func(local string) bool { return strings.Contains(name, local) })
	}
	for _, l := range b.layers {
		for field, kind := range generatorKinds {
			l.keep(field, func(generator placed.Value) bool {
				return !changesExisting(generator) || mayBeLocal(kind, generator.Text("name"))
			})
		}
		for _, field := range []string{"patchesStrategicMerge", "patches"} {
			l.keep(field, func(entry placed.Value) bool {
				patches := b.patchesOf(l.folder, entry)
				return entry.Get("target").Exists() || len(patches) == 0 ||
					slices.ContainsFunc(patches, func(patch placed.Value) bool {
						name := patch.Text("metadata", "name")
						return name == "" || mayBeLocal(patch.Text("kind"), name)
					})
			})
		}
	}
}

var generatorKinds = map[string]string{"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}

func changesExisting(generator placed.Value) bool {
	return generator.Text("behavior") == "merge" || generator.Text("behavior") == "replace"
}

// localNames returns, by kind, the sorted names that the build's objects have in their files.
func (b *build) localNames() map[string][]string {
	names := map[string][]string{}
	for _, l := range b.layers {
		for _, file := range l.resources {
			for _, object := range b.Repository.Objects(file) {
				names[object.Text("kind")] = append(names[object.Text("kind")], object.Text("metadata", "name"))
			}
		}
		for field, kind := range generatorKinds {
			for _, generator := range slices.DeleteFunc(l.kustomization.Items(field), changesExisting) {
				names[kind] = append(names[kind], generator.Text("name"))
			}
		}
	}
	for _, chart := range b.inflations {
		for _, object := range chart.objects {
			names[object.Text("kind")] = append(names[object.Text("kind")], object.Text("metadata", "name"))
		}
	}
	for _, list := range names {
		slices.Sort(list)
	}
	return names
}

// patchesOf returns the documents of an entry of patches or patchesStrategicMerge.
func (b *build) patchesOf(folder string, entry placed.Value) []placed.Value {
	for _, text := range []placed.Value{entry.Get("path"), entry.Get("patch"), entry} {
		if text.Text() != "" {
			return b.readPatch(folder, text)
		}
	}
	return nil
}

// misnamedPatch returns the name in an entry's patch that is a typo of an object's name, and the name that was meant.
func (b *build) misnamedPatch(entry placed.Value) (name placed.Value, meant string) {
	names := b.localNames()
	for _, patch := range b.patchesOf(b.folderOf(entry), entry) {
		name, others := patch.Get("metadata", "name"), names[patch.Text("kind")]
		if meant := spelling.Nearest(name.Text(), slices.Values(others)); meant != "" &&
			!slices.Contains(others, name.Text()) {
			return name, meant
		}
	}
	return placed.Value{}, ""
}
