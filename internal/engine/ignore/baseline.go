package ignore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// baselineVersion is that of the format. Every later release must read it.
const baselineVersion = 1

// A Baseline is the findings that were there when a team adopted the tool. It holds no
// line numbers, which shift, and no messages, which can hold values.
type Baseline struct {
	Version int `json:"version"`
	// Exact is set if each place that shows a mistake has its own record. In a file without
	// it, one record stands for all the findings that a report merges into one.
	Exact    bool     `json:"exact,omitempty"`
	Findings []record `json:"findings"`

	folder    string
	counts    map[record]int
	recording bool
}

type record struct {
	File     string           `json:"file,omitempty"`
	Rule     string           `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Kind     string           `json:"kind,omitempty"`
	Name     string           `json:"name,omitempty"`
	Path     string           `json:"path,omitempty"`
}

// listIndex is left out of paths, so that a new item above does not make a finding new.
var listIndex = regexp.MustCompile(`\[\d+\]`)

func (b *Baseline) recordOf(f finding.Finding) record {
	path := listIndex.ReplaceAllString(cmp.Or(f.Path, f.Value.Key), "[]")
	return b.key(record{relativeTo(b.folder, f.Location.File), f.Rule, f.Severity, f.Resource.Kind, f.Resource.Name, path})
}

// key allows for a file that is not exact, which has an unchecked kind only under the first
// chart that showed it.
func (b *Baseline) key(r record) record {
	if !b.Exact && r.Rule == rule.Unchecked {
		r.File, r.Name = "", ""
	}
	return r
}

// ReadBaseline fails with [fs.ErrNotExist] if there is none yet.
func ReadBaseline(file string) (*Baseline, error) {
	content, err := vfs.ReadFile(vfs.Host{}, file, vfs.MaxBaseline)
	if err != nil {
		return nil, err
	}
	b := &Baseline{folder: filepath.Dir(file), counts: map[record]int{}}
	if err := json.Unmarshal([]byte(textfile.New(file, string(content)).Text), b); err != nil {
		return nil, fmt.Errorf("%s is not a baseline: %w", file, err)
	} else if b.Version == 0 {
		return nil, fmt.Errorf("%s is not a baseline: it has no version", file)
	} else if b.Version != baselineVersion {
		return nil, fmt.Errorf("%s is a baseline of version %d, and this helm-validate reads version %d", file, b.Version, baselineVersion)
	}
	for _, r := range b.Findings {
		b.counts[b.key(r)]++
	}
	return b, nil
}

// IsBaseline reports whether a file is a baseline of any version. It takes one that a merge has
// left conflict markers in, since recording it anew is how such a conflict is settled.
func IsBaseline(file *renderer.File) bool { return baselineStart.MatchString(file.Text) }

var baselineStart = regexp.MustCompile(
	`\A\s*\{\s*(?:"(?:version|exact)":\s*\w+,\s*|[<=>|]{7}.*\s*)+"findings":|` +
		`\A\s*\{\s*(?:"exact":\s*\w+,\s*)?"findings":(?s:.*)"version":\s*\d+\s*\}\s*\z`) // with sorted keys

// Recording returns a baseline that hides all findings, for [WriteBaseline] to take from the reports.
func Recording() *Baseline { return &Baseline{recording: true} }

// WriteBaseline records what a baseline hid in the reports of single jobs, in an order that
// keeps its diffs small, and returns the number of mistakes. Each job may use every record,
// so a record is there as often as any one job needs it.
func WriteBaseline(file string, reports []finding.Report) (int, error) {
	b := &Baseline{Version: baselineVersion, Exact: true, Findings: []record{}, folder: filepath.Dir(file), counts: map[record]int{}}
	mistakes := map[finding.Cause]bool{}
	for _, report := range reports {
		needed := map[record]int{}
		for _, f := range report.Hidden {
			if f.Visibility != finding.InBaseline {
				continue
			}
			r := b.recordOf(f.WithoutRandomNames())
			mistakes[f.Cause] = true
			if needed[r]++; needed[r] > b.counts[r] {
				b.counts[r], b.Findings = needed[r], append(b.Findings, r)
			}
		}
	}
	slices.SortFunc(b.Findings, func(x, y record) int { return cmp.Compare(fmt.Sprintln(x), fmt.Sprintln(y)) })
	content, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return 0, err
	}
	return len(mistakes), vfs.ReplaceFile(file, append(content, '\n'))
}

// Apply hides those of a job's findings that are recorded. Each record excuses one finding,
// so the same mistake made once more is new. A record may hold the redacted form of a name.
func (b *Baseline) Apply(findings []finding.Finding, redacted func(finding.Finding) finding.Finding) {
	used, excused := map[record]int{}, map[finding.Cause]bool{}
	take := func(r record) bool {
		if r.Severity == finding.Warning && used[r] >= b.counts[r] {
			r.Severity = finding.Error // a post-renderer may only warn of it
		}
		used[r]++
		return used[r] <= b.counts[r]
	}
	isRecorded := func(f finding.Finding) bool {
		if b.recording || take(b.recordOf(f.WithoutRandomNames())) || take(b.recordOf(f)) {
			return true
		}
		unnamed := b.recordOf(f)
		unnamed.Kind, unnamed.Name = "", "" // as stored baselines have this rule
		return f.Rule == rule.DeletesData && take(unnamed)
	}
	for i, f := range findings {
		if f.Visibility == finding.Shown && !excused[f.Cause] && (isRecorded(f) || isRecorded(redacted(f))) {
			findings[i].Visibility, excused[f.Cause] = finding.InBaseline, !b.Exact && !b.recording
		}
	}
	for i, f := range findings {
		if f.Visibility == finding.Shown && excused[f.Cause] {
			findings[i].Visibility = finding.InBaseline
		}
	}
}
