package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/sprig/v3"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/gotemplate"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/ignore"
	"helm-validate/renderer"
)

// explainFailure describes what kept a chart, or one of its templates, from rendering.
func (d *diagnosis) explainFailure(failure *renderer.Failure) finding.Finding {
	f := finding.Finding{
		Severity: severity(failure.Warning()), Rule: failure.Rule, Message: failure.Message, Hint: failure.Hint,
	}
	place(&f, failure.Origin)
	if failure.Key != nil {
		d.placeInValues(&f, failure.Key)
	}
	if d.Release != nil && failure.Template != "" {
		d.Checker.Panics.Survive(func() { d.explainTemplate(failure, &f) }) // else the engine's own message stands
	}
	f.Cause = finding.Cause{Location: f.Location, Text: cmp.Or(failure.Expression, f.Message)} // in whichever chart's scope it fails
	if failure.Rule == renderer.ValuesSchema && f.Value.Key == failure.Key.String() {
		f.Cause = causedBy(f.Value) // what the templates make of it is the same mistake
	}
	if failure.Rule == rule.InvalidYAML || failure.Rule == rule.UnknownRule {
		f.Snippet = finding.Snippet{} // the line may be one of a values file, which is never shown
	}
	f.Exposure = d.exposureOfFailure(failure)
	return f
}

// explainTemplate takes the first explanation that fits.
func (d *diagnosis) explainTemplate(failure *renderer.Failure, f *finding.Finding) {
	if !d.lostRoot(failure, f) && !d.missingParent(failure, f) && !d.unknownName(failure, f) {
		d.badArgument(failure, f)
	}
}

// placeInValues points at a key, or at the nearest parent of one that is missing.
func (d *diagnosis) placeInValues(f *finding.Finding, key renderer.Path) {
	setting := d.Release.Setting(key)
	for parent := key; setting.Setter == renderer.Nobody && len(parent) > 1; {
		parent = parent.Parent()
		setting = d.Release.Setting(parent)
	}
	f.Value, f.Location = valueOf(setting), Location(setting.Line())
	if line := setting.Line(); line.File != nil && ignore.ByComment(line, f.Rule) {
		f.Visibility = finding.Ignored
	}
}

// offer gives the hint if the template gets past the failure with a word replaced.
func (d *diagnosis) offer(failure *renderer.Failure, f *finding.Finding, old, word, hint string) bool {
	line := renderer.Place{File: failure.Origin.File, Start: failure.Origin.Start, End: max(failure.Origin.End, failure.Origin.Line().End)}
	at := strings.Index(line.Text(), old)
	if at < 0 || d.trials.exhausted() {
		return false
	}
	d.trials.budget -= renderCost
	edit := renderer.Edit{Place: renderer.Place{File: line.File, Start: line.Start + at, End: line.Start + at + len(old)}, NewText: word}
	if _, err := d.Release.Redo(renderer.Change{Edit: &edit}, failure.Template); err != nil {
		// The same slip is often made again a few lines on.
		number, _ := edit.Position()
		onSameLine := strings.Contains(err.Error(), fmt.Sprintf("%s:%d:", path.Base(line.File.Path), number))
		if onSameLine || !strings.Contains(err.Error(), old) {
			return false
		}
	}
	f.Hint, f.Fix = hint, fixOf(edit)
	f.Fix.Suggested = true
	return true
}

var fromRoot = regexp.MustCompile(`^\.(Values|Release|Chart|Capabilities|Template|Files)\b`)

// lostRoot explains .Values or .Release where the dot is no longer the root.
func (d *diagnosis) lostRoot(failure *renderer.Failure, f *finding.Finding) bool {
	object := fromRoot.FindString(failure.Expression)
	if object == "" || !strings.Contains(failure.Message, "evaluat") || !d.Release.DotMoved(failure) {
		return false
	}
	f.Message = fmt.Sprintf("%s is not found, because the dot is not the root here", failure.Expression)
	if d.offer(failure, f, failure.Expression, "$"+failure.Expression, "range and with move the dot; write $"+failure.Expression) {
		return true
	}
	if len(failure.Origin.Callers) > 0 {
		f.Hint = "the helper is given something else than the root; pass it $"
	}
	return true
}

// missingParent names the first key on the way to a value that is not there.
func (d *diagnosis) missingParent(failure *renderer.Failure, f *finding.Finding) bool {
	if !strings.HasPrefix(failure.Message, "nil pointer") && !strings.HasPrefix(failure.Message, "can't evaluate field") {
		return false
	}
	values := d.Release.Values()
	for _, input := range d.Release.Inputs(failure) {
		for depth := 1; depth < len(input.Key); depth++ {
			key := input.Key[:depth]
			value, present := key.Get(values)
			if _, isMap := value.(map[string]any); isMap || input.Key[depth].InList {
				continue
			}
			f.Value = valueOf(d.Release.Setting(key))
			state := "not a map"
			if !present {
				state = "not set"
			} else if value == nil {
				state = "null"
			}
			f.Message = fmt.Sprintf("cannot read %s: the value %s is %s", failure.Expression, key, state)
			f.Hint = fmt.Sprintf("set %s in the values, or test for it first", key)
			siblings, _ := key.Parent().Get(values)
			if meant := spelling.Nearest(key.Field(), maps.Keys(fieldpath.As[map[string]any](siblings))); meant != "" && !present {
				respelt := strings.Replace(failure.Expression, "."+key.Field()+".", "."+meant+".", 1)
				d.offer(failure, f, failure.Expression, respelt, "did you mean "+key.Parent().Child(meant).String()+"?")
			}
			return true
		}
	}
	f.Message = "cannot read " + failure.Expression + ": " + plainTypes.Replace(failure.Message)
	return true
}

var (
	unknownFunction = regexp.MustCompile(`function "(\w+)" not defined`)
	helm4Functions  = regexp.MustCompile(`^(mustTo(Yaml|Json|Toml|Duration)|duration[A-Z]\w+)$`)
	helmFunctions   = strings.Fields(`include tpl required lookup printf print index len
		toYaml toYamlPretty fromYaml fromYamlArray toToml fromToml fromJsonArray`)
)

// unknownName explains a helper or a function that does not exist.
func (d *diagnosis) unknownName(failure *renderer.Failure, f *finding.Finding) bool {
	name, meant := gotemplate.UnknownHelper(failure.Message), ""
	if name != "" {
		f.UnknownHelper = true
		f.Message, meant = fmt.Sprintf("no helper is named %q", name), spelling.Nearest(name, slices.Values(d.Release.Helpers()))
	} else if found := unknownFunction.FindStringSubmatch(failure.Message); found == nil {
		return false
	} else if name = found[1]; helm4Functions.MatchString(name) {
		f.Hint = "only Helm 4 has it; pass --helm-version 4"
	} else {
		meant = spelling.Nearest(name, slices.Values(slices.AppendSeq(slices.Clone(helmFunctions), maps.Keys(sprig.TxtFuncMap()))))
	}
	if meant != "" {
		d.offer(failure, f, name, meant, fmt.Sprintf("did you mean %q?", meant))
	}
	return true
}

var plainTypes = strings.NewReplacer(
	"map[string]interface {}", "a map", "[]interface {}", "a list", "interface {}", "nothing", "float64", "a number", "int64", "a number",
	"chartutil.Values", "a map", "common.Values", "a map", "error calling ", "", "invalid value; expected", "got nothing; expected")

// badArgument names the one value, if there is just one, that went into a failing call.
func (d *diagnosis) badArgument(failure *renderer.Failure, f *finding.Finding) {
	if failure.Rule == renderer.TemplateError {
		f.Message = plainTypes.Replace(failure.Message)
		if !strings.HasPrefix(failure.Message, "error calling ") && failure.Expression != "" {
			f.Message = failure.Expression + ": " + f.Message
		}
	}
	if inputs := d.Release.Inputs(failure); len(inputs) == 1 {
		f.Value = valueOf(d.Release.Setting(inputs[0].Key))
	}
}
