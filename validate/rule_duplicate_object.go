package validate

import (
	"maps"
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// duplicateObject finds an object that a release has twice. A second create fails, and a
// second patch or apply wins without a word. A hook is made anew each time, so it may repeat.
func duplicateObject(b *bundle, m *Member) []Problem {
	copies := b.byIdentity[m.id]
	if len(copies) < 2 || m.name == "" || m.hooks != nil {
		return nil
	}
	first := slices.IndexFunc(copies, func(other *Member) bool { return other.hooks == nil })
	if copies[first] == m {
		return nil
	}
	p := Problem{Rule: rule.DuplicateObject, Path: namePath, AtKey: true, Hint: "give one of them another name, or render only one"}
	if m.content == copies[first].content {
		p.Warning, p.Message = !m.created, m.String()+" is in the release twice"
	} else {
		p.Message = m.String() + " is in the release twice, and the copies differ"
	}
	return []Problem{p}
}

// contentHash leaves out what differs only by where a copy was written.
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
