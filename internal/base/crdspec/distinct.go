package crdspec

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
)

// Distinct returns CRDs without repeats. It keeps the last copy of each, because a later CRD replaces an earlier one.
func Distinct(crds []map[string]any) (distinct []map[string]any) {
	if len(crds) < 2 {
		return crds
	}
	seen := map[uint64]bool{}
	for _, crd := range slices.Backward(crds) {
		if hash := fieldpath.Hash(crd); !seen[hash] {
			seen[hash] = true
			distinct = append(distinct, crd)
		}
	}
	slices.Reverse(distinct)
	return distinct
}
