package validate

import (
	"maps"
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// duplicateObject reports an object that is in the release twice. Creating it a second time fails, and a second
// patch or apply silently overwrites the first. Hooks are exempt, because Helm recreates a hook each time it runs.
func duplicateObject(b *releaseIndex, m *Member) []Problem {
	copies := b.byIdentity[m.ID]
	if len(copies) < 2 || m.name == "" || m.hooks != nil {
		return nil
	}
	first := slices.IndexFunc(copies, func(other *Member) bool { return other.hooks == nil })
	if copies[first] == m {
		return nil
	}
	p := Problem{Rule: rule.DuplicateObject, Path: namePath, AtKey: true}
	p.Hint = "give one of them another name, or render only one"
	if m.content == copies[first].content {
		p.Warning = !m.created
		p.Message = m.String() + " is in the release twice"
	} else {
		p.Message = m.String() + " is in the release twice, and the copies differ"
	}
	return []Problem{p}
}

// contentHash hashes the object for comparing copies. It ignores the annotation that names the source
// file, and the namespace, which one copy may leave to the default.
func (r *resource) contentHash() uint64 {
	metadata := maps.Clone(fieldpath.As[map[string]any](r.object, "metadata"))
	annotations := maps.Clone(fieldpath.As[map[string]any](metadata, "annotations"))
	delete(annotations, annotation.Filename)
	delete(metadata, "annotations")
	delete(metadata, "namespace")
	rest := maps.Clone(r.object)
	delete(rest, "metadata")
	return fieldpath.Hash([]any{rest, metadata, annotations})
}
