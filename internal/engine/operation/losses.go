package operation

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Some errors do not make Helm fail: it drops an unknown field, a repeated key or a repeated object, and goes on. The
// post-renderer blocks such a loss only if the installed release does not have it too.

// helmAccepts reports whether Helm would carry out the operation in spite of an error.
func (f *predictor) helmAccepts(p judge.Problem) bool {
	switch p.Rule {
	case rule.DuplicateKey, rule.RejectedKind, rule.Unchecked:
		return true
	case rule.DuplicateObject:
		return !f.Checker.IsCreated(p.Document)
	case rule.UnknownField:
		return !f.Applies && f.isValidWithout(p)
	}
	return p.Stage == admission.UserRequested || p.Stage == admission.AfterCreate
}

// isValidWithout reports whether the server accepts an object after dropping its unknown fields. The server refuses the
// object if one of those fields is a misspelling of a required field.
func (f *predictor) isValidWithout(p judge.Problem) bool {
	object := p.Document.Object()
	for path := p.Path; path != nil; {
		object = path.Without(object).(map[string]any)
		problems, _ := f.Checker.Validator.Check(object)
		next := slices.IndexFunc(problems, func(other validate.Problem) bool { return !other.Warning })
		switch {
		case next < 0:
			return true
		case problems[next].Rule != rule.UnknownField || slices.Equal(problems[next].Path, path):
			return false
		}
		path = problems[next].Path
	}
	return false
}

// helmFails reports whether Helm would fail on any of the errors in a result.
func (f *predictor) helmFails(result judge.Result) bool {
	stopsProblem := func(p judge.Problem) bool { return !p.Warning && !f.helmAccepts(p) }
	stopsFailure := func(failure *renderer.Failure) bool { return IsFatal(failure) && failure.Rule != rule.DeletesData }
	return slices.ContainsFunc(result.Problems, stopsProblem) || slices.ContainsFunc(result.Failures, stopsFailure)
}

// downgradeOldLoss turns an error into a warning if this is a post-renderer, Helm would accept
// the object, and the installed release already loses the same data.
func (f *predictor) downgradeOldLoss(p judge.Problem) judge.Problem {
	if f.InPostRenderer && !p.Warning && f.isInstalledToo(p) && f.helmAccepts(p) {
		return asWarning(p, "the installed release has this too")
	}
	return p
}

// isInstalledToo reports whether the installed release has the same problem, and loses the same fields by it.
func (f *predictor) isInstalledToo(p judge.Problem) bool {
	if !rule.Has(p.Rule, rule.DroppedByHelm) {
		return false
	}
	copies := f.installedCopies(p.Document)
	switch {
	case len(copies) == 0:
		return false
	case p.Rule == rule.DuplicateObject:
		return len(copies) > 1
	case p.Rule == rule.UnknownField:
		installed := addFields(fieldSet{}, nil, copies[len(copies)-1].Object())
		return installed.IsSuperset(addFields(fieldSet{}, p.Path, p.Path.At(p.Document.Object())))
	}
	return overwrittenFields(copies[len(copies)-1], nil).IsSuperset(overwrittenFields(p.Document, p.Path))
}

// installedCopies returns the installed documents of an object. The name of a hook often changes
// with each revision, so a hook is also recognised by its kind and its template.
func (f *predictor) installedCopies(d *renderer.Document) (copies []*renderer.Document) {
	identify := f.Checker.Validator.Identify
	id := identify(d.Object())
	for _, old := range f.Installed {
		if old.Head().Name == id.Name && identify(old.Object()) == id {
			copies = append(copies, old)
		}
	}
	if len(copies) > 0 || annotation.Hooks(d.Object()) == nil {
		return copies
	}
	for _, hook := range f.Stored.Hooks {
		for _, old := range renderer.ReadStream(&renderer.File{Text: hook.Manifest}) {
			if !old.Broken() && identify(old.Object()) == id {
				return []*renderer.Document{old}
			} else if hook.Path == d.Template && old.Head().Kind == id.Kind {
				copies = []*renderer.Document{old}
			}
		}
	}
	return copies
}

// A fieldSet holds scalar fields with their values. It ignores list indexes, so that a field is
// the same after an item was inserted above it. It also ignores the values of labels and
// annotations, which often hold the chart's version.
type fieldSet = sets.Set[[2]string]

// addFields adds the scalar fields in value, which is at the path at, and returns the set.
func addFields(fields fieldSet, at fieldpath.Path, value any) fieldSet {
	isLeaf := true
	for step, child := range fieldpath.Children(value) {
		isLeaf = false
		addFields(fields, at.Join(fieldpath.Path{step}), child)
	}
	if parent := at.Parent().Field(); parent == "labels" || parent == "annotations" {
		value = nil
	}
	if isLeaf {
		fields.Insert([2]string{at.InFirstItems().String(), fieldpath.String(value)})
	}
	return fields
}

// overwrittenFields returns what a document loses under a path because a key is repeated.
func overwrittenFields(d *renderer.Document, under fieldpath.Path) fieldSet {
	fields := fieldSet{}
	for _, duplicate := range d.Duplicates() {
		if !duplicate.Equal && duplicate.Path.Within(under) {
			addFields(fields, duplicate.Path, duplicate.Lost)
		}
	}
	return fields
}
