package validate

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// missingKey reports a key that a pod needs and that the release's own ConfigMap or Secret lacks. It skips an
// object with no data at all, which something else is expected to fill.
func missingKey(b *releaseIndex, m *Member) []Problem {
	var problems []Problem
	for _, r := range m.references {
		source := b.referent(r)
		if source == nil || source.invalid || len(source.dataKeys) == 0 {
			continue
		}
		for _, key := range r.parts {
			if !slices.Contains(source.dataKeys, key.name) {
				p := m.warn(rule.MissingKey, key.path, "unknown key "+quote(key.name),
					fmt.Sprintf("%s does not have it, so the pod will not start", source)).withEvidence(source.name)
				problems = append(problems, p.suggestNearest(key.name, slices.Values(source.dataKeys)))
			}
		}
	}
	return problems
}

var dataSections = []string{"data", "stringData", "binaryData"}

func (t title) holdsData() bool { return t.is("", "ConfigMap") || t.is("", "Secret") }

// dataKeys returns the keys of a ConfigMap or Secret. It returns nil for a token Secret, which the cluster fills.
func (r *resource) dataKeys() (keys []string) {
	if !r.holdsData() || r.object["type"] == "kubernetes.io/service-account-token" {
		return nil
	}
	for _, section := range dataSections {
		keys = slices.AppendSeq(keys, maps.Keys(fieldpath.As[map[string]any](r.object, section)))
	}
	return keys
}
