package validate

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/spelling"
)

// missingKey finds a key that a pod needs from the release's own ConfigMap or Secret.
// An object with no data at all is there to be filled by something else.
func missingKey(b *bundle, m *member) []Problem {
	var problems []Problem
	for _, r := range m.references() {
		source := b.named(r.kind, r.name, m)
		if source == nil || source.Invalid || fieldpath.As[string](source.object, "type") == "kubernetes.io/service-account-token" {
			continue
		}
		var keys []string
		for _, section := range []string{"data", "stringData", "binaryData"} {
			keys = slices.AppendSeq(keys, maps.Keys(fieldpath.As[map[string]any](source.object, section)))
		}
		for _, pattern := range []string{"key", "items[].key"} {
			for path, wanted := range m.each(r.path.Parent(), pattern) {
				if key := fieldpath.As[string](wanted); len(keys) > 0 && !slices.Contains(keys, key) {
					p := m.warn("missing-key", path, "unknown key "+quote(key), fmt.Sprintf("%s does not have it, so the pod will not start", source))
					problems = append(problems, p.suggesting(spelling.Nearest(key, slices.Values(keys))))
				}
			}
		}
	}
	return problems
}
