package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/finding"
)

const (
	// mostUnfolded is the largest number of similar warnings that are shown separately.
	mostUnfolded = 3
	// mostOfRuleUnfolded is the largest number of warnings of one rule that are shown separately if their messages
	// differ and their hints do not. It is higher than mostUnfolded, since each may be a separate mistake.
	mostOfRuleUnfolded = 10
)

// Fold replaces each group of similar warnings or notes with a single one that says how many more there are. Errors are
// never folded. The report must come from [finding.Combine].
func Fold(report finding.Report) finding.Report {
	counts := map[likeness]int{}
	for _, f := range report.Findings {
		if f.Severity == finding.Warning && f.Doubt == finding.NoDoubt {
			counts[byAdvice(f)]++
			counts[byWording(f)]++
		}
	}
	keyOf := func(f finding.Finding) likeness { return likenessOf(f, counts) }
	var findings []finding.Finding
	for _, group := range groupBy(report.Findings, keyOf) {
		if keyOf(group[0]) == (likeness{}) || len(group) <= mostUnfolded && !isOneUncheckedLine(group) {
			findings = append(findings, group...)
			continue
		}
		findings = append(findings, folded(group))
		report.Summary.Warnings -= len(group) - 1
	}
	slices.SortStableFunc(findings, finding.Compare)
	report.Findings = findings
	report.Notes = foldNotes(report.Notes)
	return report
}

// groupBy groups the items that have the same key, in the order of their first items.
func groupBy[Item any, Key comparable](items []Item, keyOf func(Item) Key) (groups [][]Item) {
	positions := map[Key]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, isKnown := positions[key]; !isKnown {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], item)
	}
	return groups
}

// A likeness is what similar warnings have in common. A finding with the zero likeness is never folded.
type likeness struct {
	rule, message, hint string
	doubt               finding.Doubt
}

func byAdvice(f finding.Finding) likeness { return likeness{rule: f.Rule, hint: f.Hint} }

func byWording(f finding.Finding) likeness {
	return likeness{rule: f.Rule, message: strings.Replace(f.Message, f.Resource.String(), f.Resource.Kind, 1)}
}

// particulars matches the parts in which two of the API server's warnings of one kind differ: values and field paths.
var particulars = regexp.MustCompile(`"[^"]*"|\S*\[\d+\]\S*`)

// likenessOf returns the key by which a finding is folded. counts says how many warnings have each advice and each
// wording.
func likenessOf(f finding.Finding, counts map[likeness]int) likeness {
	switch {
	case f.Severity == finding.Error, f.Allowed:
		return likeness{}
	case f.Doubt == finding.NeedsValues, f.Doubt == finding.DependsOnDefault:
		return likeness{doubt: finding.NeedsValues}
	case rule.Has(f.Rule, rule.NotChecked) && (f.Doubt == finding.NoDoubt || f.Doubt == finding.MayBeUndeployed):
		return likeness{rule: f.Rule}
	case f.Doubt == finding.MayBeUndeployed:
		return likeness{doubt: f.Doubt}
	case f.Doubt != finding.NoDoubt:
		return likeness{rule: f.Rule, doubt: f.Doubt}
	case f.Rule == rule.PodSecurity && counts[byWording(f)] <= mostUnfolded:
		return likeness{rule: f.Rule, message: f.Resource.String()}
	case f.Rule == rule.ServerWarning:
		_, text, _ := strings.Cut(f.Message, ": ")
		return likeness{rule: f.Rule, message: particulars.ReplaceAllString(text, "")}
	case f.Rule == rule.DuplicateKey: // a repeated key that loses data is an error
		return likeness{rule: f.Rule}
	case counts[byAdvice(f)] > mostOfRuleUnfolded:
		return byAdvice(f)
	}
	return byWording(f)
}

// isOneUncheckedLine reports whether a group is several warnings that the source on one line was not checked.
func isOneUncheckedLine(group []finding.Finding) bool {
	return len(group) > 1 && group[0].Rule == rule.UncheckedSource &&
		!slices.ContainsFunc(group, func(f finding.Finding) bool { return f.Location != group[0].Location })
}

// folded returns one warning for a group. It quotes the first that is about something deployed, if there is one.
func folded(all []finding.Finding) finding.Finding {
	isCertain := func(f finding.Finding) bool { return f.Doubt == finding.NoDoubt }
	first, more := all[max(0, slices.IndexFunc(all, isCertain))], len(all)-1
	f := finding.Finding{
		Severity: finding.Warning, Rule: first.Rule, Location: first.Place(), Cause: first.Cause, Input: first.Input,
	}
	switch {
	case first.Doubt == finding.MayBeUndeployed && !rule.Has(f.Rule, rule.NotChecked):
		f.Message = fmt.Sprintf("files that do not seem to be deployed as they are have problems here and in %d "+
			"more places: %s", more, first.Message)
		f.Hint = "name a folder on the command line if it is deployed, or list it under exclude; " +
			"--verbose lists the places"
	case first.Doubt == finding.NeedsValues, first.Doubt == finding.DependsOnDefault:
		f.Message = fmt.Sprintf("some charts were not fully checked, since their default values are not enough "+
			"here and in %d more places: %s", more, first.Message)
		f.Hint = "give the values with -f, --each-values or releases in .helm-validate.yaml; --verbose lists the places"
	case f.Rule == rule.UncheckedChart:
		f.Message = fmt.Sprintf("this chart and %d more are not downloaded, so their releases were not checked", more)
		f.Hint = "--fetch-charts downloads them, and --verbose lists them"
	case f.Rule == rule.UncheckedSource:
		f.Message = fmt.Sprintf("%s; %d more sources were not checked either", first.Message, more)
		if more == 1 {
			f.Message = first.Message + "; another source was not checked either"
		}
		f.Hint = first.Hint
		f.AddHint("--verbose lists them, each with its remedy")
	case f.Rule == rule.Unchecked:
		var kinds []string
		for _, each := range all[:mostUnfolded] {
			kinds = append(kinds, each.Resource.Kind)
		}
		f.Message = fmt.Sprintf("%s and %d more kinds were not checked: there is no CRD or schema for them",
			strings.Join(kinds, ", "), len(all)-mostUnfolded)
		f.Hint = "--crds or --schema-location supplies them, and --verbose lists them"
	default:
		f = first
		f.Message = fmt.Sprintf("%s; --verbose lists %d more like it", first.Message, more)
	}
	return f
}

func foldNotes(notes []finding.Note) (kept []finding.Note) {
	keyOf := func(note finding.Note) finding.Note {
		if note.Plural == "" {
			return note
		}
		return finding.Note{Plural: note.Plural}
	}
	for _, group := range groupBy(notes, keyOf) {
		note := group[0]
		if len(group) > 1 && note.Plural != "" {
			note.Text = fmt.Sprintf("%s and %d more %s", note.Subject, len(group)-1, note.Plural)
		}
		kept = append(kept, note)
	}
	return kept
}
