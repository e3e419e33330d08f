package argocd

import (
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A set holds the state for expanding one ApplicationSet.
type set struct {
	*cluster
	target *deploy.Target
	spec   placed.Value
	// depth counts the matrix and merge generators around the current one.
	depth int
	// outer holds the parameters that the first generator of a matrix gives to the second.
	outer element
}

func (s set) usesGoTemplate() bool { return s.spec.Is("goTemplate") }

// generate returns the Applications that can be worked out offline.
func (s set) generate() (applications []placed.Value) {
	names := map[string]bool{}
	for _, generator := range s.spec.Items("generators") {
		for _, kind := range kindsOf(generator) {
			template := overlay(s.spec.Get("template"), generator.Get(kind, "template"))
			for _, parameters := range s.elements(generator, kind) {
				application, isValid := s.application(template, parameters)
				name := application.Get("metadata", "name")
				if !isValid {
					break // the remaining elements would fail in the same way
				} else if !canBeFollowed(application) || s.isForAnotherServer(application, parameters) {
					continue
				} else if names[name.Text()] && !deploy.IsUnknown(name.Text()) {
					s.target.Failf(rule.InvalidBuild, name, "%s makes two Applications named %s", s.target.Name,
						name.Text())
					continue
				}
				names[name.Text()] = true
				applications = append(applications, application)
			}
		}
	}
	return applications
}

// overlay merges a generator's template over the ApplicationSet's template. An empty field in the generator's template
// counts as unset.
func overlay(template, over placed.Value) placed.Value {
	_, isMap := over.Data.(map[string]any)
	switch {
	case !template.Exists():
		return over
	case !isMap && isZero(over):
		return template
	case !isMap:
		return over
	}
	for _, key := range over.Keys() {
		field := over.Get(key)
		if key != "valuesObject" || !field.Exists() { // Argo CD replaces valuesObject as a whole
			field = overlay(template.Get(key), field)
		}
		template = template.With(key, field)
	}
	return template
}

// application renders the template for one element. Findings about the result point at the template's lines.
func (s set) application(template placed.Value, parameters element) (_ placed.Value, isValid bool) {
	application, isValid := s.renderAll(template, parameters)
	if isValid && s.spec.Text("templatePatch") != "" {
		application, isValid = s.patched(application, parameters)
	}
	declared := s.target.Declared
	metadata := application.Get("metadata").With("namespace", declared.Get("metadata", "namespace"))
	if !metadata.Get("namespace").Exists() {
		metadata = metadata.Becomes(fieldpath.New("namespace").Without(metadata.Data))
	}
	application = application.With("metadata", metadata).With("apiVersion", declared.Get("apiVersion"))
	return application.With("kind", declared.Get("kind").Becomes(applicationKind.Name)), isValid
}

// canBeFollowed reports whether all the sources of an Application are known offline.
func canBeFollowed(application placed.Value) bool {
	sources := append(application.Items("spec", "sources"), application.Get("spec", "source"))
	return !slices.ContainsFunc(sources, func(source placed.Value) bool {
		return deploy.IsUnknown(source.Text("repoURL") + source.Text("path") + source.Text("chart"))
	})
}
