package argocd

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// patched applies the ApplicationSet's templatePatch to an Application, as a strategic merge patch.
func (s set) patched(application placed.Value, parameters element) (_ placed.Value, isValid bool) {
	text, rendered := s.render(s.spec.Get("templatePatch"), parameters)
	if !rendered || text.Text() == deploy.Unknown {
		return application, false
	}
	fail := func(reason, hint string) {
		s.target.Fail(rule.InvalidBuild, text, fmt.Sprintf("the templatePatch of %s %s", s.target.Name, reason), hint)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimLeft(text.Text(), "\n"), "---\n"), "\n---\n")
	data, _, err := yamldoc.Read(first)
	patch, isMap := data.(map[string]any)
	switch {
	case err != nil && parameters[openKey] != nil:
		return application, false // an unknown parameter may be the cause
	case err != nil:
		fail("is not YAML once it is rendered", "check its indentation, and that values are in quotes")
		return application, false
	case data == nil:
		return application, true
	case !isMap:
		fail("is not a map once it is rendered", "")
		return application, false
	}
	var result map[string]any
	original := fieldpath.As[map[string]any](fieldpath.Clone(application.Data))
	if caught := panics.Catch(func() { // the library panics on some malformed directives
		result, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(original, patch, applicationSchema(""))
	}); errors.Is(err, errInValues) {
		fail("cannot be applied: "+err.Error(), "set that key in only one of them")
		return application, false
	} else if err != nil || caught != nil {
		fail("is not a valid strategic merge patch", "") // the error may quote a secret value
		return application, false
	}
	project := application.Get("spec", "project")
	for _, document := range placed.Read(text.Content()) {
		application = application.Merge(document) // records where the patch's fields are written
	}
	application = application.Becomes(result)
	// Argo CD does not let the patch change the project.
	return application.With("spec", application.Get("spec").With("project", project)), true
}

var errInValues = errors.New("a map or a list in valuesObject cannot be merged with that of the template")

// An applicationSchema tells the strategicpatch library how to merge the fields under a path in an Application.
type applicationSchema string

// Name implements [strategicpatch.LookupPatchMeta].
func (s applicationSchema) Name() string { return string(s) }

// LookupPatchMetadataForStruct implements [strategicpatch.LookupPatchMeta].
func (s applicationSchema) LookupPatchMetadataForStruct(
	key string,
) (_ strategicpatch.LookupPatchMeta, meta strategicpatch.PatchMeta, _ error) {
	field := applicationSchema(path.Join(string(s), key))
	if s == "spec/source/helm/valuesObject" { // its Go type has no fields to look up
		return nil, meta, fmt.Errorf("%w, and both have %s", errInValues, key)
	} else if field == "metadata/finalizers" {
		meta.SetPatchStrategies([]string{"merge"})
	}
	return field, meta, nil
}

// LookupPatchMetadataForSlice implements [strategicpatch.LookupPatchMeta].
func (s applicationSchema) LookupPatchMetadataForSlice(
	key string,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return s.LookupPatchMetadataForStruct(key)
}
