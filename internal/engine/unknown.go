package engine

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// Unknown is the placeholder that a job's source uses for a value that is set but cannot be read. It is valid
// both as a name and as base64, and it is easy to find wherever the value is printed.
const Unknown = "notknownhere"

func hasUnknown(text string) bool { return strings.Contains(text, Unknown) }

// holdsUnknown reports whether any key or string in decoded YAML contains [Unknown].
func holdsUnknown(data any) bool {
	for path, value := range fieldpath.Walk(data) {
		if hasUnknown(fieldpath.As[string](value)) || hasUnknown(path.Field()) {
			return true
		}
	}
	return false
}

// dropDueToUnknowns drops the problems that may only be due to an unknown value or to missing documents.
func (r *run) dropDueToUnknowns(problems []judge.Problem) []judge.Problem {
	if !r.FromTool {
		return problems
	}
	return slices.DeleteFunc(problems, func(p judge.Problem) bool {
		value, _ := p.Path.Get(p.Document.Object())
		if p.Rule == rule.AdmissionPolicy && len(p.Path) == 1 { // the policy was not traced to one field
			value = p.Document.Object()
		}
		isAboutName := p.Rule == rule.UnknownField || p.Rule == rule.DuplicateKey
		head := p.Document.Head()
		evidence := slices.Concat(p.Evidence, []string{head.APIVersion, head.Kind, p.Path.String()})
		namesUnknown := slices.ContainsFunc(evidence, hasUnknown)
		needsAll := p.AcrossRelease && p.Warning && !rule.Has(p.Rule, rule.AboutPart)
		return r.LacksDocuments && needsAll || namesUnknown || !isAboutName && holdsUnknown(value)
	})
}

// dropFindingsDueToUnknowns drops the findings about values that are unknown. It adds a note
// if such a value kept a template from rendering.
func (r *run) dropFindingsDueToUnknowns(findings []finding.Finding, release *renderer.Release) []finding.Finding {
	if !r.FromTool || release == nil || len(findings) == 0 {
		return findings
	}
	unknownKeys := map[string]bool{}
	for path, value := range fieldpath.Walk(release.Values()) {
		if hasUnknown(fieldpath.As[string](value)) {
			unknownKeys[path.String()] = true
		}
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		stopsRender := f.Rule == rule.TemplateError || f.Rule == rule.ChartRefusal || f.Rule == rule.InvalidYAML
		isUnknown := func(input finding.Input) bool { return hasUnknown(input.Value) }
		if stopsRender && (unknownKeys[f.Value.Key] || slices.ContainsFunc(f.Exposure.Inputs, isUnknown)) {
			r.note("a template of %s needs a value that is not available, and was not checked", r.Input.Chart)
			return true
		}
		isAboutName := f.Rule == rule.UnusedValue || f.Rule == rule.UnknownField
		return unknownKeys[f.Value.Key] && !isAboutName && (f.Lead == finding.ByValue || f.Rule == rule.ValuesSchema)
	})
}
