package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/gotemplate"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/engine/finding"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

const hidden = "***"

// A censor keeps out of findings the data of Secrets, the values that fed it, and what
// was given with --set. When in doubt it leaves the place and takes the text.
type censor struct {
	secrets []string
	flags   []string
	// isSecret spares a document with many findings as many searches.
	isSecret map[*renderer.Document]bool
}

func newCensor(result judge.Result) *censor {
	c := &censor{isSecret: map[*renderer.Document]bool{}}
	var values map[string]any
	if result.Release != nil {
		values, c.flags = result.Release.Values(), result.Release.UserValues().FlagTexts()
	}
	c.secrets = secretTexts(result.Documents, values)
	return c
}

var (
	secretKind   = regexp.MustCompile(`(?i)kind"?:\s*["']?Secret\b`)
	secretData   = regexp.MustCompile(`(?m)^"?(data|stringData)"?:`)
	parentInHint = regexp.MustCompile(`,? under [^;]*`)
	// linePrefix is the indent and the key of a line.
	linePrefix = regexp.MustCompile(`^[\s-]*(?:[\w./-]+:(?:\s+|$))?`)
	// literal is a string in an action, other than the name of a helper.
	literal = regexp.MustCompile(`(?:include|template|define) +"[^"]*"|"(?:\\.|[^"\\])*"|` + "`[^`]*`")
)

// holdsSecret takes any unreadable piece of a file with a Secret for a part of that Secret.
func holdsSecret(d *renderer.Document) bool {
	if kind := d.Head().Kind; kind != "" && len(d.Duplicates()) == 0 {
		hasStringData := strings.Contains(d.Text, "stringData") && d.Object()["stringData"] != nil
		return hasStringData || strings.EqualFold(kind, "Secret") || spelling.IsSlip(kind, "Secret")
	}
	if strings.Contains(d.Text, "kind:") {
		return secretKind.MatchString(d.Text) || strings.Contains(d.Text, "stringData")
	}
	return d.Source() == nil || secretData.MatchString(d.Text) || secretKind.MatchString(d.Source().Text)
}

func (c *censor) apply(f *finding.Finding, s *symptom, e explanation) {
	var own []string
	for _, source := range e.supply.sources {
		if source.setting.Flag != "" && !source.isName && (!s.AtKey || source.fit < nested) && slices.Contains(c.flags, scalarText(source.value)) {
			own = append(own, scalarText(source.value))
		}
	}
	if _, known := c.isSecret[s.Document]; !known {
		c.isSecret[s.Document] = holdsSecret(s.Document)
	}
	if c.isSecret[s.Document] {
		// A line of the data can end up looking like a key.
		written := e.origin.File != nil && strings.HasPrefix(e.origin.Text(), s.text())
		if named := len(e.supply.sources) > 0 && e.supply.sources[0].fit >= identical; s.AtKey && !written && !named {
			own = append(own, s.Path.Field())
			f.Path = s.Path.Parent().String()
		}
		if s.Document.Broken() {
			f.Hint = parentInHint.ReplaceAllString(f.Hint, "")
		}
		c.mask(f)
	}
	if e.origin.Approximate {
		own = append(own, long(c.flags)...) // which of them is in the message cannot be told
	}
	c.scrub(f, own)
}

func (c *censor) applyToFailure(f *finding.Finding, failure *renderer.Failure) {
	nearSecret := func(p renderer.Place) bool { return p.File != nil && secretKind.MatchString(p.File.Text) }
	if failure.Template != "" && (nearSecret(failure.Origin.Place) || slices.ContainsFunc(failure.Origin.Callers, nearSecret)) {
		c.mask(f)
	}
	if failure.Rule == renderer.InvalidYAML {
		f.Snippet = finding.Snippet{} // a values file
	}
	c.scrub(f, long(c.flags))
}

// mask leaves only the keys and the actions of a Secret's lines.
func (c *censor) mask(f *finding.Finding) {
	f.Rendered = nil
	if lines := f.Snippet.Lines; len(lines) > 0 {
		line := lines[len(lines)-1]
		if f.Snippet.Lines = []string{maskLine(line)}; f.Snippet.Lines[0] != line {
			f.Snippet.To = len(f.Snippet.Lines[0])
			f.Snippet.From = min(f.Snippet.From, len(linePrefix.FindString(line)))
		}
	}
	if text := strings.TrimSpace(f.Fix.Text); text != "" && maskLine(text) != text && !strings.Contains(f.Hint, strconv.Quote(text)) {
		f.Fix = finding.Fix{}
	}
	f.Hint = gotemplate.Action.ReplaceAllStringFunc(f.Hint, maskAction)
}

func maskLine(line string) string {
	prefix := linePrefix.FindString(line)
	return prefix + aroundActions(line[len(prefix):], maskAction, func(text string) string {
		if strings.Trim(text, ` "'|>-}`) == "" {
			return text
		}
		return hidden
	})
}

func maskAction(text string) string {
	return literal.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '"' || found[0] == '`' {
			return `"` + hidden + `"`
		}
		return found
	})
}

// aroundActions changes the actions of a text in one way, and what is between them in another.
func aroundActions(text string, inside, outside func(string) string) string {
	var changed strings.Builder
	from := 0
	for _, bounds := range gotemplate.Action.FindAllStringIndex(text, -1) {
		changed.WriteString(outside(text[from:bounds[0]]) + inside(text[bounds[0]:bounds[1]]))
		from = bounds[1]
	}
	return changed.String() + outside(text[from:])
}

// scrub hides the known secrets wherever they show, and some more texts in the message.
func (c *censor) scrub(f *finding.Finding, more []string) {
	source := func(text string) string {
		secrets := func(text string) string { return hide(text, c.secrets) }
		return aroundActions(text, func(action string) string { return literal.ReplaceAllStringFunc(action, secrets) }, secrets)
	}
	f.Message, f.Hint = hide(hide(f.Message, c.secrets), more), source(f.Hint)
	for i, line := range f.Rendered {
		f.Rendered[i] = hide(hide(hide(line, c.secrets), more), long(c.flags))
	}
	for i, line := range f.Snippet.Lines {
		if f.Snippet.Lines[i] = source(line); i == len(f.Snippet.Lines)-1 && f.Snippet.Lines[i] != line {
			f.Snippet.From, f.Snippet.To = min(f.Snippet.From, len(linePrefix.FindString(line))), len(f.Snippet.Lines[i])
		}
	}
	if source(f.Fix.Text) != f.Fix.Text {
		f.Fix = finding.Fix{}
	}
}
