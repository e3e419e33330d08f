package rule

// The rules about a chart, its values and the text of its documents.
const (
	InvalidChart    = "invalid-chart"
	HelmLint        = "helm-lint"
	TemplateSyntax  = "template-syntax"
	TemplateError   = "template-error"
	ChartRefusal    = "chart-refusal"
	ValuesSchema    = "values-schema"
	UncheckedValues = "unchecked-values"
	UnusedValue     = "unused-value"
	LargeRelease    = "large-release"
	EmptyInput      = "empty-input"
	InvalidYAML     = "invalid-yaml"
	DuplicateKey    = "duplicate-key"
)

var chartRules = []Rule{
	define(InvalidChart, Error,
		"Helm cannot use the chart.",
		NotCuredByValues),
	define(HelmLint, Warning,
		"`helm lint` objects to `Chart.yaml`, to a subchart that is not declared, or to a template's file."),
	define(TemplateSyntax, Error,
		"A template does not parse, or calls a function that this Helm lacks.",
		NotCuredByValues, StopsTemplate),
	define(TemplateError, Error,
		"A template fails as it runs.",
		StopsTemplate),
	define(ChartRefusal, Error,
		"The chart calls `required` or `fail`.",
		StopsTemplate),
	define(ValuesSchema, Error, "A value breaks the chart's `values.schema.json`."),
	define(UncheckedValues, Warning, "`values.schema.json` refers to a schema that was not fetched."),
	define(UnusedValue, Warning,
		"No template of the chart or its subcharts can read a key of your `-f` files or `--set` flags.",
		NotCuredByValues),
	define(LargeRelease, Warning, "The release will not fit in the 1 MiB Secret in which Helm stores it."),
	define(EmptyInput, Warning,
		"A chart or a file has no resources, or a pattern of `--each-values` matches no file."),
	define(InvalidYAML, Error,
		"A document or a values file is not YAML that Helm can read.",
		AboutStructure, InLiteralText),
	define(DuplicateKey, Error,
		"A map has a key twice, and Helm keeps only the last value.",
		AboutStructure, DroppedByHelm),
}
