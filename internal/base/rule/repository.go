package rule

// The rules about a repository that kustomize, Flux or Argo CD reads.
const (
	InvalidBuild    = "invalid-build"
	UncheckedChart  = "unchecked-chart"
	UncheckedSource = "unchecked-source"
	MissingInput    = "missing-input"
	UnsetVariable   = "unset-variable"
)

var repositoryRules = []Rule{
	define(InvalidBuild, Error,
		"kustomize, helmfile, Flux or Argo CD cannot build the objects that the repository describes.",
		NotFixedByValues, BeforeObjects),
	define(UncheckedChart, Warning,
		"A release was not checked, because its chart is not available locally.", NotChecked, BeforeObjects),
	define(UncheckedSource, Warning,
		"A base, a plugin or another repository is not available locally, so its objects were not checked.",
		NotChecked, NotFixedByValues, BeforeObjects),
	define(MissingInput, Warning,
		"Flux reads values or variables from a ConfigMap or Secret that is not in the repository.",
		NotFixedByValues, BeforeObjects),
	define(UnsetVariable, Warning, "Flux substitutes a variable that has no value and no default.", BeforeObjects),
}
