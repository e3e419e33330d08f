package finding

// A Report is the outcome of a run.
type Report struct {
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	// Notes say what was left out or stood in for.
	Notes    []string   `json:"notes,omitempty"`
	Coverage []Coverage `json:"coverage,omitempty"`
	// Resources are all that were looked at, in order.
	Resources []Checked `json:"-"`
}

// A Summary counts resources and findings.
type Summary struct {
	Resources int `json:"resources"`
	Invalid   int `json:"invalid"`
	Unchecked int `json:"unchecked"`
	Errors    int `json:"errors"`
	Warnings  int `json:"warnings"`
	// Skipped counts resources, and Ignored the findings that configuration or a baseline hides.
	Skipped      int      `json:"skipped,omitempty"`
	Ignored      int      `json:"ignored,omitempty"`
	KubeVersions []string `json:"kubeVersions,omitempty"`
}

// Coverage says how many of a chart's branches exploration rendered.
type Coverage struct {
	Chart    string     `json:"chart"`
	Branches int        `json:"branches"`
	Rendered int        `json:"rendered"`
	Missed   []Location `json:"missed,omitempty"`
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
