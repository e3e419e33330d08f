package gitops

import (
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/kustomize"
	"helm-validate/internal/source/placed"
)

// With --since, most builds read no changed file, and running them is most of the work. Discovery therefore skips such
// a build unless it declares targets that read other files. After the two revisions are compared, discovery runs again
// with the skipped builds that turn out to matter, and repeats this until no more are needed. When in doubt, the code
// in this file chooses to build.

// skipping holds the targets that must be built although their files are unchanged. Both revisions share it.
type skipping struct{ required map[[2]string]bool }

func keyOf(t *deploy.Target) [2]string { return [2]string{t.Root().Name, t.Name} }

// require marks targets to be built from now on, and reports whether any of them was not marked yet.
func (s *skipping) require(targets []*deploy.Target) bool {
	before := len(s.required)
	for _, t := range targets {
		s.required[keyOf(t)] = true
	}
	return len(s.required) > before
}

// isNowRequired reports whether a target was skipped, but has since been marked as required.
func (s *skipping) isNowRequired(t *deploy.Target) bool { return t.Skipped && s.required[keyOf(t)] }

// skips reports whether a target need not be built. t.Files must already be filled in.
func (d *discovery) skips(t *deploy.Target) bool {
	return !d.skipping.required[keyOf(t)] && !slices.ContainsFunc(t.Files, func(file string) bool {
		return d.survey.needsBuild.Get(file, func() bool {
			return d.Changed(d.Repository.Name(file)) || d.mayLeadToFiles(file)
		})
	})
}

// mayLeadToFiles reports whether a file has an object that makes a controller read other files of the repository. A
// HelmRelease can only do that through a local chart or the argocd-apps chart.
func (d *discovery) mayLeadToFiles(file string) bool {
	text := d.Text(file)
	if !d.survey.controllers.mentions(text) {
		return false
	}
	return strings.Contains(text, "ArtifactGenerator") || slices.ContainsFunc(d.declarationsIn(file),
		func(object placed.Value) bool {
			return object.Text("kind") != "HelmRelease" || d.survey.charts != nil || strings.Contains(text, appsChart)
		})
}

func (d *discovery) declarationsIn(file string) []placed.Value {
	if isDeclaring, isSurveyed := d.survey.declares[file]; isSurveyed && !isDeclaring || d.IsFolder(file) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Objects(file)), func(object placed.Value) bool {
		return !d.survey.controllers.isDeclaration(object)
	})
}

// neededBuilds returns the skipped targets, in both plans, that must be built after all: those that are needed to check
// the given units, and those that the units may affect.
func (c comparison) neededBuilds(earlier *Plan, units []*Unit) (needed []*deploy.Target) {
	byRoot, everywhere := map[string]*demand{}, demand{crds: c.NeedsCRDs, users: c.Kinds}
	isChecked := map[*deploy.Target]bool{}
	for _, u := range units {
		if byRoot[u.target.Root().Name] == nil {
			byRoot[u.target.Root().Name] = &demand{}
		}
		byRoot[u.target.Root().Name].add(u, &everywhere)
		needed = append(needed, u.target)
		if u.previous != nil {
			needed = append(needed, u.previous.target)
		}
	}
	for _, t := range needed {
		isChecked[t] = true
	}
	needed = slices.DeleteFunc(needed, func(t *deploy.Target) bool { return !t.Skipped })
	if len(needed) > 0 {
		return needed // what these targets need is not known until they are built
	}
	for _, d := range []*discovery{c.now.discovery, earlier.discovery} {
		for i := 0; d != nil && i < len(d.trees); i++ {
			t := d.trees[i]
			missing, own := t.missing(isChecked), byRoot[t.Targets[0].Name]
			for _, target := range t.Targets {
				if target.Skipped && (d.maySupply(target, missing) || d.meets(target, &everywhere) ||
					own != nil && d.meets(target, own)) {
					needed = append(needed, target)
				}
			}
		}
	}
	return needed
}

// missing returns the unresolved references of the targets that are checked, or that may declare other targets.
func (t *tree) missing(isChecked map[*deploy.Target]bool) (references []deploy.Reference) {
	isParent := map[*deploy.Target]bool{}
	for _, target := range t.Targets {
		isParent[target.Parent] = true
	}
	for _, target := range t.Targets {
		if isChecked[target] || isParent[target] || target.Release != nil && target.Release.Chart.Path != "" {
			references = append(references, t.Missing(target)...)
		}
	}
	return references
}

// A demand says which skipped builds are needed.
type demand struct {
	// all asks for every build, releases for those with a HelmRelease, and crds for those with a CRD.
	all, releases, crds bool
	// versions asks for the builds that may show which version of a well-known project is installed.
	versions bool
	// gateways asks for the builds with a Gateway, and routes for those with a route.
	gateways, routes bool
	// definitions asks for the builds that may define these kinds, and users for those that may use them.
	definitions, users []string
	// names asks for the targets whose declarations refer to objects with these names.
	names []string
	// isMetBy caches whether a file may have what is asked for.
	isMetBy once.PerKey[string, bool]
}

// add records the builds that a changed unit needs. Those in the unit's own cluster go into own, and those in any
// cluster into everywhere.
func (own *demand) add(u *Unit, everywhere *demand) {
	if u.target.Release != nil && u.library.isAvailable(u.target.Release.Chart) {
		own.all, everywhere.crds = true, true // a chart can ask for any API, and render any kind
	}
	for _, kind := range customKinds(u.target) {
		own.versions = true
		own.releases = own.releases || u.library.request.Charts.Downloads() // a chart may bring the CRD
		if !slices.Contains(everywhere.definitions, kind) {
			everywhere.definitions = append(everywhere.definitions, kind)
		}
	}
	for _, object := range u.changedObjects() {
		own.gateways = own.gateways || isRoute(object) || isGateway(object)
		own.routes = own.routes || isGateway(object)
		isSource := strings.HasPrefix(object.Text("apiVersion"), "source.toolkit.fluxcd.io/")
		if kind := object.Text("kind"); kind != "ConfigMap" && kind != "Secret" && !isSource {
			continue
		}
		users := own
		if isSource || u.target.Parent == nil { // any cluster may find it, with discovery.nearby
			users = everywhere
		}
		users.releases = true
		users.names = append(users.names, object.Text("metadata", "name"))
	}
}

func (l *library) isAvailable(chart deploy.Chart) bool {
	if chart.Path != "" {
		return true
	}
	_, err := l.request.Charts.Get(chart.Remote) // the store caches the result
	return err == nil
}

// changedObjects returns the objects that a unit has in only one revision.
func (u *Unit) changedObjects() []placed.Value {
	objects, counts := u.target.Objects, map[uint64]int{}
	if u.previous != nil {
		objects = slices.Concat(objects, u.previous.target.Objects)
	}
	for _, object := range objects {
		counts[fieldpath.Hash(object.Data)]++
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object placed.Value) bool {
		return counts[fieldpath.Hash(object.Data)] > 1
	})
}

// customKinds returns the kinds of a target's objects that need a CRD, other than those of Flux and Argo CD.
func customKinds(t *deploy.Target) (kinds []string) {
	controllers := newControllers()
	for _, object := range t.Objects {
		api := object.Text("apiVersion")
		if isCustomGroup(path.Dir(api)) && !controllers.mentions(api) && !slices.Contains(kinds, object.Text("kind")) {
			kinds = append(kinds, object.Text("kind"))
		}
	}
	return kinds
}

// meets reports whether a skipped target may be one that a demand asks for.
func (d *discovery) meets(t *deploy.Target, wanted *demand) bool {
	for _, value := range fieldpath.Walk(t.Declared.Get("spec").Data) {
		if name, isText := value.(string); isText && slices.Contains(wanted.names, name) {
			return true
		}
	}
	return wanted.all || slices.ContainsFunc(t.Files, func(file string) bool {
		return wanted.isMetBy.Get(file, func() bool { return d.mayHave(file, wanted) })
	})
}

func (d *discovery) mayHave(file string, wanted *demand) bool {
	text := d.Text(file)
	hasKind := func(kind string) bool { return strings.Contains(text, kind) }
	return wanted.releases && d.survey.controllers.mentions(text) && len(d.declarationsIn(file)) > 0 ||
		wanted.gateways && strings.Contains(text, "gatewayClassName") ||
		wanted.routes && strings.Contains(text, "parentRefs") ||
		wanted.versions && deploy.MayShowRelease(text) || slices.ContainsFunc(wanted.users, hasKind) ||
		slices.ContainsFunc(textfile.Split(text), wanted.mayBeCRD)
}

// mayBeCRD reports whether a document may be, or may patch, a CRD that is asked for.
func (own *demand) mayBeCRD(document textfile.Part) bool {
	has := func(text string) bool { return strings.Contains(document.Text, text) }
	defines := func(kind string) bool { return has("kind: "+kind) || has(`"`+kind+`"`) }
	return has(deploy.CRDKind.Name) && (own.crds || slices.ContainsFunc(own.definitions, defines))
}

// maySupply reports whether a skipped target may have an object that a declaration refers to. Names are matched
// loosely, because kustomize can add a prefix or a suffix, and Flux can substitute variables.
func (d *discovery) maySupply(t *deploy.Target, missing []deploy.Reference) bool {
	isMissing := func(kind, name string) bool {
		return slices.ContainsFunc(missing, func(reference deploy.Reference) bool {
			return reference.Kind == kind && (strings.Contains(reference.Name, name) || strings.Contains(name, "${"))
		})
	}
	return slices.ContainsFunc(t.Files, func(file string) bool {
		isNamed := func(reference deploy.Reference) bool { return strings.Contains(d.Text(file), reference.Kind) }
		if !kustomize.IsFile(file) && !slices.ContainsFunc(missing, isNamed) {
			return false
		}
		return slices.ContainsFunc(d.Objects(file), func(object placed.Value) bool {
			generates := func(field, kind string) bool {
				return slices.ContainsFunc(object.Items(field), func(generator placed.Value) bool {
					return isMissing(kind, generator.Text("name"))
				})
			}
			return isMissing(object.Text("kind"), object.Text("metadata", "name")) ||
				generates("configMapGenerator", "ConfigMap") || generates("secretGenerator", "Secret")
		})
	})
}
