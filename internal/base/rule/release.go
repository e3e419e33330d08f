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
	MissingObject     = "missing-object"
	UnmatchedSelector = "unmatched-selector"
	UnknownPortName   = "unknown-port-name"
	SelectsJob        = "selects-job"
	UnmountedClaim    = "unmounted-claim"
	RootUser          = "root-user"
	ProbePort         = "probe-port"
	TinyMemory        = "tiny-memory"
	UndefinedVariable = "undefined-variable"
	EmbeddedSyntax    = "embedded-syntax"
	UnknownDependency = "unknown-dependency"
)

var releaseRules = []Rule{
	define(DuplicateObject, Error, "The release contains the same object twice.", DroppedByHelm),
	define(DuplicateNodePort, Error, "The release requests the same node port twice."),
	define(ServiceSelector, Warning, "A Service selects no pods, because one label differs from the release's pods."),
	define(ServicePortName, Warning, "A Service targets a port name that its pods do not have."),
	define(IngressPort, Warning, "An Ingress or a route names a port that its Service does not have."),
	define(MissingKey, Warning, "A pod needs a key that its ConfigMap or Secret lacks."),
	define(ScaleTarget, Warning, "An autoscaler has the wrong name or kind for the release's workload."),
	define(BindingSubject, Warning,
		"A role binding has the wrong name or namespace for the ServiceAccount that the release's pods use."),
	define(NearName, Warning, "A referenced object is missing, and the release has one with a similar name."),
	define(HookOrder, Warning,
		"A pod needs an object that Helm has not created yet, or has deleted again.", BlamesTemplate),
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
	define(MissingObject, Warning,
		"A pod or a route needs an object that the cluster lacks, a value turns off, or the upgrade deletes."),
	define(UnmatchedSelector, Warning,
		"A selector of a monitor or a network policy almost matches, but selects nothing."),
	define(UnknownPortName, Warning, "A monitor or a network policy names a port that nothing it selects has."),
	define(SelectsJob, Warning,
		"A Service also selects the pods of a Job, which do not serve its port.", BlamesTemplate),
	define(UnmountedClaim, Warning, "The release makes a claim for a pod, and no container mounts it.", BlamesTemplate),
	define(RootUser, Warning, "A container runs as user 0, which its `runAsNonRoot` forbids."),
	define(ProbePort, Warning, "A probe names a port that its container does not have."),
	define(TinyMemory, Warning, "A memory limit is so small that no container can start in it."),
	define(UndefinedVariable, Warning, "A container uses `$(NAME)` where that variable is not defined yet."),
	define(EmbeddedSyntax, Warning, "A YAML or JSON file that a template printed into a ConfigMap does not parse."),
	define(UnknownDependency, Warning,
		"A Flux object's `dependsOn` has a typo in the name of another object.", NotFixedByValues, BeforeObjects),
}
