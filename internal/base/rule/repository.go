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
		"kustomize, Flux or Argo CD cannot make the objects that the repository describes.",
		NotCuredByValues, BeforeObjects),
	define(UncheckedChart, Warning,
		"A release's chart is not at hand, so the release was not checked.",
		NotChecked, BeforeObjects),
	define(UncheckedSource, Warning,
		"A base, a plugin or another repository is not at hand, so what it makes was not checked.",
		NotChecked, NotCuredByValues, BeforeObjects),
	define(MissingInput, Warning,
		"Flux takes values or variables from a ConfigMap or a Secret that the repository does not make.",
		NotCuredByValues, BeforeObjects),
	define(UnsetVariable, Warning,
		"Flux substitutes a variable that has no value and no default.",
		BeforeObjects),
}
