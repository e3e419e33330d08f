package rule

// The rules about objects that the API server accepts, but that will not work.
var (
	DuplicateObject = define("duplicate-object", Error,
		"The release contains the same object twice.", DroppedByHelm, AcrossObjects)
	DuplicateNodePort = define("duplicate-node-port", Error,
		"The release requests the same node port twice.", AcrossObjects)
	ServiceSelector = define("service-selector", Warning,
		"A Service selects no pods, because one label differs from the pods', or because an upgrade changes labels.",
		AcrossObjects)
	ServicePortName = define("service-port-name", Warning,
		"A Service targets a port name that its pods do not have.", AcrossObjects)
	IngressPort = define("ingress-port", Warning,
		"An Ingress or a route names a port that its Service lacks, or a listener that its Gateway lacks.",
		AcrossObjects, AboutPart)
	MissingKey = define("missing-key", Warning,
		"A pod needs a key that its ConfigMap or Secret lacks.", AcrossObjects, AboutPart)
	ScaleTarget = define("scale-target", Warning,
		"An autoscaler has the wrong name or kind for the release's workload.", AcrossObjects)
	BindingSubject = define("binding-subject", Warning,
		"A role binding has the wrong name or namespace for the ServiceAccount that the release's pods use.",
		AcrossObjects)
	NearName = define("near-name", Warning,
		"A referenced object is missing, and the release has one with a similar name.", AcrossObjects)
	HookOrder = define("hook-order", Warning,
		"A pod needs an object that Helm has not created yet, or has deleted again.", BlamesTemplate, AcrossObjects)
	FloatNotation = define("float-notation", Warning,
		"A large number is printed with an exponent, because Helm reads numbers in values files as floats.",
		AboutNotation, BlamesTemplate)
	GoSyntax = define("go-syntax", Warning,
		"A template printed `map[…]`, `<nil>` or `%!s(…)`.", AboutNotation, BlamesTemplate)
	ImageReference = define("image-reference", Warning,
		"An image name is invalid. The API server accepts it, but it cannot be pulled.")
	MilliMemory = define("milli-memory", Warning,
		"An amount of memory ends in `m`, which means thousandths of a byte.")
	StatefulSetName = define("statefulset-name", Warning,
		"A StatefulSet's name is over 52 characters, too long for its pods' labels.")
	VersionInSelector = define("version-in-selector", Warning,
		"An immutable selector or claim template contains the chart's or the app's version.", BlamesTemplate)
	CRLFScript = define("crlf-script", Warning,
		"A shell script in a ConfigMap or Secret has Windows line endings.")
	HookSpelling = define("hook-spelling", Warning,
		"One of Helm's annotations, or its value, is misspelt.")
	SyncOption = define("sync-option", Warning,
		"One of Argo CD's sync options is misspelt, so Argo CD ignores it.")
	EndlessHook = define("endless-hook", Warning,
		"A hook is a Pod that restarts whenever it exits, so Helm waits for it until the timeout.")
	RefusedPod = define("refused-pod", Warning,
		"The API server accepts the workload, but will refuse its pods.")
	MissingObject = define("missing-object", Warning,
		"A pod or a route needs an object that the cluster lacks, a value turns off, or the upgrade deletes.",
		AcrossObjects)
	UnmatchedSelector = define("unmatched-selector", Warning,
		"A selector of a monitor or a network policy almost matches, but selects nothing.", AcrossObjects)
	UnknownPortName = define("unknown-port-name", Warning,
		"A monitor or a network policy names a port that nothing it selects has.", AcrossObjects)
	SelectsJob = define("selects-job", Warning,
		"A Service also selects the pods of a Job, which do not serve its port.", BlamesTemplate, AcrossObjects)
	UnmountedClaim = define("unmounted-claim", Warning,
		"The release makes a claim for a pod, and no container mounts it.", BlamesTemplate, AcrossObjects)
	RootUser = define("root-user", Warning,
		"A container runs as user 0, which its `runAsNonRoot` forbids.")
	ProbePort = define("probe-port", Warning,
		"A probe names a port that its container does not have.")
	TinyMemory = define("tiny-memory", Warning,
		"A memory limit is so small that no container can start in it.")
	UndefinedVariable = define("undefined-variable", Warning,
		"A container uses `$(NAME)` where that variable is not defined yet.")
	EmbeddedSyntax = define("embedded-syntax", Warning,
		"A YAML or JSON file that a template printed into a ConfigMap does not parse.")
	UnknownDependency = define("unknown-dependency", Warning,
		"A Flux object's `dependsOn` or `healthChecks` has a wrong name.", NotFixedByValues, BeforeObjects)
)
