package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/engine/diagnose"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

func warning(text, hint string, at renderer.Place, fix textfile.Edit) finding.Finding {
	oneLine := strings.Join(strings.Fields(text), " ")
	f := finding.Finding{Severity: finding.Warning, Rule: rule.HelmLint, Message: oneLine, Hint: hint}
	f = diagnose.Placed(f, renderer.Origin{Place: at}, renderer.Setting{}, fix)
	f.Fix.Automatic = fix.File != nil
	f.Cause = finding.Cause{Rule: f.Rule, Location: f.Location, Text: f.Message}
	return f
}

// inTemplate returns the finding for a message about a template.
func inTemplate(file *renderer.File, text string) finding.Finding {
	at := file.Line(1)
	if start := strings.Index(file.Text, releaseTime); strings.HasPrefix(text, releaseTime) {
		at = file.Range(start, start+len(releaseTime))
	}
	return warning(text, "", at, textfile.Edit{})
}

// inMetadata returns the finding for a message about Chart.yaml.
func inMetadata(top *inspect.Chart, text string) finding.Finding {
	file := textfile.New(top.Files["Chart.yaml"].Path, top.Files["Chart.yaml"].Text)
	tree, err := yamldoc.Parse(file.Text)
	if err != nil {
		return warning(text, "", file.Line(1), textfile.Edit{})
	}
	hint := ""
	if names, undeclared := strings.CutPrefix(text, "chart metadata is missing these dependencies: "); undeclared {
		// Helm lists them in an order that changes from run to run.
		sorted := slices.Sorted(strings.SplitSeq(names, ","))
		text = "the charts folder has " + strings.Join(sorted, ", ") + ", which is not listed under dependencies"
		hint = "Helm installs it anyway; declare it, or delete it"
	}
	entry := tree.Find(subject(tree, text))
	at := file.Range(entry.Key.Start, entry.Key.End)
	value := file.Range(entry.Value.Start, entry.Value.End)
	if !strings.Contains(text, "should be of type string") || value.Text() == "" {
		return warning(text, hint, at, textfile.Edit{})
	}
	quoted := strconv.Quote(value.Text())
	text = fmt.Sprintf("%s %s is not read as text", at.Text(), value.Text())
	return warning(text, "write "+quoted, value, textfile.Edit{Place: value, NewText: quoted})
}

var (
	quotation = regexp.MustCompile(`'([^']+)'|field "([^"]+)"`)
	word      = regexp.MustCompile(`\w+`)
)

// subject guesses which entry of Chart.yaml a message is about, because Helm gives no position. It is the entry
// whose value or key the message quotes first, or else the first top-level key that the message mentions.
func subject(tree *yamldoc.Tree, text string) fieldpath.Path {
	entries := tree.Written()
	if quoted := quotation.FindStringSubmatch(text); quoted != nil {
		for _, entry := range entries {
			value := fieldpath.String(tree.ValueOf(entry))
			if value != "" && value == quoted[1] || quoted[2] != "" && entry.Spelling == quoted[2] {
				return entry.Path
			}
		}
	}
	for _, named := range word.FindAllString(text, -1) {
		for _, entry := range entries {
			if len(entry.Path) == 1 && (entry.Spelling == named || entry.Spelling == named+"s") {
				return entry.Path
			}
		}
	}
	return nil
}
