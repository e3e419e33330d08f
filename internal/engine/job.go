package engine

import (
	"io/fs"
	"time"

	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/admission"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Stdin is the name under which a job's files have the standard input.
const Stdin = "-"

// An Input is a chart, or manifests that are installed together. If it has both, the
// manifests were rendered from the chart.
type Input struct {
	// Chart is a folder or an archive.
	Chart     string
	Manifests []string
	// Found is set for manifests that the user did not name, but whose folder they did.
	Found bool
}

// String names the chart, or else the first of the manifests.
func (in Input) String() string {
	if in.Chart != "" || len(in.Manifests) == 0 {
		return in.Chart
	}
	return in.Manifests[0]
}

// A Job is one release, under one set of values, against one cluster.
type Job struct {
	// Files has all that the inputs name.
	Files fs.FS
	Input Input
	// FindChart, if set, finds the chart of a name for manifests whose input has none. It is
	// only asked if the chart is needed, since a search takes time.
	FindChart func(name string) (*renderer.Chart, error)
	Values    []renderer.Layer
	// OtherValues are those of the other jobs for the same chart, by a name for messages. A fix must
	// not change what they install.
	OtherValues map[string][]renderer.Layer
	// Documents are checked with the input's manifests. A source has built them, and Failures
	// are what it found wrong on the way.
	Documents []*renderer.Document
	Failures  []*renderer.Failure
	// Built is set if a source has made the documents or the values, which may then hold
	// [Unknown]. With Partial, there are more documents than these.
	Built, Partial bool
	// PostRender, if set, changes what the chart renders. It hands back as they are the
	// documents that it leaves alone.
	PostRender func([]*renderer.Document) ([]*renderer.Document, *renderer.Failure)
	// Private holds values that were read from Secrets.
	Private []map[string]any
	// Review, if set, lets the job's source amend the findings with what only it knows,
	// before they are filtered.
	Review func([]finding.Finding) []finding.Finding
	// Helm is the major version, 3 or 4.
	Helm      int
	Operation operation.Operation

	Cluster cluster.Knowledge
	// CRDs are installed in the cluster, and Installed is the release as it is there.
	CRDs, Installed []Input
	// Siblings are only read for a custom kind that has no CRD otherwise.
	Siblings []Sibling
	// Previous, if set, is the job that made what is installed. It may have other Files.
	Previous *Job
	// ClusterFiles hold objects that the cluster is taken to have.
	ClusterFiles []Input

	Checks Checks
	Filter Filter
	// Label tells the job from the others of a matrix.
	Label string
	// Timeout, unless 0, bounds each render.
	Timeout time.Duration

	// Cache may be shared by jobs that have the same Files. It must not be nil.
	Cache *Cache
	// Progress, if set, is told of long work.
	Progress func(status string)
	// Ended, if set, is called when no work on the job is left, which for one that was given
	// up is after [Check] has returned.
	Ended func()
}

// Checks say how far a job looks.
type Checks struct {
	// Skip and Reject hold kinds, alone or as group/version/Kind.
	Skip, Reject []string
	// Catalog says how the built-in catalog of custom kinds is used.
	Catalog validate.CatalogUse
	// RequireSchemas makes an error of an object that cannot be checked.
	RequireSchemas bool
	// PodSecurity is a level that every pod must meet, whatever its namespace allows.
	PodSecurity admission.Level
	// SkipValuesSchema leaves values.schema.json aside, and FetchSchemas follows its remote $refs.
	SkipValuesSchema, FetchSchemas bool
	// Explore renders the chart's other branches too, in at most ExploreBudget renders.
	Explore       bool
	ExploreBudget int
	// Coverage lists the branches that were never rendered.
	Coverage bool
}

// A Filter says which findings are only counted.
type Filter struct {
	Ignore   []ignore.Entry
	Exclude  ignore.Exclusions
	Baseline *ignore.Baseline
	// Levels change the severity of rules.
	Levels ignore.Levels
	// Allow lets findings through as warnings.
	Allow ignore.Allowances
	// WithSubcharts shows the warnings about what subcharts do by themselves.
	WithSubcharts bool
	// QuietUnchecked leaves out the warnings that a kind has no schema.
	QuietUnchecked bool
	// Redactors, if set, is given the job's redactor, for a front end that prints more than the report.
	Redactors func(*redact.Redactor)
}
