package flux

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
)

// kustomize builds the Kustomizations that the parents declare, and then any that those declare in turn.
func (c *cluster) kustomize(parents []*deploy.Target) {
	// A Kustomization that applies its own folder may patch the others there, so it is built first.
	for _, parent := range parents {
		if parent.Parent == nil {
			c.reconcile(c.declare(parent, c.kustomizationsIn(parent), c.appliesItself))
			c.Supersede()
		}
	}
	var pending []*deploy.Target
	for _, parent := range parents {
		pending = append(pending, c.declare(parent, c.kustomizationsIn(parent), kustomizationKind.Matches)...)
	}
	c.reconcile(pending)
	c.Supersede()
}

// appliesItself reports whether an object is a Kustomization whose path contains its own file.
func (c *cluster) appliesItself(object placed.Value) bool {
	folder := path.Clean(strings.TrimLeft(object.Text("spec", "path"), "/"))
	return kustomizationKind.Matches(object) &&
		(folder == "." || strings.Contains("/"+c.Path(object.File), "/"+folder+"/"))
}

// declare adds a child target to parent for each object that wanted accepts.
func (c *cluster) declare(
	parent *deploy.Target, objects []placed.Value, wanted func(placed.Value) bool,
) (children []*deploy.Target) {
	for _, object := range objects {
		if !wanted(object) {
			continue
		} else if t := c.Declare(parent, object); t != nil {
			children = append(children, t)
		}
	}
	return children
}

// reconcile builds Kustomizations and substitutes their variables. A Kustomization whose source or variables are
// missing waits for as long as other Kustomizations make progress, since one of those may create what is missing.
func (c *cluster) reconcile(unbuilt []*deploy.Target) {
	var built []*deploy.Target
	for len(unbuilt)+len(built) > 0 {
		var buildable, finishable []*deploy.Target
		buildable, unbuilt = partition(unbuilt, c.hasSource)
		finishable, built = partition(built, c.hasVariables)
		if len(buildable)+len(finishable) == 0 {
			buildable, unbuilt = unbuilt, nil
		}
		if len(buildable)+len(finishable) == 0 {
			finishable, built = partition(built, func(t *deploy.Target) bool {
				return slices.ContainsFunc(t.Objects, kustomizationKind.Matches)
			})
		}
		if len(buildable)+len(finishable) == 0 {
			finishable, built = built, nil
		}
		for _, t := range buildable {
			c.build(t)
			c.Index(t) // a Kustomization may apply the ConfigMap with its own variables
		}
		for _, t := range finishable {
			c.substitute(t)
			for i, object := range t.Objects {
				t.Objects[i] = withCommonMetadata(object, t.Declared.Get("spec"))
			}
			c.Index(t)
			unbuilt = append(unbuilt, c.declare(t, c.kustomizationsIn(t), kustomizationKind.Matches)...)
		}
		built = append(built, buildable...)
	}
}

func partition(targets []*deploy.Target, passes func(*deploy.Target) bool) (passed, rest []*deploy.Target) {
	for _, t := range targets {
		if passes(t) {
			passed = append(passed, t)
		} else {
			rest = append(rest, t)
		}
	}
	return passed, rest
}

func (c *cluster) hasSource(t *deploy.Target) bool {
	return c.Lookup(t, referenceIn(t, t.Declared.Get("spec", "sourceRef"))).Exists()
}

func (c *cluster) build(t *deploy.Target) {
	spec := t.Declared.Get("spec")
	t.Helm = 4 // Flux uses server-side apply, as Helm 4 does
	t.Operation = operation.Operation{
		By:             applier.FluxKustomize,
		Namespace:      spec.Text("targetNamespace"),
		ServerSide:     "true",
		ForceConflicts: true,
		Prune:          spec.Is("prune"),
		Recreate:       spec.Is("force"),
	}
	t.Destination = destinationOf(spec)
	checkName(t)
	at := spec.Get("path")
	if !at.Exists() {
		at = spec.Get("sourceRef")
	}
	found, isHere := c.locate(t, referenceIn(t, spec.Get("sourceRef")), spec.Text("path"), at)
	if !isHere {
		return
	} else if !c.IsFolder(found.path) {
		t.Fail(rule.InvalidBuild, at, t.Name+" names "+spec.Text("path")+", which is not a folder", "")
		return
	}
	t.Folder = found.path
	kustomize.Build(t, kustomize.Request{
		Repository: c.Repository,
		Folder:     t.Folder,
		Hides:      found.hides,
		Unsure:     found.isUnsure,
		Edit: func(own placed.Value) placed.Value {
			if !own.Exists() {
				own, t.Recursive = c.generate(t, found.hides), true
			} else {
				own = rewritten(t, own)
			}
			return c.edit(t, own)
		},
	})
	t.Operation.NoDefaultNamespace = t.Operation.Namespace == ""
	t.Operation.MayGetNamespace = t.Incomplete || found.isUnsure || !slices.ContainsFunc(t.Objects, statesNamespace)
	decrypt(t)
}

// statesNamespace reports whether an object, other than one of Flux's own, names its namespace. If any object in a
// build does, the authors are probably not relying on a targetNamespace that is patched in from elsewhere.
func statesNamespace(object placed.Value) bool {
	return object.Text("metadata", "namespace") != "" && !strings.Contains(object.Text("apiVersion"), ".fluxcd.io/")
}

// generate returns the kustomization that Flux generates for a folder without one.
func (c *cluster) generate(t *deploy.Target, hides func(string) bool) placed.Value {
	var resources []placed.Value
	c.Walk(t.Folder, func(file string, isFolder bool) bool {
		own := file
		if isFolder {
			if own = kustomize.FileIn(c.Repository, file); own == "" || hides(own) {
				return true
			}
		} else if extension := path.Ext(file); extension != ".yaml" && extension != ".yml" || hides(file) {
			return false
		}
		content, _ := c.File(own) // the build reports an unreadable file
		resources = append(resources, placed.Top(content, "./"+strings.TrimPrefix(file, t.Folder+"/")))
		return false
	})
	empty := t.Declared.Get("spec", "path").StandsFor(map[string]any{"kind": "Kustomization"})
	return empty.WithItems("resources", resources)
}

var remoteComponent = regexp.MustCompile(`(?i)^((https?|ssh)://|git::|git@|gh:|github\.com[:/])`)

// edit applies the settings of a Flux Kustomization to a kustomization.yaml.
func (c *cluster) edit(t *deploy.Target, k placed.Value) placed.Value {
	spec := t.Declared.Get("spec")
	k = kustomize.Set(k, "namespace", spec.Get("targetNamespace"))
	k = kustomize.Set(k, "namePrefix", spec.Get("namePrefix"))
	k = kustomize.Set(k, "nameSuffix", spec.Get("nameSuffix"))
	k = kustomize.Append(k, "patches", patchesOf(spec)...)
	for _, component := range spec.Items("components") {
		if remoteComponent.MatchString(component.Text()) {
			t.Fail(rule.InvalidBuild, component, "Flux only accepts a component that is in the source",
				"list a remote component in the kustomization.yaml")
		}
	}
	k = kustomize.AppendComponents(k, spec, c.Repository, t.Folder)
	return kustomize.Replace(k, "images", spec.Items("images")...)
}

// decrypt replaces encrypted values with placeholders, and reports encrypted Secrets that Flux would not decrypt.
func decrypt(t *deploy.Target) {
	decrypts := t.Declared.Get("spec", "decryption").Exists()
	for _, object := range t.Objects {
		optsOut := object.Text("metadata", "annotations", "kustomize.toolkit.fluxcd.io/decrypt") == "disabled"
		if deploy.IsEncrypted(object) && object.Text("kind") == "Secret" && !decrypts && !optsOut {
			t.Report(rule.InvalidBuild, t.Declared.Get("metadata", "name"),
				t.Name+" applies the encrypted Secret "+object.Text("metadata", "name")+", and does not decrypt it",
				"set spec.decryption")
		}
	}
	t.Decrypt()
}
