package redact

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/inspect"
	"helm-validate/renderer"
)

// This file works out which of a chart's text is known not to be secret.

// chartText holds the text that a chart's author has written, which is not secret.
type chartText struct {
	// files is the set of the chart's files, other than its values files.
	files map[*renderer.File]bool
	// templates holds each distinct text of a template, without the data that is written out in a Secret.
	templates []string
	// words returns the words in the templates and in Chart.yaml.
	words func() wordSet
}

func readChart(release *renderer.Release) chartText {
	files, texts := map[*renderer.File]bool{}, sets.New[string]()
	var metadata, templates []string
	if release != nil {
		for _, chart := range inspect.Charts(release) {
			for name, file := range chart.Files {
				files[file] = !strings.HasPrefix(name, "values") && !strings.HasPrefix(name, "ci/")
			}
			for _, file := range chart.TemplateFiles {
				texts.Insert(file.Text)
			}
			if file := chart.Files["Chart.yaml"]; file != nil {
				metadata = append(metadata, file.Text)
			}
		}
	}
	for text := range texts {
		templates = append(templates, withoutSecretData(text))
	}
	return chartText{files, templates, sync.OnceValue(func() wordSet {
		words := wordSet{}
		for _, text := range slices.Concat(templates, metadata) {
			words.add(text)
		}
		return words
	})}
}

// withoutSecretData masks the literal data of the Secrets in a template.
func withoutSecretData(template string) string {
	if !mentionsSecret(template) {
		return template
	}
	var kept strings.Builder
	for document := range strings.SplitAfterSeq(template, "\n---") {
		isSecret, inData := mentionsSecret(document), false
		for text := range strings.Lines(document) {
			if keyColumn(text) == 0 {
				inData = isSecret && !headerKey.MatchString(text) && !strings.HasPrefix(text, "spec:")
			}
			if inData {
				text = line{text: strings.TrimSuffix(text, "\n")}.masked() + "\n"
			}
			kept.WriteString(text)
		}
	}
	return kept.String()
}

// inTemplates reports whether a template contains the text as a word. For example, many templates contain "password". A
// secret with such a text is not searched for in messages, and is hidden only where its origin is known.
func (r *Redactor) inTemplates(text string) bool {
	return r.templateSearches.Get(text, func() bool {
		return slices.ContainsFunc(r.chart().templates, func(template string) bool { return hasWord(template, text) })
	})
}

// isPublicWord reports whether a word is known not to be secret.
func (r *Redactor) isPublicWord(word string) bool {
	return r.chart().words().has(word) || r.publicWords().has(word)
}

// findPublicWords returns the words outside the chart's text that are known not to be secret: the words in the keys of
// the values, in the values that are not hidden, and in built-in objects such as .Release.
func (r *Redactor) findPublicWords() wordSet {
	words := wordSet{}
	words.add("true false null map nil Helm default release-name")
	for name := range r.public {
		words.add(name)
	}
	if r.release == nil {
		return words
	}
	for key, value := range fieldpath.Walk(r.release.Values()) {
		if valueInKey(key.Field()) == "" {
			words.add(key.Field())
		}
		if text := fieldpath.String(value); !r.isSecret(r.release, key, text) && !r.isFlag(r.release, key, text) {
			words.add(mask(text, r.find(text)))
		}
	}
	return words
}
