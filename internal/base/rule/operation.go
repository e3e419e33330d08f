package rule

// The rules about an install or upgrade as a whole.
const (
	InvalidRelease = "invalid-release"
	NotOwned       = "not-owned"
	DeletesData    = "deletes-data"
)

var operationRules = []Rule{
	define(InvalidRelease, Error,
		"Helm refuses the release itself: for its name, for an operation that is still pending, or for an installed manifest with an API that is gone.",
		NotCuredByValues),
	define(NotOwned, Error, "An object exists already, and belongs to another release or to none."),
	define(DeletesData, Warning, "An upgrade deletes a claim, a volume, a namespace or a CRD, and the data with it."),
}
