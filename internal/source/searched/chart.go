package searched

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// Chart reviews a chart that was rendered without knowing how it is installed.
type Chart struct {
	// HasValues and HasName are set if the user gave values, or a release name.
	HasValues, HasName bool
	// IsDependency is set if another chart of the run lists this one under dependencies.
	IsDependency bool
}

// Review implements [engine.Reviewer]. An error stays if no values and no release name could fix it.
func (c Chart) Review(findings []finding.Finding) []finding.Finding {
	findings = slices.DeleteFunc(findings, isHarmlessRepeat)
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return c.IsDependency && (f.Rule == rule.LargeRelease || f.Rule == rule.EmptyInput) // it is no release itself
	})
	for i := range findings {
		switch f := &findings[i]; {
		case !c.HasName && f.Severity == finding.Error && isLongByDefaultName(f):
			lower(f, finding.DependsOnName, "release-name stands for the name of the release; give yours with --name")
		case f.Rule == rule.HelmLint:
			f.Minor = true // Helm installs the chart all the same
		case c.HasValues:
		case needsValues(f):
			lower(f, finding.NeedsValues, "only the chart's defaults were tried; give its values with -f")
		case f.Severity == finding.Error && (dependsOnValues(f) || hasPlaceholder(f)):
			lower(f, finding.DependsOnDefault, "not an error if the chart is installed with other values")
		}
	}
	return findings
}

// TestValues reviews a chart that was given the values of its own tests. The string is the name of their file.
type TestValues string

// Review implements [engine.Reviewer]. It drops the warnings about those values, since nobody installs them.
func (file TestValues) Review(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return !f.IsError() && f.Value.File == string(file) && !needsValues(&f)
	})
}

// Declared reviews an app of apps whose values were guessed, and the releases that it declares.
type Declared struct{}

// Review implements [engine.Reviewer]. The app of apps may get further values when it is installed.
func (Declared) Review(findings []finding.Finding) []finding.Finding {
	findings = slices.DeleteFunc(findings, isHarmlessRepeat)
	for i := range findings {
		if f := &findings[i]; f.Exposure.Release != nil && needsValues(f) && f.Rule != rule.ValuesSchema {
			lower(f, finding.NeedsValues, "not an error if the chart that declares the releases is given more values")
		}
	}
	return findings
}

// Stubbed reviews a chart that was rendered with empty charts in place of its missing dependencies.
type Stubbed struct{}

// Review implements [engine.Reviewer]. It drops the findings that a dependency's helpers or values could remove.
func (Stubbed) Review(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		isAboutChart := f.Severity == finding.Warning && f.Resource == finding.Resource{}
		return !rule.Has(f.Rule, rule.BeforeObjects) && (f.UnknownHelper || isAboutChart || needsValues(&f))
	})
}

// isHarmlessRepeat reports whether a finding is about a repeated key that loses no data. Such a key is reported only if
// the user names the chart directly.
func isHarmlessRepeat(f finding.Finding) bool { return f.Rule == rule.DuplicateKey && !f.IsError() }

var longName = regexp.MustCompile(`^[a-z0-9.-]{52,}[a-z0-9]$`)

// isLongByDefaultName reports whether a name contains the default release name, and only its length is wrong. That
// includes two names that become equal when the chart truncates them.
func isLongByDefaultName(f *finding.Finding) bool {
	const truncatedLength = 62 // of trunc 63 | trimSuffix "-"
	if f.Rule == rule.DuplicateObject {
		return strings.Contains(f.Resource.Name, "release-name") && len(f.Resource.Name) >= truncatedLength
	}
	text := fieldpath.As[string](f.Exposure.Field.Value)
	return f.Rule == rule.InvalidValue && strings.Contains(text, "release-name") && longName.MatchString(text)
}

// needsValues reports whether a finding is explained by values that are empty or not set.
func needsValues(f *finding.Finding) bool {
	switch f.Rule {
	case rule.EmptyInput, rule.ValuesSchema, rule.ChartRefusal:
		return true
	case rule.TemplateError:
		return dependsOnValues(f)
	case rule.ImageReference:
		return f.Value.Key != ""
	}
	isRefused := f.Severity == finding.Error || rule.Has(f.Rule, rule.AboutConstraint) // the catalog only warns
	return isRefused && dependsOnValues(f) && !hasOnlySetValues(f)
}

// hasOnlySetValues reports whether a finding names a value, and none of the values that went into its field is empty.
func hasOnlySetValues(f *finding.Finding) bool {
	release := f.Exposure.Release
	isEmpty := func(input finding.Input) bool {
		value := input.Key.At(release.Values())
		for range fieldpath.Children(value) {
			return false
		}
		text, _ := fieldpath.Text(value)
		return value == nil || text == ""
	}
	isSet := f.Value.File != "" || f.Value.Flag != ""
	return isSet && (release == nil || !slices.ContainsFunc(f.Exposure.Inputs, isEmpty))
}

// dependsOnValues reports whether other values might remove an error. If that is uncertain, it reports true.
func dependsOnValues(f *finding.Finding) bool {
	fixesTemplate := f.Fix.File != "" && f.Lead != finding.ByValue
	switch {
	case f.UnknownHelper, rule.Has(f.Rule, rule.NotFixedByValues), f.Exposure.Release == nil:
		return false
	case f.Rule == rule.TemplateError:
		return !fixesTemplate && !failsWithAnyValues(f.Exposure.Failure)
	case f.Exposure.Source.File == nil:
		return true
	case fixesTemplate && rule.Has(f.Rule, rule.AboutStructure):
		// A fix that adds quotes may only hide an empty value. For example, a missing tag gives "image: app:", which is
		// invalid YAML.
		addsQuotes := strings.Contains(f.Fix.Text, "quote") || strings.Contains(f.Fix.Text, `"`)
		return addsQuotes && f.Rule == rule.InvalidYAML && readsValues(f.Exposure.Source) && !hasOnlySetValues(f)
	case f.Path == "metadata.name" && invalidInName.MatchString(literalValue(f.Exposure.Source.Line().Text())):
		return false
	case f.Value.Key != "":
		return true
	case f.Rule == rule.MissingField && f.Exposure.Field.Value == nil:
		return mayPrintField(f.Exposure.Source, f.Exposure.Field.Path.Field())
	}
	return readsValues(f.Exposure.Source)
}

// readsValues reports whether the template line at a place, or a line nested under it, may read values.
func readsValues(at renderer.Place) bool {
	return slices.ContainsFunc(action.FindAllString(block(at), -1), func(text string) bool {
		return !printsMetadata.MatchString(text)
	})
}

func failsWithAnyValues(failure *renderer.Failure) bool {
	classes := []gotemplate.Class{
		gotemplate.UnknownFunction, gotemplate.NotAFunction, gotemplate.Hyphen, gotemplate.NestedTemplate,
	}
	return failure != nil && slices.Contains(classes, failure.Explanation.Class)
}

var (
	action         = regexp.MustCompile(`(?s)\{\{.*?(?:\}\}|$)`)
	printsMetadata = regexp.MustCompile(`^\{\{-? *\$?\.(?:Release|Chart)\.\w+(?: *\| *quote)? *-?\}\}$`)
	invalidInName  = regexp.MustCompile(`[A-Z_]`)
	indentCall     = regexp.MustCompile(`indent +(\d+)`)
)

// literalValue returns the text after the key of a template's line, without its actions and its comment.
func literalValue(line string) string {
	_, value, _ := strings.Cut(action.ReplaceAllString(line, ""), ":")
	value, _, _ = strings.Cut(value, "#")
	return value
}

// mayPrintField reports whether a template could add a field to the map at a place: the map's text has the
// field under some condition, or prints a block of text that is indented like the map's own fields.
func mayPrintField(at renderer.Place, field string) bool {
	text, depth := block(at), indentation(at.Line().Text())
	for _, call := range indentCall.FindAllStringSubmatch(text, -1) {
		if width, _ := strconv.Atoi(call[1]); width <= depth+2 {
			return true
		}
	}
	first, _, _ := strings.Cut(text, "\n")
	return strings.Contains(text, field+":") || strings.Contains(first, "{{") && !strings.Contains(first, "- ")
}

// block returns the line of a template at a place, together with the lines that are nested under it.
func block(at renderer.Place) string {
	first := at.Line()
	depth, end := indentation(first.Text()), first.End
	for line := range strings.Lines(at.File.Text[first.End:]) {
		content := strings.TrimSpace(line)
		isNested := indentation(line) > depth ||
			indentation(line) == depth && strings.HasPrefix(content, "- ") && strings.HasSuffix(first.Text(), ":")
		if !isNested && content != "" && !strings.HasPrefix(content, "{{") && !strings.HasPrefix(content, "#") {
			break
		}
		end += len(line)
	}
	if !strings.HasSuffix(strings.TrimSpace(first.Text()), ":") && !strings.Contains(first.Text(), "- ") {
		end = first.End // a scalar has nothing nested, and the actions that follow it are about other fields
	}
	return at.File.Text[first.Start:end]
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
