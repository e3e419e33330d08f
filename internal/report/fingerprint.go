package report

import (
	"crypto/sha256"
	"fmt"

	"helm-validate/internal/finding"
)

// fingerprints counts the findings of one report that differ only in their lines.
type fingerprints map[string]int

// next returns a fingerprint that is unique in the report, and that does not change when lines shift.
func (seen fingerprints) next(f finding.Finding) string {
	f = f.WithoutRandomNames()
	identity := fmt.Sprintln(inRepository(f.Location.File), f.Rule, f.Resource, f.Path, f.Message)
	if seen[identity]++; seen[identity] > 1 {
		identity += fmt.Sprint(seen[identity])
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))
}
