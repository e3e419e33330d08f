package gitops

import (
	"io/fs"
	"path"
	"slices"

	"helm-validate/internal/engine"
	"helm-validate/internal/source/deploy"
)

// A discovery holds the state of one request.
type discovery struct {
	Request
	*deploy.Repository
	plan   *Plan
	survey *survey
	// skipping tracks which unchanged builds must still run. It is used only if the request sets SkipsUnchanged.
	skipping *skipping
	// grown holds the trees built so far for each candidate. reusable holds the trees that an earlier run built and
	// that are still valid.
	grown, reusable map[string][]*tree

	// named is the path that the user asked to check. isFile is set unless it is a folder.
	named  string
	isFile bool
	// hasControllers is set if the repository declares anything for a controller.
	hasControllers bool
	// reached marks the files that are used by the entries under the named path.
	reached map[string]bool

	trees   []*tree
	applied coverage
	// neighbours returns the objects that [discovery.nearby] searches. They are read on first use.
	neighbours func() map[deploy.Reference][]neighbour
	// commentedOut marks the paths whose entries in a kustomization are commented out.
	commentedOut map[string]bool
	// The files that are left out: those that nothing applies, YAML that holds no objects, and test data.
	unused, notManifests, fixtures []string
}

// Discover finds what is deployed from the folder or file that a request names. It returns nil if
// no builder or controller has anything there.
//
// It searches the rest of the repository too, since whatever applies the named files may patch them.
func Discover(request Request) *Plan {
	info, err := fs.Stat(request.Files, request.Name)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	repository, named := locate(request.Files, request.Name, info.IsDir())
	d := newDiscovery(request, repository, named)
	if !d.markInstalls() && repository.IsChart(named) {
		return nil
	}
	d.isFile = !info.IsDir()
	d.survey.add(d.named)
	if d.survey.isEmpty() {
		return nil
	}
	if d.isFile && d.survey.entries != nil && d.survey.entries[0].builder.OwnsFolder() {
		request.Name = path.Dir(d.Repository.Name(d.named))
		return Discover(request)
	}
	d.survey.add(".")
	return d.run()
}

// run builds all trees and returns the plan, or nil if nothing is deployed. The survey must be complete.
func (d *discovery) run() *Plan {
	if d.SkipsUnchanged {
		d.Skips = d.skips
	}
	d.IsCompared = d.Changed != nil
	d.markInstalls()
	isChart := d.IsChart(d.named) // a named chart is checked with the user's values, whatever else installs it
	d.growTrees(func(c candidate) bool { return d.isNamed(c.key()) || c.declares && !isChart })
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
	return &discovery{
		Request:    request,
		Repository: repository,
		named:      named,
		survey:     newSurvey(repository, newBuilders(request)),
		skipping:   &skipping{required: map[[2]string]bool{}},
		grown:      map[string][]*tree{},
		reached:    map[string]bool{},
		applied:    newCoverage(),
	}
}

// again returns a discovery for another run of the same request. It shares d's survey, and reuses the trees that are
// still valid.
func (d *discovery) again() *discovery {
	next := newDiscovery(d.Request, d.Repository, d.named)
	next.isFile = d.isFile
	next.survey = d.survey
	next.skipping = d.skipping
	next.reusable = d.treesWhere(func(t *tree) bool {
		return !slices.ContainsFunc(t.Targets, d.skipping.isNowRequired)
	})
	return next
}

func (d *discovery) isNamed(file string) bool { return deploy.Within(file, d.named) }

// excludesName reports whether the user has excluded a name.
func (d *discovery) excludesName(name string) bool { return d.Excludes != nil && d.Excludes(name) }

// isExcluded reports whether the user has excluded a path, and lists it in the plan if so.
func (d *discovery) isExcluded(file string) bool {
	excluded := d.excludesName(d.Repository.Name(file))
	if excluded && d.isNamed(file) {
		d.plan.Excluded = append(d.plan.Excluded, d.Repository.Name(file))
	}
	return excluded
}

// growTrees makes a root of each wanted candidate that no other tree applies. The survey must be complete.
func (d *discovery) growTrees(isWanted func(candidate) bool) {
	d.hasControllers = d.survey.declaresAny()
	matchRemotes(d.Repository, d.survey.urls)
	d.survey.adoptSyncedURLs()
	d.plan = &Plan{Folder: d.Repository.Name("."), discovery: d, library: newLibrary(d.Repository, d.Request)}
	candidates, unused := d.survey.candidatesOnce()
	d.unused = slices.Clone(unused)
	d.Repository.Sources = d.Request.Sources // only now, so that nothing is fetched for a root that is not wanted
	d.Render = d.plan.library.render
	d.commentedOut = d.survey.commentedOut()
	d.neighbours = d.neighboursAmong(candidates)
	for _, c := range candidates {
		for _, file := range c.files {
			d.reached[file] = d.reached[file] || c.form == builderEntry && d.isNamed(c.folder)
		}
	}
	rootedAt := map[string][]*tree{}
	for _, c := range clustersFirst(candidates) {
		if !isWanted(c) || !d.narrow(&c) {
			continue
		}
		trees := d.growOnce(c)
		for _, t := range trees {
			d.applied.add(t)
			t.absorb(rootedAt)
		}
		rootedAt[c.key()] = trees
		d.trees = append(d.trees, trees...)
	}
	// A tree that was built later may show that an earlier root is deliberately not deployed. Drop such roots.
	for _, t := range d.trees {
		if !t.isApplied && t.form != chart && d.applied.inSubtree(t.key(), t) {
			t.isApplied = true
			d.unused = append(d.unused, t.key())
			delete(d.applied.files, t.key())
		}
	}
	d.trees = slices.DeleteFunc(d.trees, func(t *tree) bool { return t.isApplied })
	slices.SortStableFunc(d.trees, func(a, b *tree) int { return a.compare(b.candidate) })
	d.markUndeployed()
}

// narrow removes from a candidate the files that a tree has applied or omitted, and those that the
// user has excluded. It reports whether anything is left.
func (d *discovery) narrow(c *candidate) bool {
	isSettled := func(file string) bool {
		if d.applied.files[file] {
			return true
		}
		if d.found(file).IsFixture() {
			d.fixtures = append(d.fixtures, file)
			return true
		}
		if d.applied.omits(file, d.survey.declares[file] || c.form == builderEntry) || d.isLeftOver(c, file) {
			d.unused = append(d.unused, file)
			return true
		}
		return d.isExcluded(file)
	}
	switch c.form {
	case chart:
		isWanted := !d.found(c.folder).IsFixture() && !d.excludesName(d.Repository.Name(c.folder))
		return isWanted && !d.applied.files[c.folder] || d.installsOf(c.folder) != nil
	case builderEntry:
		return !isSettled(c.key())
	default:
		c.files = slices.DeleteFunc(slices.Clone(c.files), func(file string) bool {
			return isSettled(file) || !d.isManifest(file)
		})
		return len(c.files) > 0
	}
}

// addInputs adds the named file, and the charts that no release uses, to the plan's inputs.
func (d *discovery) addInputs() {
	if d.isFile && !slices.ContainsFunc(d.survey.entries, func(e entry) bool { return e.file == d.named }) {
		d.plan.Inputs = []engine.Input{{Manifests: []string{d.Request.Name}}}
	}
	for _, folder := range d.survey.charts {
		if d.isNamed(folder) && !d.applied.files[folder] || folder == d.named {
			d.plan.Inputs = append(d.plan.Inputs, engine.Input{Chart: d.Repository.Name(folder)})
		}
	}
}
