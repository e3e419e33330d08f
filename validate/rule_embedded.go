package validate

import (
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/base/yamldoc"
)

// syntaxCheckers maps a file extension to a function that returns the syntax error in such a file's text, or nil.
var syntaxCheckers = map[string]func(text string) *yamldoc.Error{
	".yaml": yamlSyntaxError, ".yml": yamlSyntaxError, ".json": jsonSyntaxError,
}

var (
	// placeholder matches placeholders and comments, such as ${NAME} or //. A program may replace or remove those
	// before it parses the file, so a syntax error on such a line is not reported.
	placeholder = regexp.MustCompile(`\{\{|[$%@<]|__|//|/\*|^\s*#`)
	// directive matches a line of another template language, which may break the syntax of other lines.
	directive = regexp.MustCompile(`(?m)^\s*(\{\{|\{%|<%|\$)`)
)

// embeddedSyntax reports a YAML or JSON file that a template printed into a ConfigMap, and that does not parse.
func embeddedSyntax(r *resource) (problems []Problem) {
	if !r.Templated || !r.is("", "ConfigMap") {
		return nil
	}
	for name, value := range fieldpath.As[map[string]any](r.object, "data") {
		check, text := syntaxCheckers[path.Ext(name)], fieldpath.As[string](value)
		if check == nil {
			continue
		}
		failure := check(text)
		if failure == nil || directive.MatchString(text) {
			continue
		}
		line := strings.Count(text[:failure.Offset], "\n")
		if placeholder.MatchString(strings.ReplaceAll(strings.Split(text, "\n")[line], "://", "")) {
			continue
		}
		what := "the file " + name + " does not parse"
		p := r.warn(rule.EmbeddedSyntax, fieldpath.New("data", name), what, failure.Reason)
		p.Line = line + 1
		problems = append(problems, p)
	}
	return problems
}

func yamlSyntaxError(text string) *yamldoc.Error {
	for _, document := range textfile.Split(text) {
		if _, err := yamldoc.Parse(document.Text); err != nil {
			failure := yamldoc.FindError(document.Text)
			return &yamldoc.Error{Offset: document.Offset + failure.Offset, Reason: failure.Reason}
		}
	}
	return nil
}

// jsonSyntaxError returns the first syntax error in a JSON text, or nil. The text may hold several
// values, as in JSON Lines.
func jsonSyntaxError(text string) *yamldoc.Error {
	if json.Valid([]byte(text)) {
		return nil
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		start := int(decoder.InputOffset())
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			continue
		}
		// Only Unmarshal gives an exact offset. Its message is left out, because it quotes the text.
		offset := len(text)
		if syntax, is := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text[start:]), &value)); is {
			offset = start + int(syntax.Offset)
		}
		return &yamldoc.Error{Offset: max(offset-1, 0), Reason: "it stops being valid JSON at this line"}
	}
}
