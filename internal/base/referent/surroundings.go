package referent

// Surroundings holds what decides, besides a release's own objects, whether a reference finds its object. The zero
// value describes a first install by Helm into a cluster of which nothing is known.
type Surroundings struct {
	// Release is the release's name, if it is known.
	Release string
	// NamespaceUnknown is set if objects that name no namespace may end up in any.
	NamespaceUnknown bool
	// Upgrade is set if the operation may be an upgrade, and NoInstall if it is certain to be one.
	Upgrade, NoInstall bool
	Hooks              HookOrder
	// Installed holds what the installed release has, without its hooks. It is nil if that is not known.
	Installed Set
	// Elsewhere holds what is sent to the same cluster without being checked here, such as the rest of a repository.
	Elsewhere []Set

	// Cluster, if set, looks an object up in the cluster or in its file. It returns nil if the object is absent.
	// known is false if that cannot be told, for example because the user may not read it. It may be slow.
	Cluster func(ID) (object *Object, known bool)
	// InValues, if set, reports whether a name is one of the release's values, as that of an existing Secret is.
	InValues func(name string) bool
	// Switch, if set, returns the key of a value that keeps the chart from rendering an object, or "". It may be slow.
	Switch func(ID) string
}

// A HookOrder says how the program that sends the objects treats Helm's hooks.
type HookOrder int

const (
	// AsHelm runs them one at a time, by weight and name, and deletes them at the end of their event.
	AsHelm HookOrder = iota
	// InWaves runs those of one weight together, whatever the operation, and deletes none before the end.
	InWaves
	// NotRun does not send hooks, as with --no-hooks.
	NotRun
	// NotSpecial sends hooks like any other object.
	NotSpecial
)
