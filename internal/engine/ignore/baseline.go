package ignore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// baselineVersion is the version of the file format. Every later version of helm-validate must be able to read this
// format.
const baselineVersion = 1

// A Baseline lists the findings that a team has accepted, usually when it adopted the tool. It holds no line
// numbers, because they shift, and no messages, because they can contain values.
type Baseline struct {
	Version int `json:"version"`
	// Exact is set if each occurrence of a mistake has its own record. If it is false, one record covers all the
	// findings that have the same cause.
	Exact    bool    `json:"exact,omitempty"`
	Findings []entry `json:"findings"`

	// folder is the folder of the baseline file. The files of the records are relative to it.
	folder string
	counts map[record]int
	// recording is set while a new baseline is being written. All findings are then hidden.
	recording bool
}

// An entry is a record as the file stores it.
type entry struct {
	record
	// Inputs lists the inputs that have the finding. It only guides an update: an entry hides a finding of any input.
	// Entries from earlier releases list none.
	Inputs []Input `json:"inputs,omitempty"`
}

// A record describes one accepted finding.
type record struct {
	File     string           `json:"file,omitempty"`
	Rule     string           `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Kind     string           `json:"kind,omitempty"`
	Name     string           `json:"name,omitempty"`
	Path     string           `json:"path,omitempty"`
}

// listIndex matches the indexes that are removed from paths, so that inserting an item does not make a finding new.
var listIndex = regexp.MustCompile(`\[\d+\]`)

func (b *Baseline) recordOf(f finding.Finding) record {
	path := listIndex.ReplaceAllString(cmp.Or(f.Path, f.Value.Key), "[]")
	file := storedName(b.folder, f.Location.File)
	return b.key(record{file, f.Rule, f.Severity, f.Resource.Kind, f.Resource.Name, path})
}

// urlParts matches the name of a file in a chart that was named by its URL. Its groups leave out the login and the
// query.
var urlParts = regexp.MustCompile(`^(\w+://?)(?:[^/]*@)?([^?]*)(?:\?[^/]*)?`)

func withoutCredentials(name string) string { return urlParts.ReplaceAllString(name, "$1$2") }

// storedName returns the name that a baseline in a folder has for a file.
func storedName(folder, file string) string { return withoutCredentials(relativeTo(folder, file)) }

// key returns the form in which a record is compared. If Exact is false, the baseline lists an unchecked kind only
// under the first chart that had that kind, so the record's file and name are ignored.
func (b *Baseline) key(r record) record {
	if !b.Exact && r.Rule == rule.Unchecked {
		r.File, r.Name = "", ""
	}
	return r
}

// ReadBaseline reads a baseline file. The error is [fs.ErrNotExist] if the file does not exist yet.
func ReadBaseline(files fs.FS, file string) (*Baseline, error) {
	content, err := vfs.ReadFile(files, file, vfs.MaxBaseline)
	if err != nil {
		return nil, err
	}
	b := &Baseline{folder: filepath.Dir(file), counts: map[record]int{}}
	if err := json.Unmarshal([]byte(textfile.New(file, string(content)).Text), b); err != nil {
		return nil, fmt.Errorf("%s is not a baseline: %w", file, err)
	} else if b.Version == 0 {
		return nil, fmt.Errorf("%s is not a baseline: it has no version", file)
	} else if b.Version != baselineVersion {
		return nil, fmt.Errorf("%s is a baseline of version %d, and this helm-validate reads version %d", file,
			b.Version, baselineVersion)
	}
	for i := range b.Findings {
		e := &b.Findings[i]
		e.File = withoutCredentials(e.File) // earlier releases stored them
		b.counts[b.key(e.record)]++
	}
	return b, nil
}

// IsBaseline reports whether a file is a baseline of any version. It accepts merge conflict markers,
// because the way to resolve such a conflict is to record the baseline again.
func IsBaseline(file *renderer.File) bool { return baselineStart.MatchString(file.Text) }

var baselineStart = regexp.MustCompile(
	`\A\s*\{\s*(?:"(?:version|exact)":\s*\w+,\s*|[<=>|]{7}.*\s*)+"findings":|` +
		`\A\s*\{\s*(?:"exact":\s*\w+,\s*)?"findings":(?s:.*)"version":\s*\d+\s*\}\s*\z`) // with sorted keys

// Recording returns a baseline that hides all findings, so that [WriteBaseline] can collect them from the reports.
func Recording() *Baseline { return &Baseline{recording: true} }

// Apply hides the findings of a job that are in the baseline. Each record hides one finding, so a further occurrence
// of the same mistake is reported. A record may hold an object's name with a secret masked, so each finding is also
// looked up in the form that redacted returns.
func (b *Baseline) Apply(findings []finding.Finding, redacted func(finding.Finding) finding.Finding) {
	used, coveredCauses := map[record]int{}, map[finding.Cause]bool{}
	take := func(r record) bool {
		if r.Severity == finding.Warning && used[r] >= b.counts[r] {
			r.Severity = finding.Error // a post-renderer may report a recorded error as a warning
		}
		used[r]++
		return used[r] <= b.counts[r]
	}
	isRecorded := func(f finding.Finding) bool {
		if b.recording || take(b.recordOf(f.WithoutRandomNames())) || take(b.recordOf(f)) {
			return true
		}
		unnamed := b.recordOf(f)
		unnamed.Kind, unnamed.Name = "", "" // existing baselines record this rule without its object
		return f.Rule == rule.DeletesData && take(unnamed)
	}
	for i, f := range findings {
		if f.Visibility == finding.Shown && !coveredCauses[f.Cause] && (isRecorded(f) || isRecorded(redacted(f))) {
			findings[i].Visibility = finding.InBaseline
			coveredCauses[f.Cause] = !b.Exact && !b.recording
		}
	}
	for i, f := range findings {
		if f.Visibility == finding.Shown && coveredCauses[f.Cause] {
			findings[i].Visibility = finding.InBaseline
		}
	}
}
