package rule

// The rules about a chart, its values and the text of its documents.
var (
	InvalidChart = define("invalid-chart", Error,
		"Helm cannot load or use the chart.", NotFixedByValues, HidesObjects)
	HelmLint = define("helm-lint", Warning,
		"`helm lint` reports a problem in `Chart.yaml`, an undeclared subchart or a template file.")
	TemplateSyntax = define("template-syntax", Error,
		"A template does not parse, or calls a function that this Helm version lacks.", NotFixedByValues, StopsTemplate)
	TemplateError = define("template-error", Error,
		"A template fails while it is rendered.", StopsTemplate)
	ChartRefusal = define("chart-refusal", Error,
		"The chart calls `required` or `fail`.", StopsTemplate)
	ValuesSchema = define("values-schema", Error,
		"A value does not match the chart's `values.schema.json`.")
	UncheckedValues = define("unchecked-values", Warning,
		"`values.schema.json` refers to a schema that was not fetched.", NotChecked)
	UnusedValue = define("unused-value", Warning,
		"No template of the chart or its subcharts reads a key from your `-f` files or `--set` flags.",
		NotFixedByValues)
	LargeRelease = define("large-release", Warning,
		"The release will not fit in the 1 MiB Secret in which Helm stores it.")
	EmptyInput = define("empty-input", Warning,
		"A chart or a file has no resources, or an `--each-values` pattern matches no file.")
	InvalidYAML = define("invalid-yaml", Error,
		"A document or a values file is not valid YAML.", AboutStructure, InLiteralText, HidesObjects)
	DuplicateKey = define("duplicate-key", Error,
		"A map has a key twice, and Helm keeps only the last value.", AboutStructure, DroppedByHelm)
)
