package rule

// The rules about values that Helm accepts, but that do not have the intended effect.
const (
	ChangedSpelling    = "changed-spelling"
	OverriddenValue    = "overridden-value"
	TextAsCondition    = "text-as-condition"
	DuplicateValue     = "duplicate-value"
	ReplacedList       = "replaced-list"
	FromYAML           = "from-yaml"
	EncodedTwice       = "encoded-twice"
	SecretLineEnd      = "secret-line-end"
	IdleChecksum       = "idle-checksum"
	MismatchedValue    = "mismatched-value"
	UnknownCondition   = "unknown-condition"
	IneffectiveValue   = "ineffective-value"
	ListForMap         = "list-for-map"
	TruncatedValue     = "truncated-value"
	UnrenderedTemplate = "unrendered-template"
	EmptyReference     = "empty-reference"
)

var valuesRules = []Rule{
	define(ChangedSpelling, Warning,
		"YAML reads `1.10`, `0027`, `no` or the like as a number or a boolean, so different text is installed.",
		AboutNotation),
	define(OverriddenValue, Warning,
		"`default`, `coalesce`, `merge`, `with` or `if` treats your `false` or `0` as if the value were not set."),
	define(TextAsCondition, Warning,
		"The string `\"false\"`, from a value or a helper, is used as a condition, where it counts as true."),
	define(DuplicateValue, Warning, "A values file has a key twice, so the first value is lost.", NotFixedByValues),
	define(ReplacedList, Warning,
		"A later values file or `--set` replaces a list that it was probably meant to extend."),
	define(FromYAML, Warning, "`fromYaml` returns its error as data, or reads only the first of several documents."),
	define(EncodedTwice, Warning,
		"A Secret's value is base64-encoded twice, so the program gets base64 instead of the text."),
	define(SecretLineEnd, Warning,
		"A one-line Secret value ends in a newline, and a container reads it as an environment variable."),
	define(IdleChecksum, Warning, "A checksum annotation will never restart the pods."),
	define(MismatchedValue, Warning,
		"A key in the chart's own `values.yaml` is unused, because a template or subchart reads another name."),
	define(UnknownCondition, Warning, "The `condition` of a dependency is not in the values, but a similar key is."),
	define(IneffectiveValue, Warning, "A template reads your value, but changing it does not change the output."),
	define(ListForMap, Warning, "A list is given where a template ranges over a map, so indexes are printed as names."),
	define(TruncatedValue, Warning, "A value is printed without quotes, and YAML drops all or part of it."),
	define(UnrenderedTemplate, Warning, "A value contains a Helm template, and the chart does not pass it to `tpl`."),
	define(EmptyReference, Warning, "A template prints a field of `.Release`, or a file, that does not exist."),
}
