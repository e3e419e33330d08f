package rule

// The rules about a repository that kustomize, Flux or Argo CD reads.
var (
	InvalidBuild = define("invalid-build", Error,
		"kustomize, helmfile, Flux or Argo CD cannot build the objects that the repository describes.",
		NotFixedByValues, BeforeObjects, HidesObjects)
	UncheckedChart = define("unchecked-chart", Warning,
		"A release was not checked, because its chart is not available locally.", NotChecked, BeforeObjects,
		HidesObjects)
	UncheckedSource = define("unchecked-source", Warning,
		"A base, a plugin or another repository is not available locally, so its objects were not checked.",
		NotChecked, NotFixedByValues, BeforeObjects, HidesObjects)
	MissingInput = define("missing-input", Warning,
		"Flux reads values or variables from a ConfigMap or Secret that is not in the repository.",
		NotFixedByValues, BeforeObjects)
	UnsetVariable = define("unset-variable", Warning,
		"Flux substitutes a variable that has no value and no default.", BeforeObjects)
	UnmatchedName = define("unmatched-name", Warning,
		"After a change, a name matches nothing: a patch's target, a dependency, a source, a variable or the like.",
		OnlyIfNew, NotFixedByValues, BeforeObjects)
)
