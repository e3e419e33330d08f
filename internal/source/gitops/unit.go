package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/internal/source/searched"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Unit is a [deploy.Target], such as a release or an overlay, that has been selected to be checked.
type Unit struct {
	// Name is unique among the units of a plan.
	Name string
	// Home is the name of the folder whose configuration applies to the unit.
	Home string

	target  *deploy.Target
	library *library
	cluster *clusterAPIs
	// chart is nil unless the target has a release whose chart is available.
	chart *readyChart
	// otherValues holds the values of all releases of the same local chart.
	otherValues engine.ValueSets
	// previous is the same unit at an earlier revision, or nil.
	previous *Unit
	// isPlain is set for plain manifests or an unused chart, whose findings need not name the unit.
	isPlain bool
	// reviewers turn errors into warnings if a real deployment may not have them.
	reviewers searched.Reviewers
	releases  *releases
}

// clusterAPIs is what the objects of a tree reveal about the APIs of its cluster.
type clusterAPIs struct {
	crds []map[string]any
	// apis are the custom APIs that the objects define or use.
	apis []string
	// siblings are the distinct charts of the tree's releases, which may install further CRDs.
	siblings []engine.Sibling
	charts   map[string]bool
	// releases maps each well-known project that the tree installs to its minor version.
	releases map[string]string
	// declared holds, for each destination cluster, the objects that other objects can refer to by name.
	declared map[string]referent.Set
	// namesOf is the tree's [deploy.Scope.NamesInFiles].
	namesOf func(kind string) []string
}

func (s *clusterAPIs) addChart(chart *readyChart) {
	if s.charts == nil {
		s.charts = map[string]bool{}
	}
	if !s.charts[chart.name] {
		s.charts[chart.name] = true
		s.siblings = append(s.siblings, engine.NewSibling(chart.name, chart.values()))
	}
}

func clusterAPIsOf(t *tree) *clusterAPIs {
	s := &clusterAPIs{releases: t.InstalledReleases(), declared: declaredReferents(t), namesOf: t.NamesInFiles}
	apis := map[string]bool{}
	for _, target := range t.Targets {
		for _, object := range target.Objects {
			api, kind := object.Text("apiVersion"), object.Text("kind")
			if deploy.IsKind(object, "apiextensions.k8s.io", "CustomResourceDefinition") {
				crd, _ := object.Data.(map[string]any)
				s.crds = append(s.crds, crd)
				for _, defined := range crdspec.Read(crd).APIs() {
					apis[defined] = true
				}
			} else if isCustomGroup(path.Dir(api)) {
				apis[api], apis[api+"/"+kind] = true, true
			}
		}
	}
	s.crds = crdspec.Distinct(s.crds)
	s.apis = slices.Sorted(maps.Keys(apis))
	return s
}

// isCustomGroup reports whether an API group is served by CRDs, rather than built into Kubernetes.
func isCustomGroup(group string) bool {
	isBuiltIn := !strings.Contains(strings.Trim(group, "."), ".") || strings.HasSuffix(group, ".k8s.io")
	return !isBuiltIn || group == "gateway.networking.k8s.io"
}

func (d *discovery) addUnits() {
	nameCounts, releases := map[string]int{}, releasesOf(d.trees)
	for _, t := range d.trees {
		s := clusterAPIsOf(t)
		if len(t.selected) > 0 {
			d.plan.CRDs = append(d.plan.CRDs, s.crds...)
		}
		for _, target := range t.Targets {
			selected := t.selected[target]
			d.plan.hasFailed = d.plan.hasFailed || hasFailed(target)
			isPartial := selected == some && target.Release == nil
			isRootChart := target.Parent == nil && t.form == chart && !t.isEnvironment()
			if selected == nothing || isPartial && d.isFile || isRootChart {
				continue // the named file and a root chart are checked as plan inputs
			}
			if t.missesChart(target) && d.applied.files[target.Folder] {
				continue // the chart is checked with better values than the guessed ones
			}
			if isPartial {
				target.Objects = slices.DeleteFunc(target.Objects, func(object placed.Value) bool {
					return !d.concerns(d.Path(object.File))
				})
				target.Incomplete = true
			}
			nameCounts[target.Name]++
			d.plan.units = append(d.plan.units, &Unit{
				Name:      target.Name,
				Home:      path.Dir(target.Declared.File),
				target:    target,
				library:   d.plan.library,
				cluster:   s,
				isPlain:   target.Parent == nil && t.form == manifests,
				reviewers: d.reviewersOf(t, target),
				releases:  releases,
			})
		}
	}
	for _, u := range d.plan.units {
		if root := u.target.Root(); nameCounts[u.Name] > 1 && root != u.target {
			u.Name += " of " + root.Name
		}
		// The configuration file of a downloaded chart or of another repository is ignored.
		_, isMounted := d.MountOf(u.target.Declared.File)
		if isMounted || d.plan.library.isDownloaded(u.target.Declared.File) {
			u.Home = d.Repository.Name(".")
		}
	}
}

func (d *discovery) addNotes() {
	note := func(files []string, about func(name string) finding.Note) {
		for _, file := range slices.Sorted(slices.Values(files)) {
			if d.isNamed(file) && !d.isFile && !d.applied.files[file] {
				d.plan.Notes = append(d.plan.Notes, about(d.Repository.Name(file)))
			}
		}
	}
	note(d.unused, func(name string) finding.Note {
		return finding.NoteAbout(name, "was left out: nothing applies it", "were left out: nothing applies them")
	})
	note(d.notManifests, engine.NotManifestNote)
	note(d.fixtures, searched.FixtureNote)
}

// Job returns the job that checks the unit. base holds the user's settings. If base.Helm is not 0, it overrides the
// Helm version that Flux or Argo CD uses.
func (u *Unit) Job(base engine.Job) engine.Job {
	t := u.target
	if t.Parent != nil {
		base.Installed = nil // --upgrade-from does not apply to a target that another target deploys
	}
	job := u.library.job(base, t, u.chart)
	job.Cluster = job.Cluster.WithCRDs(u.cluster.crds, cluster.Chart)
	job.Cluster.ProjectReleases = u.cluster.releases
	job.Cluster.Declared = u.cluster.declared[t.Cluster()]
	if u.library.IsCompared {
		job.Cluster.CountFilesWith = u.countFilesWith
	}
	job.Siblings = u.cluster.siblings
	if len(base.Siblings) > 0 {
		job.Siblings = slices.Concat(job.Siblings, base.Siblings)
	}
	job.Failures = slices.Clone(t.Failures)
	job.LacksDocuments = t.Incomplete || t.IsSplit()
	job.Reviewer = u
	job.OtherValues = u.otherValues
	if u.chart != nil {
		job.Cluster.ExtraAPIs = slices.Concat(job.Cluster.ExtraAPIs, u.cluster.apis)
	} else if t.Release == nil {
		job.Documents = slices.Clone(t.Unreadable)
		for _, object := range t.Objects {
			job.Documents = append(job.Documents, object.Documents()...)
		}
		for _, file := range t.Files {
			if len(job.Documents) == 0 || !yamldoc.IsFileName(file) {
				continue
			} else if content, err := u.library.File(file); err == nil {
				job.Failures = append(job.Failures, ignore.CheckComments(content)...)
			}
		}
	}
	return job
}

// job fills in the fields of a job that are needed to render a target.
func (l *library) job(job engine.Job, t *deploy.Target, chart *readyChart) engine.Job {
	job.Files = l.files
	job.Input = engine.Input{}
	job.Values = nil
	if job.Checks.Plan {
		job.Build = l.buildOf(t)
	}
	job.FromTool = true
	job.SecretValues = t.Private
	if job.Helm == 0 && t.Release != nil {
		job.OtherHelm = t.Release.OtherHelm
	}
	job.Helm = cmp.Or(job.Helm, t.Helm)
	if t.Parent != nil {
		namespace, noDryRun := job.Operation.Namespace, job.Operation.NoDryRun
		job.Operation = t.Operation
		job.Operation.Namespace = cmp.Or(t.Operation.Namespace, namespace)
		job.Operation.NoDryRun = noDryRun
	} else {
		job.Operation.Prune = t.Operation.Prune
		job.Operation.Release = cmp.Or(t.Operation.Release, job.Operation.Release)
		job.Operation.Namespace = cmp.Or(t.Operation.Namespace, job.Operation.Namespace)
	}
	if chart == nil {
		if t.Release != nil {
			job.Values = (&readyChart{layers: t.Release.Layers}).values()
		}
		return job
	}
	job.Input.Chart, job.PostRenderer = chart.name, t.Release.PostRenderer
	job.Checks.SkipValuesSchema = job.Checks.SkipValuesSchema || t.Release.SkipValuesSchema
	job.Cluster.ExtraAPIs = slices.Concat(job.Cluster.ExtraAPIs, t.Release.APIVersions)
	if version, err := validate.ParseKubeVersion(t.Release.KubeVersion); err == nil && t.Release.KubeVersion != "" {
		job.Cluster = job.Cluster.WithVersion(version, cluster.Chart)
	}
	job.Values = chart.values()
	return job
}

func (c *readyChart) values() (layers []renderer.Layer) {
	for _, layer := range c.layers {
		if layer.DropsDefaults || layer.File != nil {
			layers = append(layers, renderer.Layer{
				File:          layer.File,
				Assign:        layer.Assign,
				DropsDefaults: layer.DropsDefaults,
			})
		}
	}
	return layers
}

// Notes returns what was skipped or assumed for the unit.
func (u *Unit) Notes() (notes []finding.Note) {
	for _, text := range u.target.Notes {
		notes = append(notes, finding.Note{Text: text})
	}
	return notes
}

// Failed returns a job that only reports why the unit could not be checked, so that the other units still run.
func (u *Unit) Failed(job engine.Job, reason error) engine.Job {
	failure := deploy.Failure(rule.InvalidBuild, u.at(), fmt.Sprintf("%s cannot be checked: %v", u.Name, reason), "")
	job.Input = engine.Input{}
	job.Documents = nil
	job.Previous = nil
	job.Failures = append(slices.Clip(job.Failures), failure)
	return job
}

// at returns the field at which findings about the unit as a whole are reported.
func (u *Unit) at() placed.Value {
	if t := u.target; t.Release != nil {
		return t.Release.Chart.At
	}
	return u.target.Declared.Get("metadata", "name")
}
