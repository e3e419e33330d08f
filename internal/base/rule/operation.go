package rule

// The rules about an install or upgrade as a whole.
var (
	InvalidRelease = define("invalid-release", Error,
		"Helm refuses the release: its name is invalid, an operation is pending, or it has installed a removed API.",
		NotFixedByValues)
	NotOwned = define("not-owned", Error,
		"An object already exists, and belongs to another release or to none.")
	DeletesData = define("deletes-data", Warning,
		"An upgrade deletes a claim, a volume, a namespace or a CRD, along with its data.")
	RegeneratedSecret = define("regenerated-secret", Warning,
		"An upgrade replaces a password in a Secret with a new random one.")
	RandomRestart = define("random-restart", Warning,
		"Under Argo CD, a pod template gets a new value in each render, so that a sync restarts the pods.")
	AbandonedClaims = define("abandoned-claims", Warning,
		"A StatefulSet gets a new name, and so starts on empty claims.")
	StaleCRD = define("stale-crd", Warning,
		"A CRD in `crds/` has changed, and the upgrade does not apply it.")
)
