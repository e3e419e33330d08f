package rule

// The rules that give the API server's verdict on one object.
const (
	UnknownField    = "unknown-field"
	WrongType       = "wrong-type"
	MissingField    = "missing-field"
	InvalidValue    = "invalid-value"
	ForbiddenField  = "forbidden-field"
	DuplicateEntry  = "duplicate-entry"
	UnknownAPI      = "unknown-api"
	RemovedAPI      = "removed-api"
	DeprecatedAPI   = "deprecated-api"
	ServerWarning   = "server-warning"
	Unchecked       = "unchecked"
	RejectedKind    = "rejected-kind"
	ImmutableField  = "immutable-field"
	UnmergeableList = "unmergeable-list"
	FieldConflict   = "field-conflict"
	ClusterRefusal  = "cluster-refusal"
)

var objectRules = []Rule{
	define(UnknownField, Error,
		"The kind has no such field.",
		AboutStructure, InLiteralText, NotCuredByValues, DroppedByHelm),
	define(WrongType, Error,
		"A field has a value of another type than it takes.",
		AboutStructure),
	define(MissingField, Error,
		"A field that the server requires is absent or empty.",
		AboutConstraint),
	define(InvalidValue, Error,
		"A value breaks one of the server's rules, or a pattern or CEL rule of a CRD.",
		AboutConstraint),
	define(ForbiddenField, Error,
		"A field may not be set, given the rest of the object.",
		AboutConstraint),
	define(DuplicateEntry, Error,
		"Two items of a list have the same key.",
		AboutConstraint),
	define(UnknownAPI, Error,
		"The target does not serve the kind.",
		InLiteralText),
	define(RemovedAPI, Error,
		"Kubernetes has dropped this version of the kind.",
		InLiteralText),
	define(DeprecatedAPI, Warning, "This version of the kind is going to be dropped."),
	define(ServerWarning, Warning, "The server accepts the object, and has something to say of it."),
	define(Unchecked, Warning,
		"No CRD or schema is known for the kind.",
		NotChecked, BlamesTemplate, NotCuredByValues),
	define(RejectedKind, Error, "You named the kind with `--reject`."),
	define(ImmutableField, Error, "An upgrade changes a field that the server keeps fixed."),
	define(UnmergeableList, Error,
		"Helm cannot merge a list with the installed one, because of an item whose key is repeated or missing."),
	define(FieldConflict, Error, "A server-side apply changes a field that another manager has set."),
	define(ClusterRefusal, Error,
		"The cluster refuses a dry run for a reason of its own, such as a policy, a webhook or a quota."),
}
