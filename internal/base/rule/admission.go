package rule

// The rules that one cluster has and another has not.
const (
	PodSecurity     = "pod-security"
	AdmissionPolicy = "admission-policy"
	LimitRange      = "limit-range"
	NotInCluster    = "not-in-cluster"
)

var admissionRules = []Rule{
	define(PodSecurity, Error,
		"A pod breaks the Pod Security level that `--pod-security` or its namespace asks for."),
	define(AdmissionPolicy, Error, "A ValidatingAdmissionPolicy of the cluster file refuses the object."),
	define(LimitRange, Error, "A pod or a claim asks for more, or less, than a LimitRange of its namespace allows."),
	define(NotInCluster, Error,
		"An object names a namespace or a class that neither the cluster file nor the release has."),
}
