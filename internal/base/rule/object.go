package rule

// The rules that give the API server's verdict on one object.
var (
	UnknownField = define("unknown-field", Error,
		"The kind has no such field.", AboutStructure, InLiteralText, NotFixedByValues, DroppedByHelm)
	WrongType = define("wrong-type", Error,
		"A field's value has the wrong type.", AboutStructure)
	MissingField = define("missing-field", Error,
		"A field that the server requires is absent or empty.", AboutConstraint)
	InvalidValue = define("invalid-value", Error,
		"A value fails the API server's validation, or a pattern or CEL rule of a CRD.", AboutConstraint)
	ForbiddenField = define("forbidden-field", Error,
		"A field is not allowed together with the object's other settings.", AboutConstraint)
	DuplicateEntry = define("duplicate-entry", Error,
		"Two items of a list have the same key.", AboutConstraint)
	UnknownAPI = define("unknown-api", Error,
		"The target cluster does not serve the kind.", InLiteralText)
	RemovedAPI = define("removed-api", Error,
		"Kubernetes has removed this API version of the kind.", InLiteralText)
	DeprecatedAPI = define("deprecated-api", Warning,
		"This API version of the kind will be removed.")
	ServerWarning = define("server-warning", Warning,
		"The API server accepts the object, but returns a warning.")
	DisabledFeature = define("disabled-feature", Warning,
		"The API server drops a field, because its feature gate is disabled.")
	Unchecked = define("unchecked", Warning,
		"No CRD or schema is known for the kind.", NotChecked, BlamesTemplate, NotFixedByValues)
	RejectedKind = define("rejected-kind", Error,
		"The object has a kind that you forbade with `--reject`.")
	ImmutableField = define("immutable-field", Error,
		"An upgrade changes a field that is immutable.")
	UnmergeableList = define("unmergeable-list", Error,
		"Helm cannot merge a list with the installed one, because an item's key is repeated or missing.")
	FieldConflict = define("field-conflict", Error,
		"A server-side apply changes a field that another field manager owns.")
	ClusterRefusal = define("cluster-refusal", Error,
		"A policy, webhook, quota or other setting of the cluster refuses a dry run.")
)
