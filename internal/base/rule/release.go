package rule

// The rules about objects that the API server accepts, but that will not work.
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
	define(DuplicateObject, Error, "The release contains the same object twice.", DroppedByHelm),
	define(DuplicateNodePort, Error, "The release requests the same node port twice."),
	define(ServiceSelector, Warning, "A Service selects no pods, because one label differs from the release's pods."),
	define(ServicePortName, Warning, "A Service targets a port name that its pods do not have."),
	define(IngressPort, Warning, "An Ingress names a port that the release's Service does not have."),
	define(MissingKey, Warning, "A pod needs a key that the release's own ConfigMap or Secret lacks."),
	define(ScaleTarget, Warning, "An autoscaler has the wrong name or kind for the release's workload."),
	define(BindingSubject, Warning,
		"A role binding has the wrong name or namespace for the ServiceAccount that the release's pods use."),
	define(NearName, Warning, "A reference looks like a typo for the name of an object in the release."),
	define(HookOrder, Warning,
		"A pre-install Job or Pod needs an object that Helm creates only afterwards.", BlamesTemplate),
	define(FloatNotation, Warning,
		"A large number is printed with an exponent, because Helm reads numbers in values files as floats.",
		AboutNotation, BlamesTemplate),
	define(GoSyntax, Warning, "A template printed `map[…]`, `<nil>` or `%!s(…)`.", AboutNotation, BlamesTemplate),
	define(ImageReference, Warning, "An image name is invalid. The API server accepts it, but it cannot be pulled."),
	define(MilliMemory, Warning, "An amount of memory ends in `m`, which means thousandths of a byte."),
	define(StatefulSetName, Warning, "A StatefulSet's name is over 52 characters, too long for its pods' labels."),
	define(VersionInSelector, Warning,
		"An immutable selector or claim template contains the chart's or the app's version.", BlamesTemplate),
	define(CRLFScript, Warning, "A shell script in a ConfigMap or Secret has Windows line endings."),
	define(HookSpelling, Warning, "One of Helm's annotations, or its value, is misspelt."),
	define(RefusedPod, Warning, "The API server accepts the workload, but will refuse its pods."),
}
