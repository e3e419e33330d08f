package validate

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// goFloat matches a number such as 1e+06. Helm reads all numbers in values files as floats, and Go
// prints a float of a million or more in this form.
var goFloat = regexp.MustCompile(`(?:^|[^\w.+-])(\d(?:\.\d+)?e\+\d\d)(?:$|[^\w.])`)

// floatNotation reports a number that a template printed into a string in exponent form.
func floatNotation(r *resource) []Problem {
	var problems []Problem
	for path, text := range r.stringsContaining("e+") {
		found := goFloat.FindStringSubmatch(text)
		// A multi-line string may be a YAML or JSON file, in which the number is still read correctly.
		if found != nil && !strings.Contains(strings.TrimSpace(text), "\n") && !r.isQuantity(path) {
			reason := r.excerpt(path, found[1]) + "Helm reads large numbers in values as floats"
			p := r.pathProblem(rule.FloatNotation, path, "number in exponent form in", reason)
			problems = append(problems, p.asWarning().withHint("put the value in quotes, or print it with | int64"))
		}
	}
	return problems
}

func (r *resource) isQuantity(path Path) bool {
	schema := r.api.Schema(0).At(path)
	return schema != nil && schema.Format == "quantity"
}

// goNotations are what Go prints for a map, for nil, and for a printf argument of the wrong type.
// marker is a substring to search for before trying the slower pattern.
var goNotations = []struct {
	marker, hint string
	pattern      *regexp.Regexp
}{
	{"map[", "print the map with toYaml or toJson", regexp.MustCompile(`(?:^|[\s=:"'\[,])(map\[(?:\]|[\w./-]+:))`)},
	{"<nil>", "set the value, or give it a default", regexp.MustCompile(`(<nil>)`)},
	{"%!", "give printf an argument of the right type, or use %v",
		regexp.MustCompile(`(%![a-z]?\((?:EXTRA|MISSING|<nil>|\w+=))`)},
}

// goSyntax reports Go's own notation for a value, such as map[a:b], in a string of the manifest.
func goSyntax(r *resource) []Problem {
	var problems []Problem
	for _, notation := range slices.Backward(goNotations) {
		for path, text := range r.stringsContaining(notation.marker) {
			found := notation.pattern.FindStringSubmatchIndex(text)
			if found != nil && !isCode(text, found[2]) && !slices.ContainsFunc(problems, hasPath(path)) {
				reason := r.excerpt(path, text[found[2]:found[3]]) + "a template printed something other than text"
				p := r.pathProblem(rule.GoSyntax, path, "Go's notation in", reason).asWarning()
				problems = append(problems, p.withHint(notation.hint))
			}
		}
	}
	return problems
}

// isCode reports whether Go's notation at an offset of text is probably intended, because it follows a comparison, a
// grep, or the start of a comment or template on the same line.
func isCode(text string, at int) bool {
	before := text[strings.LastIndex(text[:at], "\n")+1 : at]
	precedes := func(marker string) bool { return strings.Contains(before, marker) }
	return slices.ContainsFunc([]string{"==", "!=", "{{", "grep ", "#", "~"}, precedes)
}

var dataSections = []string{"data", "stringData", "binaryData"}

func (t title) holdsData() bool { return t.is("", "ConfigMap") || t.is("", "Secret") }

// crlfScript reports a shell script with Windows line endings, because sh reads the CR as part of each
// command. YAML removes the CRs from a | block, but quote, toYaml and AsConfig keep them.
func crlfScript(r *resource) []Problem {
	if !r.holdsData() {
		return nil
	}
	var problems []Problem
	for _, section := range dataSections {
		for key, value := range fieldpath.As[map[string]any](r.object, section) {
			text := fieldpath.As[string](value)
			if section == "binaryData" || section == "data" && r.id.Kind == "Secret" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if (strings.HasSuffix(key, ".sh") || strings.HasPrefix(text, "#!")) && strings.Contains(text, "\r\n") {
				p := r.warn(rule.CRLFScript, fieldpath.New(section, key), "script "+key+" has CRLF line endings",
					"the shell will not run it")
				problems = append(problems, p.withHint(`save it with LF, or pipe it through replace "\r" ""`))
			}
		}
	}
	return problems
}
