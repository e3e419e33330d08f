package rule

// The rules about objects that are each valid, and will not work.
const (
	DuplicateObject   = "duplicate-object"
	DuplicateNodePort = "duplicate-node-port"
	ServiceSelector   = "service-selector"
	ServicePortName   = "service-port-name"
	IngressPort       = "ingress-port"
	MissingKey        = "missing-key"
	ScaleTarget       = "scale-target"
	BindingSubject    = "binding-subject"
	NearName          = "near-name"
	HookOrder         = "hook-order"
	FloatNotation     = "float-notation"
	GoSyntax          = "go-syntax"
	ImageReference    = "image-reference"
	MilliMemory       = "milli-memory"
	StatefulSetName   = "statefulset-name"
	VersionInSelector = "version-in-selector"
	CRLFScript        = "crlf-script"
	HookSpelling      = "hook-spelling"
	RefusedPod        = "refused-pod"
)

var releaseRules = []Rule{
	define(DuplicateObject, Error,
		"The release has an object twice.",
		DroppedByHelm),
	define(DuplicateNodePort, Error, "The release asks for one node port twice."),
	define(ServiceSelector, Warning, "A Service misses the release's pods by one label."),
	define(ServicePortName, Warning, "A Service targets a port name that its pods do not have."),
	define(IngressPort, Warning, "An Ingress names a port that the release's Service does not have."),
	define(MissingKey, Warning, "A pod needs a key that the release's own ConfigMap or Secret lacks."),
	define(ScaleTarget, Warning, "An autoscaler just misses a workload of the release."),
	define(BindingSubject, Warning,
		"The release runs as a ServiceAccount of its own that nothing binds, and a binding just misses it."),
	define(NearName, Warning, "A reference misses an object of the release by a slip."),
	define(HookOrder, Warning,
		"A pre-install Job or Pod needs an object that Helm creates only afterwards.",
		BlamesTemplate),
	define(FloatNotation, Warning,
		"A large number is printed with an exponent, since Helm reads the numbers in a values file as floats.",
		AboutNotation, BlamesTemplate),
	define(GoSyntax, Warning,
		"A template printed `map[…]`, `<nil>` or `%!s(…)`.",
		AboutNotation, BlamesTemplate),
	define(ImageReference, Warning, "An image is no valid reference. The server stores any text there."),
	define(MilliMemory, Warning, "An amount of memory ends in `m`, which means thousandths of a byte."),
	define(StatefulSetName, Warning,
		"A StatefulSet's name has more than 52 characters, too many for the labels of its pods."),
	define(VersionInSelector, Warning,
		"A selector or a claim template, which cannot change, has the version of the chart or of the app.",
		BlamesTemplate),
	define(CRLFScript, Warning, "A shell script in a ConfigMap or a Secret has Windows line ends."),
	define(HookSpelling, Warning, "Helm would not recognise one of its annotations, or the value."),
	define(RefusedPod, Warning, "The server accepts the workload, and refuses its pods."),
}
