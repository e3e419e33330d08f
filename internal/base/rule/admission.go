package rule

// The rules about a particular cluster's admission control.
var (
	PodSecurity = define("pod-security", Error,
		"A pod violates the Pod Security level set by `--pod-security` or by its namespace.")
	AdmissionPolicy = define("admission-policy", Error,
		"A ValidatingAdmissionPolicy in the cluster file refuses the object.")
	LimitRange = define("limit-range", Error,
		"A pod or a claim requests more or less than a LimitRange in its namespace allows.")
	NotInCluster = define("not-in-cluster", Error,
		"An object refers to a namespace or class that is in neither the cluster file nor the release.")
)
