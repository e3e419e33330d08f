package rerender

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/template/stub"
	"helm-validate/renderer"
)

// To find random names, the chart is rendered twice, with the functions that return random text or the time
// replaced by constants. The constants differ between the two renders, so a name that differs is random.

// constantsFor returns the template text that replaces each random or time function. render is 0 for the first
// render, and 1 for the second.
func constantsFor(render int) map[string]string {
	// Like the real functions, these take the length as their last argument.
	const cutToLength = `printf "%%.[2]*[1]s" %q`
	letters := fmt.Sprintf(cutToLength, strings.Repeat([]string{"x", "y"}[render], 256))
	digits := fmt.Sprintf(cutToLength, strings.Repeat([]string{"1", "2"}[render], 256))
	uuid := []string{"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "yyyyyyyy-yyyy-yyyy-yyyy-yyyyyyyyyyyy"}[render]
	time := []string{"1981-02-03T04:05:06.111111111", "2092-11-22T19:48:57.888888888"}[render]
	return map[string]string{
		"randAlphaNum": letters, "randAlpha": letters, "randAscii": letters, "randBytes": letters,
		"randNumeric": digits, "randInt": []string{"max 1111111111", "max 2222222223"}[render],
		"uuidv4": fmt.Sprintf("%q", uuid),
		"now":    fmt.Sprintf(`(toDate "2006-01-02T15:04:05" %q)`, time),
	}
}

var (
	aMinuteLater = map[string]string{"now": `(dateModify "1m" now)`}
	nextRender   = func() map[string]string {
		constants := constantsFor(0)
		maps.Copy(constants, aMinuteLater)
		return constants
	}()
)

// Later rewrites a template to simulate a later render: its random text differs from that of a real render, and the
// function now returns a time one minute later.
func Later(text string) string { return withConstants(text, nextRender) }

// UsesTime reports whether a template calls now.
func UsesTime(text string) bool { return withConstants(text, aMinuteLater) != text }

// mayCall reports whether a text has the name of one of the functions, at a place where a call can start.
func mayCall(text string, functions map[string]string) bool {
	for name := range functions {
		for before, rest, found := strings.Cut(text, name); found; before, rest, found = strings.Cut(rest, name) {
			if strings.TrimRight(before, " \t\n({|=") != before {
				return true
			}
		}
	}
	return false
}

// withConstants replaces a template's calls of random and time functions with the constants.
func withConstants(text string, constants map[string]string) string {
	if !mayCall(text, constants) {
		return text // the regular expressions below are slow
	}
	return gotemplate.Action.ReplaceAllStringFunc(text, func(action string) string {
		if !mayCall(action, constants) {
			return action
		}
		return stub.ActionWord.ReplaceAllStringFunc(action, func(word string) string {
			function, _, _ := strings.Cut(word, ".") // as in now.Unix
			if constant, isRandom := constants[function]; isRandom {
				return constant + word[len(function):]
			}
			return word
		})
	})
}

// RandomNames finds the documents whose names change from one render to the next. It maps each such name to a
// stable pattern, such as migrate-*.
func RandomNames(r *renderer.Release, documents []*renderer.Document) map[string]string {
	var templates []string
	for _, d := range documents {
		if d.Rendered() && !slices.Contains(templates, d.Template) {
			templates = append(templates, d.Template)
		}
	}
	first := renderWithConstants(r, templates, constantsFor(0))
	isRenamed := func(d *renderer.Document) bool {
		return !slices.ContainsFunc(first, func(other *renderer.Document) bool { return other.Head() == d.Head() })
	}
	if first == nil || !slices.ContainsFunc(documents, isRenamed) {
		return nil
	}
	second := renderWithConstants(r, templates, constantsFor(1))
	names := map[string]string{}
	for _, d := range documents {
		if pattern := patternOf(d, first, second); strings.Contains(pattern, "*") {
			names[d.Head().Name] = pattern
		}
	}
	return names
}

// renderWithConstants renders some templates with the constants. It returns nil if there is nothing to
// replace, or if the render fails.
func renderWithConstants(r *renderer.Release, templates []string, constants map[string]string) []*renderer.Document {
	if len(templates) == 0 {
		return nil
	}
	isChanged := false
	replace := func(text string) string {
		replaced := withConstants(text, constants)
		isChanged = isChanged || replaced != text
		return replaced
	}
	sources := r.Sources(templates)
	for name, text := range sources {
		sources[name] = stub.Insert(replace(text))
	}
	values := r.Values()
	fieldpath.Visit(r.Values(), func(key fieldpath.Path, value any) { // tpl may run a value as a template
		if text, isText := value.(string); isText && replace(text) != text {
			values = key.With(values, replace(text)).(map[string]any)
		}
	})
	if !isChanged {
		return nil
	}
	documents, err := r.RenderSources(sources, values, stub.Answer)
	if err != nil {
		return nil
	}
	return documents
}

// patternOf returns the longest pattern that matches a document's name. The candidates come from comparing
// the names, in two renders, of objects with the same template and kind.
func patternOf(d *renderer.Document, first, second []*renderer.Document) (best string) {
	name := d.Head().Name
	for i, one := range first[:min(len(first), len(second))] {
		if one.Template != d.Template || one.Head().Kind != d.Head().Kind {
			continue
		}
		pattern := commonPattern(one.Head().Name, second[i].Head().Name)
		if pattern == name {
			return name
		}
		prefix, suffix, isRandom := strings.Cut(pattern, "*")
		fits := isRandom && name != "" && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
		if fits && len(pattern) > len(best) {
			best = pattern
		}
	}
	return best
}

// commonPattern returns a pattern that matches two names. It keeps the dash-separated words that they share at the
// start and at the end, and puts one * between them.
func commonPattern(a, b string) string {
	if a == b {
		return a
	}
	x, y := strings.Split(a, "-"), strings.Split(b, "-")
	shared := min(len(x), len(y)) - 1 // one word is left for the *
	start, end := 0, 0
	for start < shared && x[start] == y[start] {
		start++
	}
	for start+end < shared && x[len(x)-1-end] == y[len(y)-1-end] {
		end++
	}
	return strings.Join(slices.Concat(x[:start], []string{"*"}, x[len(x)-end:]), "-")
}
