package rule

// The rules about pods that never start and PersistentVolumeClaims that are never bound, although the API server
// accepts the release.
const (
	QuotaExceeded = "quota-exceeded"
	Unschedulable = "unschedulable"
	StuckUpdate   = "stuck-update"
	UnboundClaim  = "unbound-claim"
	MissingImage  = "missing-image"
)

var rolloutRules = []Rule{
	define(QuotaExceeded, Warning, "A ResourceQuota has no room for the release, or refuses its pods."),
	define(Unschedulable, Warning, "A pod fits on no node, or needs a claim that another pod holds."),
	define(StuckUpdate, Warning, "A rolling update cannot start a new pod while the old ones run."),
	define(UnboundClaim, Warning, "A claim gets no volume."),
	define(MissingImage, Warning, "With `--check-images`, the registry lacks an image, or its build for the nodes."),
}
