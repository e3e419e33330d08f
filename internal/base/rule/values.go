package rule

// The rules about values that Helm accepts, but that do not have the intended effect.
var (
	ChangedSpelling = define("changed-spelling", Warning,
		"YAML reads `1.10`, `0027`, `no` or the like as a number or a boolean, so different text is installed.",
		AboutNotation)
	OverriddenValue = define("overridden-value", Warning,
		"`default`, `coalesce`, `merge`, `with` or `if` treats your `false` or `0` as if the value were not set.")
	TextAsCondition = define("text-as-condition", Warning,
		"The string `\"false\"`, from a value or a helper, is used as a condition, where it counts as true.")
	DuplicateValue = define("duplicate-value", Warning,
		"A values file or a patch has a key twice, so one of the values is lost.", NotFixedByValues)
	ReplacedList = define("replaced-list", Warning,
		"A later values file or `--set` replaces a list that it was probably meant to extend.")
	FromYAML = define("from-yaml", Warning,
		"`fromYaml` returns its error as data, or reads only the first of several documents.")
	EncodedTwice = define("encoded-twice", Warning,
		"A Secret's value is base64-encoded twice, so the program gets base64 instead of the text.")
	SecretLineEnd = define("secret-line-end", Warning,
		"A one-line Secret value ends in a newline, and a container reads it as an environment variable.")
	IdleChecksum = define("idle-checksum", Warning,
		"A checksum annotation will never restart the pods.")
	MismatchedValue = define("mismatched-value", Warning,
		"A key in the chart's own `values.yaml` is unused, because a template or subchart reads another name.")
	UnknownCondition = define("unknown-condition", Warning,
		"The `condition` of a dependency is not in the values, but a similar key is.")
	IneffectiveValue = define("ineffective-value", Warning,
		"A template reads your value, but changing it does not change the output.")
	ListForMap = define("list-for-map", Warning,
		"A list is given where a template ranges over a map, so indexes are printed as names.")
	TruncatedValue = define("truncated-value", Warning,
		"A value is printed without quotes, and YAML drops all or part of it.")
	UnrenderedTemplate = define("unrendered-template", Warning,
		"A value contains a Helm template, and the chart does not pass it to `tpl`.")
	EmptyReference = define("empty-reference", Warning,
		"A template prints a field of `.Release` or `.Template`, or a file, that does not exist.")
)
