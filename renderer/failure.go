package renderer

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/helmsdk"
)

// A Failure is a problem with a chart or its values, as opposed to a problem inside a rendered object. Most failures
// make Helm refuse the chart.
type Failure struct {
	// Rule is the id of the rule that was broken. This package returns only the ids in the constants below.
	Rule          string
	Message, Hint string
	// Origin is the place to edit. It has no File if the values are at fault.
	Origin Origin
	// Key is the key of the values that is at fault, or nil. MeantKey is the key that was probably meant, or nil.
	Key, MeantKey Path
	// Object identifies the object that the failure is about, if there is one.
	Object Head
	// Blocks makes the failure an error even if its rule is normally a warning.
	Blocks bool

	// Template is the file that was being rendered. Expression is the part of the failing action that the
	// engine's error names.
	Template, Expression string
	// Explanation and Call describe a template's error in more detail.
	Explanation gotemplate.Explanation
	Call        gotemplate.Call
	// TplAction is the failing action if the action is in a text that was passed to tpl, and otherwise empty. If
	// that text is a value, Key is its key. If the text is a file, Origin is in that file.
	TplAction string
	// Stack is the failing action of the template, followed by the include and template calls that led to it.
	Stack []gotemplate.Site
}

// The ids of the rules that this package reports. UncheckedValues is a warning, and the others are errors.
const (
	InvalidChart    = "invalid-chart"
	InvalidYAML     = "invalid-yaml"
	TemplateSyntax  = "template-syntax"
	TemplateError   = "template-error"
	ChartRefusal    = "chart-refusal"
	ValuesSchema    = "values-schema"
	UncheckedValues = "unchecked-values"
)

func (f *Failure) Error() string { return f.Message }

// Warning reports whether Helm renders the chart despite the failure.
func (f *Failure) Warning() bool {
	declared, _ := rule.Find(f.Rule)
	return declared.Severity == rule.Warning && !f.Blocks
}

// chartFailure returns a failure at an entry of the top chart's Chart.yaml.
func chartFailure(chart *chartindex.Index, entry Path, message, hint string) *Failure {
	origin := Origin{Place: chart.MetadataPlace(entry)}
	return &Failure{Rule: InvalidChart, Message: message, Hint: hint, Origin: origin}
}

// loadFailure turns an error from Helm's loader into a failure at the broken line of Chart.yaml or
// values.yaml. Helm only names the file.
func loadFailure(folder string, partial *helmsdk.Chart, err error) error {
	var metadata *File
	for _, raw := range partial.Files {
		file, base := textfile.New(chartindex.InFolder(folder, raw.Name), string(raw.Data)), path.Base(raw.Name)
		if raw.Name == "Chart.yaml" {
			metadata = file
		}
		if slices.Contains([]string{"Chart.yaml", "values.yaml", "requirements.yaml"}, base) &&
			strings.Contains(err.Error(), "cannot load "+base) {
			isBlamed := base == raw.Name && !strings.Contains(err.Error(), "subchart")
			if failure := valuesFailure(file, raw.Data, err); isBlamed || !failure.Origin.Approximate {
				return failure
			}
		}
	}
	if metadata == nil {
		return fmt.Errorf("cannot load the chart %s: %w", folder, err)
	}
	origin := Origin{Place: metadata.Line(1), Approximate: true}
	failure := &Failure{Rule: InvalidChart, Message: err.Error(), Origin: origin}
	if found := invalidMetadata.FindStringSubmatch(err.Error()); found != nil {
		failure.Message = strings.TrimSpace(found[1] + found[2])
		failure.placeAt(metadata, chartindex.Dotted(found[1]))
		if found[1] == "version" {
			failure.Hint = "use a version such as 1.2.3"
		}
	}
	return failure
}

var (
	invalidMetadata = regexp.MustCompile(`^validation: (?:chart\.metadata\.(\w+))?(.*)`)
	wrongFieldType  = regexp.MustCompile(`cannot unmarshal \w+ into Go struct field \w*\.(\S+) of type (\S+)`)
)

// placeAt sets the origin to a key of a YAML or JSON file, or to the nearest ancestor of the key that the file has.
func (f *Failure) placeAt(file *File, key Path) {
	// JSON may be indented with tabs, which YAML does not allow.
	if tree, err := yamldoc.Parse(strings.ReplaceAll(file.Text, "\t", " ")); err == nil {
		entry := tree.Find(key)
		isMissing := len(key) == 0 || len(entry.Path) < len(key)
		f.Origin = Origin{Place: file.Range(entry.Key.Start, entry.Key.End), Approximate: isMissing}
	}
}

// bareAction matches a line in which a template action is not inside quotes.
var bareAction = regexp.MustCompile(`^[^"'#]*\{\{`)

// valuesFailure describes a YAML file that Helm cannot read. Helm's own message may quote the values, so it is used
// only if there is no other explanation.
func valuesFailure(file *File, content []byte, err error) *Failure {
	failure := &Failure{Rule: InvalidYAML, Origin: Origin{Place: file.Line(1), Approximate: true}}
	for _, p := range textfile.Split(file.Text) {
		if documents := readPart(p); len(documents) == 1 && documents[0].Broken() {
			offset, reason := documents[0].Defect()
			failure.Origin = Origin{Place: file.Range(p.Offset+offset, p.Offset+offset)}
			failure.Message = "invalid YAML: " + reason
			if bareAction.MatchString(failure.Origin.Line().Text()) {
				failure.Hint = "a values file is not a template; put the text in quotes if the chart passes it to tpl"
			}
			return failure
		}
	}
	reason := err.Error()
	if found := wrongFieldType.FindStringSubmatch(reason); found != nil {
		if want := gotemplate.KindNamed(found[2]); want == gotemplate.Object {
			failure.Message = fmt.Sprintf("each entry of %s must be a map", found[1])
		} else {
			failure.Message = fmt.Sprintf("%s must be %s", found[1], want)
		}
		failure.placeAt(file, chartindex.Dotted(found[1]))
		return failure
	}
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		reason = "this version of Helm cannot read UTF-16; save the file as UTF-8"
	}
	failure.Message = "Helm cannot read the file: " + reason
	return failure
}

func (c *Chart) checkDependencies() *Failure {
	missing := c.Index.MissingDependencies()
	if missing == nil {
		return nil
	}
	return chartFailure(c.Index, fieldpath.New("dependencies"), "the charts folder lacks "+strings.Join(missing, ", "),
		"run helm dependency build, or pass --dependency-update")
}

// mergeFailure describes an error from merging the values. It omits the value that Helm prints after the name
// of a subchart, which may be secret.
func (c *Chart) mergeFailure(err error) *Failure {
	message := err.Error()
	if name, mismatch := strings.CutPrefix(message, "type mismatch on "); mismatch {
		name, _, _ = strings.Cut(name, ":")
		message = "the values for the subchart " + name + " must be a map"
	}
	return chartFailure(c.Index, fieldpath.New("dependencies"), message, "")
}
