package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"helm-validate/internal/base/once"
	"helm-validate/internal/finding"
)

// A proposal is an edit that one or more jobs ask for.
type proposal struct {
	file    *file
	edit    udiff.Edit
	finding finding.Finding
	// jobs holds the indexes of the reports that contain the edit.
	jobs []int
	id   proposalID
}

// A proposalID identifies an edit by its text, not its offsets, so the id stays the same when the lines above the
// edit change.
type proposalID struct {
	file               *file
	before, old, after string // together, the whole lines that the edit touches
	replacement        string
}

// proposals returns the fixes of the latest reports. The fixes that the most jobs ask for come first, because applying
// them can reveal that another fix would cause a new finding.
func (r *run) proposals() (all []*proposal) {
	type place struct {
		file *file
		edit udiff.Edit
	}
	known := map[place]*proposal{}
	var texts once.PerKey[*file, string]
	for job, report := range r.After {
		for _, f := range report.Findings {
			if f.Fix.File == "" || !f.Fix.Automatic {
				continue
			}
			var text string
			target, err := r.draft.editable(f.Fix)
			if err == nil {
				text, err = texts.Do(target, target.text)
			}
			if err != nil {
				r.skip(fmt.Sprintf("%s is not fixed: %v", f.Fix.File, err))
				continue
			}
			edit, fits := EditOf(f.Fix, text)
			id := identify(target, text, edit)
			if !fits || r.refused[id] {
				continue
			}
			p := known[place{target, edit}]
			if p == nil {
				p = &proposal{file: target, edit: edit, finding: f, id: id}
				known[place{target, edit}] = p
				all = append(all, p)
			}
			if !slices.Contains(p.jobs, job) {
				p.jobs = append(p.jobs, job)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *proposal) int { return cmp.Compare(len(b.jobs), len(a.jobs)) })
	return all
}

func identify(f *file, text string, edit udiff.Edit) proposalID {
	after, _, _ := strings.Cut(text[edit.End:], "\n")
	before := text[strings.LastIndex(text[:edit.Start], "\n")+1 : edit.Start]
	return proposalID{f, before, text[edit.Start:edit.End], after, edit.New}
}

// A batch holds the proposals that are applied in one round.
type batch struct {
	proposals []*proposal
	edits     map[*file][]udiff.Edit
}

// newBatch takes up to size proposals. An edit that overlaps another waits for a later round.
func newBatch(proposals []*proposal, size int) batch {
	b := batch{edits: map[*file][]udiff.Edit{}}
	for _, p := range proposals {
		if len(b.proposals) < size && !overlaps(b.edits[p.file], p.edit) {
			b.proposals = append(b.proposals, p)
			b.edits[p.file] = append(b.edits[p.file], p.edit)
		}
	}
	return b
}

// newFinding returns a finding that the batch caused, if there is one.
//
// Each fix has already been tried alone, in the jobs that ask for it. In those jobs a single fix of an error may
// uncover other errors, as when a document parses for the first time. Errors that are uncovered in this way do not
// count.
func (b batch) newFinding(before, after []finding.Report) (finding.Finding, bool) {
	for job := range min(len(before), len(after)) {
		asked := slices.ContainsFunc(b.proposals, func(p *proposal) bool { return slices.Contains(p.jobs, job) })
		if asked && len(b.proposals) == 1 && b.proposals[0].finding.IsError() {
			continue
		}
		for _, f := range added(before[job], after[job]) {
			if f.IsError() || !asked {
				return f, true
			}
		}
	}
	return finding.Finding{}, false
}

// removesFindings reports whether each finding of the batch is gone from the first job that had it.
func (b batch) removesFindings(before, after []finding.Report) bool {
	type mistake struct {
		job, line           int
		file, path, message string
	}
	mistakeOf := func(job int, f finding.Finding) mistake {
		return mistake{job, f.Location.Line, f.Location.File, f.Path, f.Message}
	}
	gone := map[mistake]int{}
	for job := range min(len(before), len(after)) {
		for _, f := range before[job].Findings {
			gone[mistakeOf(job, f)]++
		}
		for _, f := range after[job].Findings {
			gone[mistakeOf(job, f)]--
		}
	}
	remains := func(p *proposal) bool { return gone[mistakeOf(p.jobs[0], p.finding)] <= 0 }
	return !slices.ContainsFunc(b.proposals, remains)
}

// added returns the findings that are new in after. It does not compare lines, which other edits can shift.
func added(before, after finding.Report) (findings []finding.Finding) {
	type kind struct {
		severity         finding.Severity
		rule, file, path string
		resource         finding.Resource
	}
	kindOf := func(f finding.Finding) kind { return kind{f.Severity, f.Rule, f.Location.File, f.Path, f.Resource} }
	counts := map[kind]int{}
	for _, f := range before.Findings {
		counts[kindOf(f)]++
	}
	for _, f := range after.Findings {
		counts[kindOf(f)]--
		if counts[kindOf(f)] < 0 {
			findings = append(findings, f)
		}
	}
	return findings
}
