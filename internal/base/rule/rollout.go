package rule

// The rules about pods that never start and PersistentVolumeClaims that are never bound, although the API server
// accepts the release.
var (
	QuotaExceeded = define("quota-exceeded", Warning,
		"A ResourceQuota has no room for the release, or refuses its pods.", AcrossObjects)
	Unschedulable = define("unschedulable", Warning,
		"A pod fits on no node, or needs a claim that another pod holds.", AcrossObjects)
	StuckUpdate = define("stuck-update", Warning,
		"A rolling update cannot start a new pod while the old ones run.")
	UnboundClaim = define("unbound-claim", Warning,
		"A claim gets no volume.", AcrossObjects)
	MissingImage = define("missing-image", Warning,
		"With `--check-images`, the registry lacks an image, or its build for the nodes.")
)
