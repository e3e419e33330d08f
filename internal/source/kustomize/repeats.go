package kustomize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A repeatedKey is a key that a patch's file has twice, with different values. kustomize uses one of them if the object
// has the key already, and otherwise makes an object that it cannot print.
type repeatedKey struct {
	at   placed.Value
	path fieldpath.Path
}

const repeatHint = "merge the two into one"

func (b *build) repeatedKeys() (keys []repeatedKey) {
	for _, folder := range slices.Sorted(maps.Keys(b.layers)) {
		for _, entry := range itemsOf(b.layers[folder].kustomization, "patches", "patchesStrategicMerge") {
			for _, d := range b.patchDocuments(folder, entry) {
				for _, repeat := range d.Duplicates() {
					if !repeat.Equal {
						at := placed.At(placed.Of(d).At(repeat.Path).Spot().Key)
						keys = append(keys, repeatedKey{at, repeat.Path})
					}
				}
			}
		}
	}
	return keys
}

func (b *build) reportRepeatedKeys() {
	for _, key := range b.repeatedKeys() {
		message := key.path.String() + " is given twice in this patch, and one of the two is lost"
		b.target.Report(rule.DuplicateValue, key.at, message, repeatHint)
	}
}

// refuseUnprintable reports an object that kustomize has built and cannot print.
func (b *build) refuseUnprintable(id resid.ResId) {
	if keys := b.repeatedKeys(); keys != nil {
		b.refuse(keys[0].at, "kustomize fails: "+keys[0].path.String()+" is given twice in this patch", repeatHint)
	} else {
		b.refuse(b.top.kustomization, fmt.Sprintf("%s %s cannot be written as JSON", id.Kind, id.Name),
			"put keys that are not text in quotes")
	}
}

// patchDocuments returns the documents of the file that an entry of patches names. It returns none for an inline patch,
// and for a JSON patch, which is a list.
func (b *build) patchDocuments(folder string, entry placed.Value) []*renderer.Document {
	file, err := b.Repository.Resolve(folder, cmp.Or(entry.Text("path"), entry.Text()))
	if err != nil || !b.Repository.IsFile(file) {
		return nil
	}
	documents, _ := b.Repository.Documents(file) // the build reports a file that cannot be read
	isList := func(v placed.Value) bool { return v.Items() != nil }
	isBroken := slices.ContainsFunc(documents, (*renderer.Document).Broken)
	if isBroken && slices.ContainsFunc(b.Repository.Values(file), isList) {
		return nil
	}
	return documents
}
