package validate

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate/internal/catalog"
)

// This file reports a reference that an edit has changed from a name that the repository still has, to one that no
// other file has. It needs no knowledge of what makes the object.

// changedToUnknown checks a reference to a built-in kind that nothing is known to make.
func (l lookup) changedToUnknown() []Problem {
	countFilesWith, installed := l.from.surroundings.CountFilesWith, l.from.installed
	refersTo := func(m *Member, id referent.ID) bool {
		return slices.ContainsFunc(m.references, func(r reference) bool { return r.to == id })
	}
	if countFilesWith == nil || installed == nil || refersTo(installed, l.to) {
		return nil
	}
	for _, old := range installed.references {
		isReplaced := slices.Equal(old.path, l.path) && !refersTo(l.from, old.to)
		if old.to.Kind != l.to.Kind || !isReplaced && !spelling.IsTypo(l.to.Name, old.to.Name) {
			continue
		} else if leadsNowhere(countFilesWith, old.to.Name, l.to.Name) {
			return []Problem{l.unknown(rule.UnmatchedName, inNoOtherFile).withHint(changedNameHint)}
		}
	}
	return nil
}

const (
	inNoOtherFile = "no other file of the repository has this name"
	// changedNameHint does not quote the earlier name, because only the current revision's secrets are redacted.
	changedNameHint = "the earlier revision has another name here; go back to that, or create the object"
)

// leadsNowhere reports whether only the edited file has the new name, while some file still has the old one.
func leadsNowhere(countFilesWith func(string) int, before, after string) bool {
	return countFilesWith(after) == 1 && countFilesWith(before) > 0
}

// checkedElsewhere lists the references of custom resources that other rules resolve.
var checkedElsewhere = []string{"sourceRef", "chartRef", "scaleTargetRef"}

// changedCustomReference checks the fields of a custom resource that are named like references, as issuerRef.name and
// folderRef are.
func changedCustomReference(r *resource) (problems []Problem) {
	countFilesWith := r.Surroundings.CountFilesWith
	if countFilesWith == nil || r.Replaces == nil || catalog.BuiltinGroup(r.id.Group) {
		return nil
	}
	for path, value := range fieldpath.Walk(r.object) {
		field := path.Field()
		if field == "name" && !path.Parent().Within(metadataPath) {
			field = path.Parent().Field()
		}
		// The values of a release belong to its chart, and an edit to a list may only have moved the items.
		isReference := strings.HasSuffix(field, "Ref") && !slices.Contains(checkedElsewhere, field) &&
			!slices.ContainsFunc(path, func(step fieldpath.Step) bool { return step.InList || step.Key == "values" })
		name, old := fieldpath.As[string](value), fieldpath.As[string](path.At(r.Replaces))
		if isReference && name != "" && old != "" && name != old && leadsNowhere(countFilesWith, old, name) {
			p := r.warn(rule.UnmatchedName, slices.Clone(path), "unknown "+field+" "+quote(name), inNoOtherFile)
			problems = append(problems, p.withHint(changedNameHint))
		}
	}
	return problems
}
