package engine

import (
	"io/fs"
	"time"

	"helm-validate/internal/base/images"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/plan"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Stdin is the file name under which a job reads the standard input.
const Stdin = "-"

// An Input is a chart, or a set of manifests that are installed together. If it has both, the
// manifests were rendered from the chart.
type Input struct {
	// Chart is the path of a folder or an archive.
	Chart     string
	Manifests []string
	// Found is set if the manifests were found by searching a folder, instead of being named by the user.
	Found bool
}

// String returns the name of the chart, or else that of the first manifest.
func (in Input) String() string {
	if in.Chart != "" || len(in.Manifests) == 0 {
		return in.Chart
	}
	return in.Manifests[0]
}

// A Job describes one release, with one set of values, for one cluster. It is plain data:
// caches and callbacks belong to the [Env] that it runs in.
type Job struct {
	// Files holds every file that the job names. It is a key of the [Cache], so it must be of a
	// comparable type, such as a pointer.
	Files fs.FS
	Input Input
	// ChartFinder, if set, finds the chart that the manifests were rendered from, if Input.Chart is empty.
	ChartFinder ChartFinder
	Values      []renderer.Layer
	// OtherValues, if set, holds the values of the other jobs for the same chart. A fix must not change what those jobs
	// install.
	OtherValues ValueSets
	// Documents were built by a source such as kustomize, and are checked along with the input's
	// manifests. Failures are the mistakes that the source found while it built them.
	Documents []*renderer.Document
	Failures  []*renderer.Failure
	// FromTool is set if a tool such as kustomize or Flux produced the documents or the values. They may then contain
	// [Unknown] in place of text that is not known offline. Problems that this placeholder may have caused are
	// dropped.
	FromTool bool
	// LacksDocuments is set if the deploying tool has more documents than the job does. Warnings that come from
	// comparing all documents, such as one about a missing Secret, are then dropped.
	LacksDocuments bool
	// Build lists the inputs from which a tool such as kustomize made the documents or the values. It is set only if
	// Checks.Plan is.
	Build plan.Build
	// PostRenderer, if set, changes what the chart renders.
	PostRenderer PostRenderer
	// SecretValues holds values that were read from Secrets.
	SecretValues []map[string]any
	// Reviewer, if set, changes the findings before they are filtered.
	Reviewer Reviewer
	// Helm is Helm's major version, 3 or 4. OtherHelm is set if the tool that deploys the chart, such as Argo CD, may
	// use that major version instead.
	Helm, OtherHelm int
	Operation       operation.Operation

	Cluster cluster.Knowledge
	// CRDs holds the CRDs that the cluster is assumed to have (--crds). Installed holds the release that is
	// installed now (--upgrade-from).
	CRDs, Installed []Input
	// Siblings are the other charts of the run. They are searched for a CRD only if the job has a custom kind whose
	// CRD is not otherwise known.
	Siblings []Sibling
	// Previous, if set, is the job that produced what is installed. It may have different Files.
	Previous *Job
	// ClusterFiles hold objects that the cluster is assumed to have.
	ClusterFiles []Input

	Checks Checks
	Filter Filter
	// Label distinguishes the jobs for one input, as in "-f prod.yaml --kube-version 1.33".
	Label string
	// Timeout limits each render. Zero means no limit.
	Timeout time.Duration
}

// A mode says where the documents that a job checks come from.
type mode int

const (
	rendersChart     mode = iota // the engine renders Input.Chart
	readsManifests               // they are in Input.Manifests and Job.Documents
	readsHelmsOutput             // Helm passes them to this program, which runs as its post-renderer
)

func (j *Job) mode() mode {
	switch {
	case j.Input.Chart != "" && len(j.Input.Manifests) == 0:
		return rendersChart
	case j.Operation.InPostRenderer:
		return readsHelmsOutput
	}
	return readsManifests
}

// A ChartFinder finds the chart that a stream of manifests was rendered from. A search takes time,
// so the engine only asks if it needs the chart.
type ChartFinder interface {
	FindChart(name string) (*renderer.Chart, error)
}

// A PostRenderer changes the documents of a rendered chart. It returns the same pointer for a
// document that it does not change.
type PostRenderer interface {
	PostRender([]*renderer.Document) ([]*renderer.Document, *renderer.Failure)
}

// A Reviewer changes findings, using information that only the job's source, such as a kustomization, has.
type Reviewer interface {
	Review([]finding.Finding) []finding.Finding
}

// Checks selects what a job checks.
type Checks struct {
	// Skip lists the kinds that are not checked, and Reject the kinds that are always an error. Each is written as Kind
	// or as group/version/Kind.
	Skip, Reject []string
	// Catalog says how the built-in catalog of custom kinds is used.
	Catalog validate.CatalogUse
	// RequireSchemas makes it an error if an object cannot be checked.
	RequireSchemas bool
	// PodSecurity is a level that every pod must meet, whatever its namespace allows.
	PodSecurity admission.Level
	// SkipValuesSchema ignores values.schema.json, and FetchSchemas follows its remote $refs.
	SkipValuesSchema, FetchSchemas bool
	// Images asks the registries whether the images exist, and Registries says how to reach them.
	Images     bool
	Registries images.Settings
	// Explore also renders the chart's other branches, in at most ExploreBudget renders.
	Explore       bool
	ExploreBudget int
	// Coverage makes the report list the template branches that were never rendered.
	Coverage bool
	// Plan also reports what the operation changes.
	Plan bool
	// UnreadDefaults reports every key of the chart's own values.yaml that no template reads. Most charts have some, so
	// it is only for a caller that shows the new ones.
	UnreadDefaults bool
}

// A Filter selects the findings that are counted but not shown, and changes severities.
type Filter struct {
	Ignore   []ignore.Entry
	Exclude  ignore.Exclusions
	Baseline *ignore.Baseline
	// Levels change the severity of rules.
	Levels ignore.Levels
	// Allow turns errors into warnings.
	Allow ignore.Allowances
	// WithSubcharts shows the warnings about subcharts' own templates.
	WithSubcharts bool
	// QuietUnchecked drops the warnings that a kind has no schema.
	QuietUnchecked bool
}

// An Env is what jobs share while they run. Every field is optional.
type Env struct {
	// Cache keeps the charts, manifests and schemas that several jobs read.
	Cache *Cache
	// Progress receives status lines during long work.
	Progress func(status string)
	// Began is called when work on a job begins. The function that it returns is called when all that work has ended,
	// which can be after [Check] has returned if the job timed out or was cancelled.
	Began func() (ended func())
	// OnRedactor is called with each job's redactor, so that a front end can hide secrets in text that it prints
	// besides the report.
	OnRedactor func(*redact.Redactor)
}
