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
	define(InvalidChart, Error, "Helm cannot load or use the chart.", NotFixedByValues),
	define(HelmLint, Warning,
		"`helm lint` reports a problem in `Chart.yaml`, an undeclared subchart or a template file."),
	define(TemplateSyntax, Error,
		"A template does not parse, or calls a function that this Helm version lacks.",
		NotFixedByValues, StopsTemplate),
	define(TemplateError, Error, "A template fails while it is rendered.", StopsTemplate),
	define(ChartRefusal, Error, "The chart calls `required` or `fail`.", StopsTemplate),
	define(ValuesSchema, Error, "A value does not match the chart's `values.schema.json`."),
	define(UncheckedValues, Warning, "`values.schema.json` refers to a schema that was not fetched.", NotChecked),
	define(UnusedValue, Warning,
		"No template of the chart or its subcharts reads a key from your `-f` files or `--set` flags.",
		NotFixedByValues),
	define(LargeRelease, Warning, "The release will not fit in the 1 MiB Secret in which Helm stores it."),
	define(EmptyInput, Warning, "A chart or a file has no resources, or an `--each-values` pattern matches no file."),
	define(InvalidYAML, Error, "A document or a values file is not valid YAML.", AboutStructure, InLiteralText),
	define(DuplicateKey, Error,
		"A map has a key twice, and Helm keeps only the last value.", AboutStructure, DroppedByHelm),
}
