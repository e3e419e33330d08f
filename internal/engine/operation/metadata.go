package operation

import (
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// This file finds metadata that the server would accept, but that an applier, such as Flux or Argo CD,
// refuses before it sends anything.

// checkMetadata reports null annotations, missing names and missing namespaces that the applier refuses. It must run
// before the documents are validated, because validation frees the parsed form of each valid document.
func (f *predictor) checkMetadata() {
	by := f.Applier()
	if !by.AnnotatesObjects && !f.NoDefaultNamespace {
		return
	}
	var withoutNamespace []*renderer.Document
	for _, d := range f.Documents {
		if d.Broken() || d.IsCRD() || f.Checker.Skips(d) {
			continue
		}
		if by.AnnotatesObjects {
			f.checkNullAnnotations(d)
		}
		if by.UsesLastApplied && d.Head().Name == "" {
			f.checkGenerateName(d)
		}
		if f.NoDefaultNamespace && d.Head().Namespace == "" && f.isNamespaced(d) {
			withoutNamespace = append(withoutNamespace, d)
		}
	}
	if len(withoutNamespace) == 0 {
		return
	} else if f.MayGetNamespace {
		text := fmt.Sprintf("some objects have no namespace, and %s refuses them unless they get one: %s",
			by.Name, by.NamespaceHint)
		f.remarks = append(f.remarks, finding.Note{Text: text})
		return
	}
	// One setting gives all these objects a namespace, so report them as one finding.
	first := withoutNamespace[0]
	subject := first.String() + " has"
	if len(withoutNamespace) > 1 {
		subject = fmt.Sprintf("%s and %d more have", first, len(withoutNamespace)-1)
	}
	f.report(first, validate.Problem{
		Rule:    rule.InvalidValue,
		Path:    kindPath,
		Message: fmt.Sprintf("%s no namespace, and %s has no default for it", subject, by.Name),
		Hint:    by.NamespaceHint,
	})
}

func (f *predictor) checkNullAnnotations(d *renderer.Document) {
	annotations := fieldpath.As[map[string]any](d.Object(), "metadata", "annotations")
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if annotations[key] != nil {
			continue
		}
		f.report(d, validate.Problem{
			Rule:    rule.InvalidValue,
			Path:    fieldpath.New("metadata", "annotations", key),
			Message: fmt.Sprintf("the annotation %q of %s is null, which %s refuses", key, d, f.Applier().Name),
			Hint:    "put the value in quotes, or leave the annotation out",
		})
	}
}

// checkGenerateName reports an object that has only a generateName, unless it is a hook or the applier sends it with
// create or replace instead of apply.
func (f *predictor) checkGenerateName(d *renderer.Document) {
	object, at := d.Object(), fieldpath.New("metadata", "generateName")
	isCreated := f.replaces(object) || f.avoidsUpdate(object) || f.PhaseOf(d) != Manifest
	if _, isSet := at.Get(object); isSet && !isCreated {
		f.report(d, validate.Problem{
			Rule:    rule.InvalidValue,
			Path:    at,
			Message: fmt.Sprintf("%s cannot apply a %s that has only a generateName", f.Applier().Name, d.Head().Kind),
			Hint:    "give it a name, or make it a hook",
		})
	}
}

// isNamespaced reports whether a document's kind is known to be namespaced.
func (f *predictor) isNamespaced(d *renderer.Document) bool {
	api := apiOf(d)
	isKnown := slices.Contains(f.Cluster.Version.Value.APIs(), api.Version+"/"+api.Kind) ||
		definitionAmong(f.Documents, api) != nil ||
		slices.ContainsFunc(f.Cluster.CRDs(cluster.Chart), func(crd map[string]any) bool { return defines(crd, api) })
	// Identify keeps the namespace unless the kind is cluster-scoped.
	probe := fieldpath.New("metadata", "namespace").With(d.Object(), "any")
	return isKnown && f.Checker.Validator.Identify(fieldpath.As[map[string]any](probe)).Namespace != ""
}
