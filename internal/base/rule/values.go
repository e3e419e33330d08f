package rule

// The rules about values that install, and do not have the effect that was meant.
const (
	ChangedSpelling  = "changed-spelling"
	OverriddenValue  = "overridden-value"
	TextAsCondition  = "text-as-condition"
	DuplicateValue   = "duplicate-value"
	ReplacedList     = "replaced-list"
	FromYAML         = "from-yaml"
	EncodedTwice     = "encoded-twice"
	SecretLineEnd    = "secret-line-end"
	IdleChecksum     = "idle-checksum"
	MismatchedValue  = "mismatched-value"
	UnknownCondition = "unknown-condition"
)

var valuesRules = []Rule{
	define(ChangedSpelling, Warning,
		"YAML reads a value or a key such as `1.10`, `0027` or `no` as a number or a boolean, and another text is installed.",
		AboutNotation),
	define(OverriddenValue, Warning,
		"`default`, `coalesce`, `merge`, `with` or `if` takes a `false` or a `0` for a value that is not set."),
	define(TextAsCondition, Warning,
		"The text `\"false\"`, from a value or a helper, is used as a condition, where it does not count as false."),
	define(DuplicateValue, Warning,
		"A values file has a key twice, and what stands under the first is lost.",
		NotCuredByValues),
	define(ReplacedList, Warning, "A later file or `--set` replaces a list, where it seems meant to add to it."),
	define(FromYAML, Warning, "`fromYaml` returns its error as data, or reads only the first of several documents."),
	define(EncodedTwice, Warning, "A program gets base64 from a Secret in place of the text."),
	define(SecretLineEnd, Warning,
		"A one-line value of a Secret ends in a line end, and a container gets it in a variable."),
	define(IdleChecksum, Warning, "A checksum annotation cannot restart the pods."),
	define(MismatchedValue, Warning,
		"Nothing reads a key of the chart's own `values.yaml`, and a template or a subchart looks for it under another name."),
	define(UnknownCondition, Warning, "The `condition` of a dependency is not in the values, and a key like it is."),
}
