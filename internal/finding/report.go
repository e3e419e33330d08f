package finding

import "helm-validate/internal/base/panics"

// A Report is the outcome of a job, or of several.
type Report struct {
	Findings []Finding  `json:"findings"`
	Summary  Summary    `json:"summary"`
	Notes    []Note     `json:"notes,omitempty"`
	Coverage []Coverage `json:"coverage,omitempty"`

	// HelmFails is set for a post-renderer's job if Helm would fail by itself.
	HelmFails bool `json:"-"`
	// Resources are all that were looked at, in order.
	Resources []Checked `json:"-"`
	// Hidden are the findings that are only counted. They are not merged.
	Hidden []Finding `json:"-"`
	// Panics each cost a place or a hint, and never the verdict.
	Panics []*panics.Error `json:"-"`
}

// A Note says what was left out or stood in for.
type Note struct {
	Text string
	// Urgent is set if the verdict means less than it seems to. Every format then shows
	// the note, however quiet.
	Urgent bool
}

// MarshalText makes a note a string in JSON.
func (n Note) MarshalText() ([]byte, error) { return []byte(n.Text), nil }

// UnmarshalText reads what MarshalText wrote.
func (n *Note) UnmarshalText(text []byte) error {
	n.Text = string(text)
	return nil
}

// A Summary counts resources and findings.
type Summary struct {
	Resources int `json:"resources"`
	Invalid   int `json:"invalid"`
	Unchecked int `json:"unchecked"`
	Errors    int `json:"errors"`
	Warnings  int `json:"warnings"`
	// Skipped counts resources, and Ignored the mistakes that a comment, a setting or a baseline hides.
	Skipped      int      `json:"skipped,omitempty"`
	Ignored      int      `json:"ignored,omitempty"`
	KubeVersions []string `json:"kubeVersions,omitempty"`
	// Folded counts the warnings about subcharts that are not shown.
	Folded int `json:"-"`
}

// A Status is the verdict on one resource.
type Status string

// Skipped is by the user's wish, and Unchecked for want of a schema.
const (
	Valid     Status = "valid"
	Invalid   Status = "invalid"
	Unchecked Status = "unchecked"
	Skipped   Status = "skipped"
)

// Checked is a resource and the verdict on it.
type Checked struct {
	Resource Resource
	File     string
	Status   Status
}
