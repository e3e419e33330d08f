package renderer

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/stub"
)

// This file has the shortcuts that [Options.CheckOnly] allows.

// withQuickFunctions returns the sources with faster key generation and copies. Once a render has failed it returns
// them unchanged, so that the error names the function that the template calls.
func (r *Release) withQuickFunctions(sources map[string]string) map[string]string {
	if !r.Options.CheckOnly || r.hasFailed.Load() {
		return sources
	}
	quick := make(map[string]string, len(sources))
	for name, text := range sources {
		quick[name] = stub.WithQuickCopies(stub.WithQuickKeys(text))
	}
	return quick
}

// needsFiles reports whether a render must be given the chart's files. Leaving them out saves much time if a template
// copies or prints its whole context, because Go then handles each byte of each file as a value of its own. Such a
// template's output changes, though, so the files stay if the output may be compared with Helm's own.
func (r *Release) needsFiles(sources map[string]string) bool {
	mayBeCompared := r.Options.Lookup != nil || r.hasAdopted.Load()
	return !r.Options.CheckOnly || mayBeCompared || r.mayReadFiles() ||
		slices.ContainsFunc(slices.Collect(maps.Values(sources)), namesFiles) // an edit may have added .Files
}

// findFileReads reports whether a template reads .Files, or a value would if it were passed to tpl.
func (r *Release) findFileReads() bool {
	for _, t := range r.Index.Templates {
		if namesFiles(t.Text) {
			return true
		}
	}
	for _, value := range fieldpath.Walk(r.Values()) {
		if namesFiles(fieldpath.As[string](value)) {
			return true
		}
	}
	return false
}

func namesFiles(template string) bool {
	return strings.Contains(template, ".Files") || strings.Contains(template, `"Files"`)
}
