package gitops

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// This file resolves references to objects that the root does not lead to. That happens when sources and releases
// are in separate folders that no kustomization combines.

// A neighbour is an object as it is written in its file, before any patches.
type neighbour struct {
	object placed.Value
	file   string
	// cluster is the nearest folder above the file in which a root has a Flux Kustomization, or "".
	cluster string
}

// neighboursAmong indexes all of Flux's sources, and the objects in folders of plain manifests. It indexes any other
// object of a kustomization only if the object is in a cluster's folder, because elsewhere there is no telling which
// cluster it is meant for.
func (d *discovery) neighboursAmong(candidates []candidate) func() map[deploy.Reference][]neighbour {
	return sync.OnceValue(func() map[deploy.Reference][]neighbour {
		isCluster := map[string]bool{}
		for _, c := range candidates {
			if c.form == manifests && slices.ContainsFunc(c.files, d.survey.hasKustomization) {
				isCluster[c.folder] = true
			}
		}
		clusterOf := func(file string) string {
			for file != "." && !isCluster[file] {
				file = path.Dir(file)
			}
			return strings.TrimSuffix(file, ".")
		}
		isPlain := map[string]bool{}
		for _, c := range candidates {
			for _, file := range c.files {
				isPlain[file] = !c.declares && (c.form == manifests || clusterOf(file) != "")
			}
		}
		index := map[deploy.Reference][]neighbour{}
		for _, file := range d.survey.files {
			if !isPlain[file] && !d.survey.mentions[file] {
				continue
			}
			for _, object := range d.Objects(file) {
				if isPlain[file] || strings.HasPrefix(object.Text("apiVersion"), "source.toolkit.fluxcd.io/") {
					key := deploy.Reference{Kind: object.Text("kind"), Name: object.Text("metadata", "name")}
					index[key] = append(index[key], neighbour{object, file, clusterOf(file)})
				}
			}
		}
		return index
	})
}

// nearby returns the matching object that is nearest to a target's declaration in the folder tree. It returns
// nothing if equally near objects differ.
func (d *discovery) nearby(from *deploy.Target, reference deploy.Reference) placed.Value {
	var nearest []placed.Value
	home, best := strings.Split(d.Path(from.Declared.File), "/"), -1
	for _, n := range d.neighbours()[deploy.Reference{Kind: reference.Kind, Name: reference.Name}] {
		shared := 0
		for steps := strings.Split(n.file, "/"); shared < min(len(steps), len(home)) && steps[shared] == home[shared]; {
			shared++
		}
		isData := reference.Kind == "ConfigMap" || reference.Kind == "Secret"
		if isData && n.cluster != "" && !deploy.Within(d.Path(from.Declared.File), n.cluster) {
			continue // a cluster never gets the variables or the values of another
		} else if !reference.Fits(n.object.Text("metadata", "namespace")) || shared < best {
			continue
		} else if shared > best {
			nearest, best = nil, shared
		}
		nearest = append(nearest, n.object)
	}
	differs := func(other placed.Value) bool { return !reflect.DeepEqual(other.Data, nearest[0].Data) }
	if len(nearest) == 0 || slices.ContainsFunc(nearest, differs) {
		return placed.Value{}
	}
	return nearest[0]
}
