package finding

import (
	"slices"

	"helm-validate/internal/base/panics"
)

// A Report is the result of one or more jobs.
type Report struct {
	Findings []Finding  `json:"findings"`
	Summary  Summary    `json:"summary"`
	Notes    []Note     `json:"notes,omitempty"`
	Coverage []Coverage `json:"coverage,omitempty"`
	// Changes is nil unless the user has asked for a plan.
	Changes []Change `json:"changes,omitzero"`
	Effects []Effect `json:"effects,omitempty"`
	// Unplanned counts the jobs that could not be fully rendered, so that some of their changes may be missing.
	Unplanned int `json:"unplanned,omitempty"`

	// HelmFails is set if helm-validate runs as a post-renderer, and Helm would fail even without it.
	HelmFails bool `json:"-"`
	// Resources lists every resource in the input, in order.
	Resources []CheckedResource `json:"-"`
	// Hidden holds the findings that are counted but not shown. They are not merged.
	Hidden []Finding `json:"-"`
	// Panics lists the recovered panics. A panic may have cost a finding its location or its hint, but no finding is
	// lost.
	Panics []*panics.Error `json:"-"`
}

// A Note tells the user about something that was skipped, assumed or replaced.
type Note struct {
	Text string
	// Urgent is set if the run checked less than its result suggests. Even quiet formats show such a note.
	Urgent bool
	// Subject and Plural are set if the same note may be made about many things. Subject is the thing's name, and
	// Plural is the rest of the sentence in the plural. Such notes can be merged into one that reads "Subject and 3
	// more Plural".
	Subject, Plural string
}

// NoteAbout returns a note that can be merged with others like it. singular and plural are the words that follow the
// subject.
func NoteAbout(subject, singular, plural string) Note {
	return Note{Text: subject + " " + singular, Subject: subject, Plural: plural}
}

// MarshalText encodes a note as its text, so that it is a string in JSON.
func (n Note) MarshalText() ([]byte, error) { return []byte(n.Text), nil }

// UnmarshalText decodes what MarshalText wrote.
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
	// Skipped counts the resources that --skip leaves unchecked. Ignored counts the mistakes that a comment, a setting
	// or a baseline hides.
	Skipped      int      `json:"skipped,omitempty"`
	Ignored      int      `json:"ignored,omitempty"`
	KubeVersions []string `json:"kubeVersions,omitempty"`
	// Existing counts the mistakes that are also present at the git revision that --since names.
	Existing int `json:"existing,omitempty"`
	// Folded counts the warnings about subcharts that are not shown.
	Folded int `json:"-"`
}

// A Status is the result of checking one resource.
type Status string

// The statuses. A resource is Unchecked if no schema is available, and Skipped if the user asked for that.
const (
	Valid     Status = "valid"
	Invalid   Status = "invalid"
	Unchecked Status = "unchecked"
	Skipped   Status = "skipped"
)

// CheckedResource is a resource and its status.
type CheckedResource struct {
	Resource Resource
	File     string
	Status   Status
}

// Coverage says how many of a chart's branches were rendered.
type Coverage struct {
	Chart    string     `json:"chart"`
	Branches int        `json:"branches"`
	Rendered int        `json:"rendered"`
	Missed   []Location `json:"missed,omitempty"`

	all        []Branch
	listMissed bool
}

// A Branch is the body or the else part of an if, with or range action.
type Branch struct {
	Location
	Rendered bool
}

// NewCoverage counts the rendered branches of a chart. If listMissed is set, it also lists the others.
func NewCoverage(chart string, branches []Branch, listMissed bool) Coverage {
	c := Coverage{Chart: chart, Branches: len(branches), all: branches, listMissed: listMissed}
	for _, branch := range branches {
		if branch.Rendered {
			c.Rendered++
		} else if listMissed {
			c.Missed = append(c.Missed, branch.Location)
		}
	}
	slices.SortStableFunc(c.Missed, Location.compare)
	return c
}

// addCoverage adds one job's coverage. A branch counts as rendered if any job of its chart rendered it.
func (r *Report) addCoverage(more Coverage) {
	isSameChart := func(c Coverage) bool { return c.Chart == more.Chart && c.Branches == more.Branches }
	i := slices.IndexFunc(r.Coverage, isSameChart)
	if i < 0 {
		r.Coverage = append(r.Coverage, more)
		return
	}
	branches := slices.Clone(r.Coverage[i].all)
	for n, branch := range more.all {
		branches[n].Rendered = branches[n].Rendered || branch.Rendered
	}
	r.Coverage[i] = NewCoverage(more.Chart, branches, more.listMissed)
}
