package referent

// Surroundings describes how a release is deployed and what exists outside it. Together with the release's own
// objects, this decides whether an object that is referred to will exist. The zero value describes a first install
// by Helm into an unknown cluster.
type Surroundings struct {
	// Release is the release's name, if it is known.
	Release string
	// NamespaceUnknown is set if objects without metadata.namespace may end up in any namespace.
	NamespaceUnknown bool
	// Upgrade is set if the operation may be an upgrade, and NoInstall if it is certain to be one.
	Upgrade, NoInstall bool
	Hooks              HookOrder
	// Installed holds the objects of the installed release, except for its hooks. It is nil if they are not known.
	Installed Set
	// Elsewhere holds objects that go to the same cluster but are not checked with this release, such as those in
	// the rest of a repository.
	Elsewhere []Set

	// Cluster, if set, looks up an object in the cluster or in a --cluster-file. It returns a nil object if it
	// finds none. known is false if the object may exist anyway, for example because the user may not read it.
	// Cluster may be slow.
	Cluster func(ID) (object *Object, known bool)
	// CountFilesWith, if set, counts the files of the release's repository that contain a name. It may be slow.
	CountFilesWith func(name string) int
	// InValues, if set, reports whether a name appears in the release's values, as in existingSecret: my-secret.
	InValues func(name string) bool
	// Switch, if set, returns the key in the values, such as db.enabled, whose value keeps the chart from rendering
	// an object. It returns "" if there is no such key. If setByUser is true, it ignores the chart's default values.
	// Switch may be slow.
	Switch func(id ID, setByUser bool) string
}

// A HookOrder says how the program that sends the objects treats Helm's hooks.
type HookOrder int

const (
	// AsHelm runs hooks one at a time, by weight and name, and deletes them at the end of their event.
	AsHelm HookOrder = iota
	// InWaves runs hooks of the same weight together, as Argo CD does. It does not distinguish an install from an
	// upgrade, and deletes no hook before the end of the operation.
	InWaves
	// NotRun does not send hooks, as with --no-hooks.
	NotRun
	// AsManifests sends hooks like any other object.
	AsManifests
)
