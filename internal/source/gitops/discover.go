package gitops

import (
	"io/fs"
	"path"
	"slices"

	"helm-validate/internal/engine"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/flux"
	"helm-validate/internal/source/kustomize"
)

// A discovery is the state of one request.
type discovery struct {
	Request
	*deploy.Repository
	plan    *Plan
	survey  *survey
	ignores *flux.Ignores

	// named is the path of the request, and isFile is set unless that is a folder.
	named  string
	isFile bool
	// hasControllers is set if the repository has anything for Flux or Argo CD.
	hasControllers bool
	// reached has the files that the kustomizations under the named path lead to.
	reached map[string]bool

	trees   []*tree
	applied coverage
	// neighbours are the manifests that no kustomization lists, by kind and name. They are read on first use.
	neighbours func() map[deploy.Reference][]neighbour
	// strays are the files that nothing applies, and others those that are no manifests.
	strays, others []string
}

// Discover returns nil if the request names no kustomization, and nothing of Flux or Argo CD.
//
// What is named is checked as it is deployed, so the rest of the repository is searched for
// whatever applies it.
func Discover(request Request) *Plan {
	info, err := fs.Stat(request.Files, request.Name)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	repository, named := locate(request.Files, request.Name, info.IsDir())
	if repository.IsChart(named) {
		return nil
	}
	d := newDiscovery(request, repository, named)
	d.isFile = !info.IsDir()
	if d.survey.add(d.named); d.isFile && d.survey.kustomizations != nil {
		request.Name = path.Dir(d.Repository.Name(d.named))
		return Discover(request)
	} else if d.survey.kustomizations == nil && !d.survey.declaresAny() {
		return nil
	}
	d.survey.add(".")
	d.growTrees(func(c candidate) bool { return d.isNamed(c.folder) || c.declares })
	if !slices.ContainsFunc(d.trees, (*tree).isDeployed) {
		return nil
	}
	d.addUnits()
	d.addInputs()
	d.addLinksOut()
	d.addNotes()
	return d.plan
}

func newDiscovery(request Request, repository *deploy.Repository, named string) *discovery {
	return &discovery{Request: request, Repository: repository, named: named, survey: newSurvey(repository), reached: map[string]bool{}, applied: newCoverage()}
}

func (d *discovery) isNamed(file string) bool { return deploy.Within(file, d.named) }

func (d *discovery) isExcluded(file string) bool {
	excluded := d.Excludes != nil && d.Excludes(d.Repository.Name(file))
	if excluded && d.isNamed(file) {
		d.plan.Excluded = append(d.plan.Excluded, d.Repository.Name(file))
	}
	return excluded
}

// growTrees makes a root of each wanted candidate that no earlier tree applies. The survey
// must be complete.
func (d *discovery) growTrees(isWanted func(candidate) bool) {
	d.hasControllers = d.survey.declaresAny()
	learnURLs(d.Repository, d.survey.urls)
	d.plan = &Plan{Folder: d.Repository.Name("."), library: newLibrary(d.Repository, d.Request)}
	d.ignores = flux.NewIgnores(d.Repository)
	candidates, strays := d.survey.candidates()
	d.strays, d.neighbours = strays, d.neighboursAmong(candidates)
	for _, c := range candidates {
		for _, file := range c.files {
			d.reached[file] = d.reached[file] || c.form == kustomization && d.isNamed(c.folder)
		}
	}
	rootedAt := map[string]*tree{}
	for _, c := range candidates {
		if !isWanted(c) || !d.narrow(&c) {
			continue
		}
		t := d.grow(c)
		if t == nil {
			continue
		}
		d.applied.add(t)
		for _, target := range t.Targets[1:] {
			for _, file := range append(slices.Clip(target.Files), target.Folder) {
				if earlier := rootedAt[file]; earlier != nil && (earlier.form != manifests || t.appliesAll(earlier.files)) {
					earlier.isApplied = true
				}
			}
		}
		rootedAt[c.key()], d.trees = t, append(d.trees, t)
	}
	// A root may have come before the tree that passes it over.
	for _, t := range d.trees {
		if !t.isApplied && t.form != chart && d.applied.inSubtree(t.key(), t) {
			t.isApplied, d.strays = true, append(d.strays, t.key())
			delete(d.applied.files, t.key())
		}
	}
	d.trees = slices.DeleteFunc(d.trees, func(t *tree) bool { return t.isApplied })
}

// narrow leaves of a candidate what no tree has applied or left out, and reports whether that is anything.
func (d *discovery) narrow(c *candidate) bool {
	isSettled := func(file string) bool {
		if d.applied.files[file] {
			return true
		} else if d.applied.passesOver(file, d.survey.declares[file] || kustomize.IsFile(file)) {
			d.strays = append(d.strays, file)
			return true
		}
		return d.isExcluded(file)
	}
	switch c.form {
	case chart:
		return !d.applied.files[c.folder] && (d.Excludes == nil || !d.Excludes(d.Repository.Name(c.folder)))
	case kustomization:
		return !isSettled(c.key())
	default:
		c.files = slices.DeleteFunc(slices.Clone(c.files), func(file string) bool { return isSettled(file) || !d.isManifest(file) })
		return len(c.files) > 0
	}
}

// addInputs hands on the named file, and the charts that no release uses.
func (d *discovery) addInputs() {
	if d.isFile {
		d.plan.Inputs = []engine.Input{{Manifests: []string{d.Name}}}
	}
	for _, folder := range d.survey.charts {
		if d.isNamed(folder) && !d.applied.files[folder] && !d.addUnvendored(folder) {
			d.plan.Inputs = append(d.plan.Inputs, engine.Input{Chart: d.Repository.Name(folder)})
		}
	}
}
