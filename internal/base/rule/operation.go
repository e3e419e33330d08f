package rule

// The rules about an install or upgrade as a whole.
const (
	InvalidRelease = "invalid-release"
	NotOwned       = "not-owned"
	DeletesData    = "deletes-data"

	RegeneratedSecret = "regenerated-secret"
	AbandonedClaims   = "abandoned-claims"
	StaleCRD          = "stale-crd"
)

var operationRules = []Rule{
	define(InvalidRelease, Error,
		"Helm refuses the release: its name is invalid, an operation is pending, or it has installed a removed API.",
		NotFixedByValues),
	define(NotOwned, Error, "An object already exists, and belongs to another release or to none."),
	define(DeletesData, Warning, "An upgrade deletes a claim, a volume, a namespace or a CRD, along with its data."),
	define(RegeneratedSecret, Warning, "An upgrade replaces a password in a Secret with a new random one."),
	define(AbandonedClaims, Warning, "A StatefulSet gets a new name, and so starts on empty claims."),
	define(StaleCRD, Warning, "A CRD in `crds/` has changed, and the upgrade does not apply it."),
}
