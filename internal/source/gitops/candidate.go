package gitops

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A candidate is a possible starting point of a deployment. It becomes a root unless something else turns out to apply
// it.
type candidate struct {
	form   form
	folder string
	// files are the manifests of a folder, or a builder's entry (such as a kustomization.yaml) followed by all the
	// files that it uses.
	files []string
	// builder is the tool that builds the candidate. It is set only if the form is builderEntry.
	builder deploy.Builder

	// declares is set if any of the files declares a target.
	declares bool
	// isCluster is set if the candidate can be the root of a whole cluster.
	isCluster bool
	// isIncluded is set if another entry uses this one, as an overlay uses its base.
	isIncluded bool
	// references counts how many of the candidate's folder and its parent folders are named as the path of a
	// declaration outside the candidate.
	references int
}

// A form says what kind of thing a candidate is.
type form int

const (
	builderEntry form = iota // a file that a builder runs on, such as a kustomization.yaml
	manifests
	chart
)

// key returns the path that identifies a candidate.
func (c candidate) key() string {
	if c.form == chart {
		return c.folder
	}
	return c.files[0]
}

// candidates returns the possible roots. Those least likely to be applied by another come first.
// It also returns the files that lie beside an entry's files but are not used.
func (s *survey) candidates() (all []candidate, unused []string) {
	reached, included, ownedFolders := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, e := range s.entries {
		files, isRoot := e.builder.Reach(s.repository, e.file)
		for i, file := range files {
			reached[file] = true
			included[file] = included[file] || i > 0
			if e.builder.OwnsFolder() && deploy.Within(file, path.Dir(e.file)) {
				ownedFolders[path.Dir(file)] = true
			}
		}
		if isRoot {
			all = append(all, candidate{form: builderEntry, folder: path.Dir(e.file), files: files, builder: e.builder})
		}
	}
	byFolder, fluxClusters := map[string]int{}, s.fluxClusters(reached)
	for _, file := range s.files {
		folder := path.Dir(file)
		for above := folder; above != "." && !ownedFolders[above]; above = path.Dir(above) {
			if fluxClusters[above] {
				folder = above
			}
		}
		switch i, isKnown := byFolder[folder]; {
		case reached[file]:
		case ownedFolders[folder] && !s.declares[file]:
			unused = append(unused, file)
		case isKnown && s.hasInstance(file) && slices.ContainsFunc(all[i].files, s.hasInstance):
			// Each FluxInstance is a separate cluster.
			all = append(all, candidate{form: manifests, folder: folder, files: []string{file}})
		case isKnown:
			all[i].files = append(all[i].files, file)
		default:
			byFolder[folder] = len(all)
			all = append(all, candidate{form: manifests, folder: folder, files: []string{file}})
		}
	}
	for _, folder := range s.charts {
		if s.declares[folder] {
			all = append(all, candidate{form: chart, folder: folder, declares: true})
		}
	}
	referrers := s.referrers()
	for i := range all {
		c := &all[i]
		c.declares = c.declares || slices.ContainsFunc(c.files, func(file string) bool { return s.declares[file] })
		c.isCluster = s.isCluster(*c)
		c.isIncluded = included[c.key()]
		isElsewhere := func(file string) bool { return !slices.Contains(c.files, file) }
		for folder := c.folder; folder != "."; folder = path.Dir(folder) {
			if slices.ContainsFunc(referrers[folder], isElsewhere) {
				c.references++
			}
		}
	}
	slices.SortStableFunc(all, candidate.compare)
	return all, unused
}

// fluxClusters returns the folders directly under clusters that have a Flux Kustomization which no entry reaches. Flux
// applies the manifests of such a folder together with those of its subfolders.
func (s *survey) fluxClusters(reached map[string]bool) map[string]bool {
	folders := map[string]bool{}
	for _, file := range s.files {
		if folder := path.Dir(file); isInClusters(folder) && !reached[file] && s.hasKustomization(file) {
			folders[folder] = true
		}
	}
	for folder := range folders {
		folders[folder] = !s.repeatsKustomization(folder)
	}
	return folders
}

// repeatsKustomization reports whether two files under a folder have a Flux Kustomization of the same name. Its
// subfolders are then separate clusters.
func (s *survey) repeatsKustomization(folder string) bool {
	fileOf := map[[2]string]string{}
	for _, file := range s.files {
		if !s.declares[file] || !deploy.Within(file, folder) {
			continue
		}
		for _, object := range s.repository.Objects(file) {
			name := [2]string{object.Text("metadata", "namespace"), object.Text("metadata", "name")}
			if object.Text("kind") != "Kustomization" {
				continue
			} else if other := fileOf[name]; other != "" && other != file {
				return true
			}
			fileOf[name] = file
		}
	}
	return false
}

func (c candidate) compare(other candidate) int {
	return cmp.Or(c.rank()-other.rank(), c.references-other.references, strings.Compare(c.folder, other.folder))
}

// clustersFirst returns the candidates in the order to build them. Most of the others turn out to be applied by a
// cluster, and then need no build of their own.
func clustersFirst(all []candidate) []candidate {
	var clusters, others []candidate
	for _, c := range all {
		if c.isCluster && c.rank() == 0 {
			clusters = append(clusters, c)
		} else {
			others = append(others, c)
		}
	}
	return append(clusters, others...)
}

// rank puts included candidates last and, within each group, those that declare targets first.
func (c candidate) rank() (rank int) {
	if c.isIncluded {
		rank += 2
	}
	if !c.declares {
		rank++
	}
	return rank
}

// referrers returns, by folder, the files that have a declaration whose path is that folder.
func (s *survey) referrers() map[string][]string {
	referrers := map[string][]string{}
	for _, file := range s.files {
		if !s.declares[file] {
			continue
		}
		for _, object := range s.repository.Objects(file) {
			for _, folder := range foldersIn(object) {
				referrers[folder] = append(referrers[folder], file)
			}
		}
	}
	return referrers
}

// foldersIn returns the paths that a declaration points to.
func foldersIn(object placed.Value) (folders []string) {
	spec := object.Get("spec")
	for _, source := range append(spec.Items("sources"), spec, spec.Get("source"), spec.Get("sync")) {
		if folder := source.Text("path"); folder != "" {
			folders = append(folders, path.Clean(strings.TrimLeft(folder, "/")))
		}
	}
	return folders
}
