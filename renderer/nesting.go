package renderer

import (
	"errors"

	"helm-validate/internal/base/yamldoc"
)

// checkNesting holds values to the limit of documents. Helm has none, and merging and
// printing them takes time that grows with the square of their depth.
func checkNesting(file *File, values map[string]any) error {
	if !yamldoc.TooDeep(values) {
		return nil
	}
	return valuesFailure(file, nil, errors.New(yamldoc.NestedTooDeep))
}
