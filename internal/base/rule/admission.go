package rule

// The rules about a particular cluster's admission settings.
const (
	PodSecurity     = "pod-security"
	AdmissionPolicy = "admission-policy"
	LimitRange      = "limit-range"
	NotInCluster    = "not-in-cluster"
)

var admissionRules = []Rule{
	define(PodSecurity, Error, "A pod violates the Pod Security level set by `--pod-security` or by its namespace."),
	define(AdmissionPolicy, Error, "A ValidatingAdmissionPolicy in the cluster file refuses the object."),
	define(LimitRange, Error, "A pod or a claim requests more or less than a LimitRange in its namespace allows."),
	define(NotInCluster, Error,
		"An object refers to a namespace or class that is in neither the cluster file nor the release."),
}
