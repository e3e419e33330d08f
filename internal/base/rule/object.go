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
	DisabledFeature = "disabled-feature"
	Unchecked       = "unchecked"
	RejectedKind    = "rejected-kind"
	ImmutableField  = "immutable-field"
	UnmergeableList = "unmergeable-list"
	FieldConflict   = "field-conflict"
	ClusterRefusal  = "cluster-refusal"
)

var objectRules = []Rule{
	define(UnknownField, Error,
		"The kind has no such field.", AboutStructure, InLiteralText, NotFixedByValues, DroppedByHelm),
	define(WrongType, Error, "A field's value has the wrong type.", AboutStructure),
	define(MissingField, Error, "A field that the server requires is absent or empty.", AboutConstraint),
	define(InvalidValue, Error,
		"A value fails the API server's validation, or a pattern or CEL rule of a CRD.", AboutConstraint),
	define(ForbiddenField, Error, "A field is not allowed together with the object's other settings.", AboutConstraint),
	define(DuplicateEntry, Error, "Two items of a list have the same key.", AboutConstraint),
	define(UnknownAPI, Error, "The target cluster does not serve the kind.", InLiteralText),
	define(RemovedAPI, Error, "Kubernetes has removed this API version of the kind.", InLiteralText),
	define(DeprecatedAPI, Warning, "This API version of the kind will be removed."),
	define(ServerWarning, Warning, "The API server accepts the object, but returns a warning."),
	define(DisabledFeature, Warning, "The API server drops a field, because its feature gate is disabled."),
	define(Unchecked, Warning, "No CRD or schema is known for the kind.", NotChecked, BlamesTemplate, NotFixedByValues),
	define(RejectedKind, Error, "The object has a kind that you forbade with `--reject`."),
	define(ImmutableField, Error, "An upgrade changes a field that is immutable."),
	define(UnmergeableList, Error,
		"Helm cannot merge a list with the installed one, because an item's key is repeated or missing."),
	define(FieldConflict, Error, "A server-side apply changes a field that another field manager owns."),
	define(ClusterRefusal, Error, "A policy, webhook, quota or other setting of the cluster refuses a dry run."),
}
