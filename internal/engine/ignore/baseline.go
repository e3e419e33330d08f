package ignore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"helm-validate/internal/engine/finding"
	"helm-validate/renderer"
)

// baselineVersion is that of the format. Every later release must read it.
const baselineVersion = 1

// A Baseline is the findings that were there when a team adopted the tool. It holds no
// line numbers, which shift, and no messages, which can hold values.
type Baseline struct {
	Version  int     `json:"version"`
	Findings []entry `json:"findings"`

	folder string
}

type entry struct {
	File     string           `json:"file,omitempty"`
	Rule     string           `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Kind     string           `json:"kind,omitempty"`
	Name     string           `json:"name,omitempty"`
	Path     string           `json:"path,omitempty"`
}

// listIndex is left out of paths, so that a new item above does not make a finding new.
var listIndex = regexp.MustCompile(`\[\d+\]`)

func (b *Baseline) entryOf(f finding.Finding) entry {
	path := listIndex.ReplaceAllString(cmp.Or(f.Path, f.Value.Key), "[]")
	return entry{relativeTo(b.folder, f.Location.File), f.Rule, f.Severity, f.Resource.Kind, f.Resource.Name, path}
}

// ReadBaseline fails with [fs.ErrNotExist] if there is none yet.
func ReadBaseline(file string) (*Baseline, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	b := &Baseline{folder: filepath.Dir(file)}
	if err := json.Unmarshal([]byte(renderer.NewFile(file, string(content)).Text), b); err != nil {
		return nil, fmt.Errorf("%s is not a baseline: %w", file, err)
	} else if b.Version != baselineVersion {
		return nil, fmt.Errorf("%s is a baseline of version %d, and this helm-validate reads version %d", file, b.Version, baselineVersion)
	}
	return b, nil
}

// WriteBaseline records the findings in a file, in an order that keeps its diffs small.
func WriteBaseline(file string, findings []finding.Finding) (*Baseline, error) {
	b := &Baseline{Version: baselineVersion, Findings: []entry{}, folder: filepath.Dir(file)}
	for _, f := range findings {
		b.Findings = append(b.Findings, b.entryOf(f))
	}
	slices.SortFunc(b.Findings, func(x, y entry) int { return cmp.Compare(fmt.Sprintln(x), fmt.Sprintln(y)) })
	content, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return nil, err
	}
	return b, os.WriteFile(file, append(content, '\n'), 0o644)
}

// Matcher returns a function that reports whether a finding is in the baseline. Each
// entry excuses one finding, so the same mistake made once more is new.
func (b *Baseline) Matcher() func(finding.Finding) bool {
	left := map[entry]int{}
	for _, e := range b.Findings {
		left[e]++
	}
	return func(f finding.Finding) bool {
		e := b.entryOf(f)
		if e.Severity == finding.Warning && left[e] <= 0 {
			e.Severity = finding.Error // a post-renderer may only warn of it
		}
		left[e]--
		return left[e] >= 0
	}
}
