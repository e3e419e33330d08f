package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/crdspec"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// A Unit is a target that is to be checked.
type Unit struct {
	// Name tells it from the others of its plan.
	Name string
	// Home is the name of the folder whose configuration is in force for it.
	Home string

	target  *deploy.Target
	library *library
	served  *served
	// chart is nil unless the target has a release whose chart is at hand.
	chart *readyChart
	// otherValues are those of all releases of the same chart in the repository, by the names of their units.
	otherValues map[string][]renderer.Layer
	// previous is the same unit at an earlier revision, or nil.
	previous *Unit
	// isPlain is set for a folder of manifests, which a finding need not name.
	isPlain bool
}

// served is what the objects of a tree show of its cluster.
type served struct {
	crds []map[string]any
	// apis are the custom ones that it defines or uses.
	apis []string
	// siblings are the charts of its releases, which may bring further CRDs. Each is there once.
	siblings []engine.Sibling
	charts   map[string]bool
}

func (s *served) addChart(chart *readyChart) {
	if s.charts == nil {
		s.charts = map[string]bool{}
	}
	if !s.charts[chart.name] {
		s.charts[chart.name] = true
		s.siblings = append(s.siblings, engine.NewSibling(chart.name, chart.values()))
	}
}

func servedIn(t *tree) *served {
	s, apis := &served{}, map[string]bool{}
	for _, target := range t.Targets {
		for _, object := range target.Objects {
			api, kind := object.Text("apiVersion"), object.Text("kind")
			if crd, isMap := object.Data.(map[string]any); isMap && deploy.IsKind(object, "apiextensions.k8s.io", "CustomResourceDefinition") {
				s.crds = append(s.crds, crd)
				for _, defined := range crdspec.Read(crd).APIs() {
					apis[defined] = true
				}
			} else if group := path.Dir(api); strings.Contains(strings.Trim(group, "."), ".") && (!strings.HasSuffix(group, ".k8s.io") || group == "gateway.networking.k8s.io") {
				apis[api], apis[api+"/"+kind] = true, true
			}
		}
	}
	s.apis = slices.Sorted(maps.Keys(apis))
	return s
}

func (d *discovery) addUnits() {
	namesakes := map[string]int{}
	for _, t := range d.trees {
		s := servedIn(t)
		if len(t.selected) > 0 {
			d.plan.CRDs = append(d.plan.CRDs, s.crds...)
		}
		for _, target := range t.Targets {
			share := t.selected[target]
			d.plan.hasFailed = d.plan.hasFailed || len(target.Unreadable) > 0 || slices.ContainsFunc(target.Failures, func(f *renderer.Failure) bool { return !f.Warning() })
			if share == nothing || share == some && d.isFile && target.Release == nil || target.Parent == nil && t.form == chart {
				continue // the last two are among the plan's inputs
			} else if share == some && target.Release == nil {
				target.Objects = slices.DeleteFunc(target.Objects, func(object placed.Value) bool { return !d.concerns(d.Path(object.File)) })
				target.Incomplete = true
			}
			namesakes[target.Name]++
			d.plan.units = append(d.plan.units, &Unit{
				Name: target.Name, Home: path.Dir(target.Declared.File), target: target, library: d.plan.library, served: s,
				isPlain: target.Parent == nil && t.form == manifests,
			})
		}
	}
	for _, u := range d.plan.units {
		if root := u.target.Root(); namesakes[u.Name] > 1 && root != u.target {
			u.Name += " of " + root.Name
		}
		if d.plan.library.isForeign(u.target.Declared.File) {
			u.Home = d.Repository.Name(".")
		}
	}
}

// addUnvendored makes a unit of a chart that no release uses, if it lacks dependencies. Where
// controllers install the charts, that is no mistake.
func (d *discovery) addUnvendored(folder string) (added bool) {
	if !d.hasControllers || len(missingDependencies(d.Repository, folder)) == 0 || d.Excludes != nil && d.Excludes(d.Repository.Name(folder)) {
		return false
	}
	target := d.chartRoot(folder)
	d.plan.units = append(d.plan.units, &Unit{Name: target.Name, Home: target.Name, target: target, library: d.plan.library, served: &served{}, isPlain: true})
	return true
}

func (d *discovery) addNotes() {
	note := func(files []string, one, many string) {
		files = slices.DeleteFunc(files, func(file string) bool { return !d.isNamed(file) || d.isFile || d.applied.files[file] })
		if slices.Sort(files); len(files) == 1 {
			d.plan.Notes = append(d.plan.Notes, finding.Note{Text: d.Repository.Name(files[0]) + " was left out: " + one})
		} else if len(files) > 1 {
			d.plan.Notes = append(d.plan.Notes, finding.Note{Text: fmt.Sprintf("%s and %d more were left out: %s", d.Repository.Name(files[0]), len(files)-1, many)})
		}
	}
	note(d.unused, "nothing applies it", "nothing applies them")
	note(d.notManifests, "it is not a Kubernetes manifest", "they are not Kubernetes manifests")
}

// Job returns the unit's job. The base has the user's settings, and its Helm, unless 0, is
// used in place of the one that the controller has.
func (u *Unit) Job(base engine.Job) engine.Job {
	t := u.target
	if t.Parent != nil {
		base.Installed = nil // the user can only have meant a root
	}
	job := u.library.job(base, t, u.chart)
	job.Cluster = job.Cluster.WithCRDs(u.served.crds, cluster.Chart)
	if job.Siblings = u.served.siblings; len(base.Siblings) > 0 {
		job.Siblings = slices.Concat(job.Siblings, base.Siblings)
	}
	job.Failures, job.Partial, job.Reviewer = slices.Clone(t.Failures), t.Incomplete, u
	job.OtherValues = u.otherValues
	if u.chart != nil {
		job.Cluster.ExtraAPIs = slices.Concat(job.Cluster.ExtraAPIs, u.served.apis)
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
	if p := u.previous; p != nil && !t.Incomplete && !p.target.Incomplete && len(p.target.Unreadable) == 0 {
		previous := p.Job(base)
		job.Previous = &previous
	}
	return job
}

// job is the part of a target's job that it takes to render it.
func (l *library) job(job engine.Job, t *deploy.Target, chart *readyChart) engine.Job {
	job.Files, job.Input, job.Values, job.Built, job.Private = l.files, engine.Input{}, nil, true, t.Private
	if job.Helm = cmp.Or(job.Helm, t.Helm); t.Parent != nil {
		namespace, noDryRun := job.Operation.Namespace, job.Operation.NoDryRun
		job.Operation = t.Operation
		job.Operation.Namespace, job.Operation.NoDryRun = cmp.Or(t.Operation.Namespace, namespace), noDryRun
	} else {
		job.Operation.Prune = t.Operation.Prune
	}
	if chart == nil {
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
		switch {
		case layer.DropsDefaults:
			layers = append(layers, renderer.Layer{DropsDefaults: true})
		case layer.Assign != nil:
			layers = append(layers, renderer.Layer{File: layer.File, Assign: layer.Assign})
		case layer.File != nil:
			layers = append(layers, renderer.Layer{File: layer.File})
		}
	}
	return layers
}

// Notes say what was left out of the unit, or taken for granted.
func (u *Unit) Notes() (notes []finding.Note) {
	for _, text := range u.target.Notes {
		notes = append(notes, finding.Note{Text: text})
	}
	return notes
}

// Failed returns a job that only reports why the unit's own could not be checked, so that it
// does not hide the others.
func (u *Unit) Failed(job engine.Job, reason error) engine.Job {
	failure := deploy.Failure(rule.InvalidBuild, u.at(), fmt.Sprintf("%s cannot be checked: %v", u.Name, reason), "")
	job.Input, job.Documents, job.Previous, job.Failures = engine.Input{}, nil, nil, append(slices.Clip(job.Failures), failure)
	return job
}

// at is the line that stands for the unit as a whole.
func (u *Unit) at() placed.Value {
	if t := u.target; t.Release != nil {
		return t.Release.Chart.At
	}
	return u.target.Declared.Get("metadata", "name")
}
