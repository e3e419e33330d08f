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
	{DuplicateObject, Error, "The release has an object twice."},
	{DuplicateNodePort, Error, "The release asks for one node port twice."},
	{ServiceSelector, Warning, "A Service misses the release's pods by one label."},
	{ServicePortName, Warning, "A Service targets a port name that its pods do not have."},
	{IngressPort, Warning, "An Ingress names a port that the release's Service does not have."},
	{MissingKey, Warning, "A pod needs a key that the release's own ConfigMap or Secret lacks."},
	{ScaleTarget, Warning, "An autoscaler just misses a workload of the release."},
	{BindingSubject, Warning, "The release runs as a ServiceAccount of its own that nothing binds, and a binding just misses it."},
	{NearName, Warning, "A reference misses an object of the release by a slip."},
	{HookOrder, Warning, "A pre-install Job or Pod needs an object that Helm creates only afterwards."},
	{FloatNotation, Warning, "A large number is printed with an exponent, since Helm reads the numbers in a values file as floats."},
	{GoSyntax, Warning, "A template printed `map[…]`, `<nil>` or `%!s(…)`."},
	{ImageReference, Warning, "An image is no valid reference. The server stores any text there."},
	{MilliMemory, Warning, "An amount of memory ends in `m`, which means thousandths of a byte."},
	{StatefulSetName, Warning, "A StatefulSet's name has more than 52 characters, too many for the labels of its pods."},
	{VersionInSelector, Warning, "A selector or a claim template, which cannot change, has the version of the chart or of the app."},
	{CRLFScript, Warning, "A shell script in a ConfigMap or a Secret has Windows line ends."},
	{HookSpelling, Warning, "Helm would not recognise one of its annotations, or the value."},
	{RefusedPod, Warning, "The server accepts the workload, and refuses its pods."},
}
