// Package redact keeps secrets out of a report.
//
// A text is secret if it is in a Secret's data or is used to build that data, if its key is named like a password, or
// if it was given with a flag. It is hidden in three ways:
//
//   - By origin. The source map says which parts of a document were printed from a secret.
//   - By position. A line is shown only if it holds neither a Secret's data nor values.
//   - By search, for the messages and documents whose origin is not known. The search skips the
//     words that occur in the chart's templates.
package redact

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A Redactor hides the secrets of one job.
type Redactor struct {
	// release is nil for a job with no chart.
	release *renderer.Release
	// labels maps each secret text to what the names of its keys suggest about it. feeding holds the keys of the
	// chart's values that can reach a Secret's data.
	labels  map[string]label
	feeding map[string]bool
	// These are copies of the fields of the same names in [Secrets].
	lookedUp      []string
	variables     map[string][]string
	names, public map[string]bool
	// flagTexts holds the values given with flags. variableTexts holds the values of the variables read from Secrets.
	flagTexts, variableTexts sets.Set[string]

	// all finds every secret text. known finds only those that do not occur in a template.
	all, known matcher
	fragments  fragmentMatcher
	// A flag's value is often a common word such as NodePort, so the flags matcher is used only on texts
	// that may have come from a flag. flagsInNames finds the flag values that are part of an object's name,
	// which are hidden everywhere.
	flags, flagsInNames matcher

	chart            func() chartText
	publicWords      func() wordSet
	dataFragments    func() fragmentMatcher
	secretKeys       func() map[string]fieldpath.Path
	pairs            func() map[pair]bool
	outlines         once.PerKey[string, outline]
	templateSearches once.PerKey[string, bool]
	lookups          once.PerKey[templateRun, bool]
	marks            once.PerKey[*renderer.Document, marks]
}

// A Subject describes what a redactor will be used on.
type Subject struct {
	// Release is nil for a job with no chart.
	Release *renderer.Release
	Output  renderer.Output
	// Findings lists the findings that will be redacted.
	Findings []finding.Finding
	// ShowsValues is set if the caller also shows values or rendered text, and not only a report.
	ShowsValues bool
}

// Redactor returns a redactor for the secrets that have been collected so far.
func (s *Secrets) Redactor(subject Subject) *Redactor {
	r := s.newRedactor(subject.Release)
	r.index()
	// Following the values through the templates is slow, so it is skipped for a chart without findings.
	traced := r.traceSuspectNames(subject.Output.Documents)
	if len(subject.Findings)+len(traced) == 0 && !subject.ShowsValues {
		return r
	}
	r.feeding = s.findSecretInputs(subject.Release, subject.Output)
	r.addSecretInputs()
	r.index()
	for _, f := range subject.Findings {
		if d := f.Exposure.Field.Document; d != nil {
			traced = append(traced, d)
		}
	}
	r.AddSecretNames(traced)
	return r
}

// WarmUp does the slowest work of a redactor for a release ahead of time. That work does not depend on the release's
// output, or on the secrets that have been collected, so it can run during the render.
func (s *Secrets) WarmUp(release *renderer.Release) {
	s.findSecretInputs(release, renderer.Output{})
	s.chartOf(release).words()
}

func (s *Secrets) chartOf(release *renderer.Release) chartText {
	return s.charts.Get(release, func() chartText { return readChart(release) })
}

func (s *Secrets) newRedactor(release *renderer.Release) *Redactor {
	defer s.lock()()
	r := &Redactor{
		release: release, labels: s.labels(), variables: maps.Clone(s.variables),
		names: maps.Clone(s.names), public: maps.Clone(s.public), flagTexts: sets.New(s.flags...),
		variableTexts: sets.New(slices.Concat(slices.Collect(maps.Values(s.variables))...)...),
	}
	r.chart = sync.OnceValue(func() chartText { return s.chartOf(release) })
	r.publicWords = sync.OnceValue(r.findPublicWords)
	r.secretKeys = sync.OnceValue(r.findSecretKeys)
	r.dataFragments = sync.OnceValue(func() fragmentMatcher {
		return r.fragmentsOf(func(text string, _ label) bool { return !strings.Contains(text, "\n") })
	})
	r.pairs = sync.OnceValue(r.findSecretPairs)
	for _, text := range slices.Sorted(maps.Keys(s.lookedUp)) {
		if _, isSecret := r.labels[text]; isSecret || len(text) < minLength {
			r.lookedUp = append(r.lookedUp, text)
		}
	}
	flags := searchable(s.flags)
	r.flags = newMatcher(slices.Concat(flags, searchable(linesOf(flags)))).except(r.inTemplates)
	public := occurring(flags, s.public)
	inNames := occurring(slices.DeleteFunc(flags, func(text string) bool { return public[text] }), s.names)
	r.flagsInNames = newMatcher(slices.Collect(maps.Keys(inNames)))
	return r
}

// index prepares the search for the secret texts.
func (r *Redactor) index() {
	r.all = newMatcher(withLongLines(slices.Sorted(maps.Keys(r.labels))))
	r.known = r.all.except(r.inTemplates)
	r.fragments = r.fragmentsOf(func(_ string, l label) bool { return l.isPassword })
}

// fragmentsOf returns a matcher for the fragments of the secrets that wanted accepts. It leaves out secrets under
// keys such as username, and fragments that also occur in a public name.
func (r *Redactor) fragmentsOf(wanted func(text string, l label) bool) fragmentMatcher {
	fragments := fragmentMatcher{}
	for text, l := range r.labels {
		if l.isName || len(text) > maxPasswordLength || !wanted(text, l) {
			continue
		}
		for _, part := range withoutCode(text) {
			fragments.set(part, true)
		}
	}
	for name := range r.public {
		if len(fragments) > 0 {
			fragments.set(name, false)
		}
	}
	return fragments
}

// templateCode matches an action that uses the chart. A password that happens to contain {{ does not match.
var templateCode = regexp.MustCompile(`\{\{[^}]*(?:\.(?:Values|Release|Chart)\b|\b(?:include|template|tpl) )`)

// withoutCode returns the literal parts of a secret that is a template. Its code, such as .Values.gateway, is public.
func withoutCode(secret string) (parts []string) {
	if !templateCode.MatchString(secret) {
		return []string{secret}
	}
	hideInSource(secret, func(part string) string {
		parts = append(parts, part)
		return part
	})
	return parts
}

// addSecretInputs adds the values that can reach a Secret's data to the texts to search for, unless they are
// too short to be distinctive.
func (r *Redactor) addSecretInputs() {
	if len(r.feeding) == 0 {
		return
	}
	for key, value := range fieldpath.Walk(r.release.Values()) {
		if text := fieldpath.String(value); len(text) >= distinctiveLength && r.isSecret(r.release, key, text) {
			r.labels[text] = r.labels[text].with(key.Field())
		}
	}
}

// traceSuspectNames builds the source maps of the documents whose name shares a word with a secret.
func (r *Redactor) traceSuspectNames(documents []*renderer.Document) []*renderer.Document {
	if r.release == nil || len(r.labels) == 0 {
		return nil
	}
	var secrets strings.Builder
	for text, l := range r.labels {
		if !l.isName && len(text) <= maxPasswordLength {
			secrets.WriteString(strings.ToLower(text+" "+base64.StdEncoding.EncodeToString([]byte(text))) + " ")
		}
	}
	isDoubtful := func(word string) bool {
		return len(word) >= minLength && strings.Contains(secrets.String(), strings.ToLower(word)) &&
			!isPartOf(r.public, word) && !r.inTemplates(word)
	}
	var doubtful []*renderer.Document
	for _, d := range documents {
		if head := d.Head(); d.Rendered() && len(findWords(head.Name+" "+head.Namespace, isDoubtful)) > 0 {
			doubtful = append(doubtful, d)
		}
	}
	return renderer.Trace(doubtful)
}

// AddSecretNames finds the parts of the names of traced documents that were made from secrets. It adds them to the
// texts to search for, because any message may name an object.
func (r *Redactor) AddSecretNames(documents []*renderer.Document) {
	seen := map[*renderer.Document]bool{}
	var texts []string
	for _, d := range documents {
		if seen[d] || !d.Rendered() || len(r.marksOf(d).secrets) == 0 {
			continue
		}
		seen[d] = true
		for field, name := range map[string]string{"name": d.Head().Name, "namespace": d.Head().Namespace} {
			at := d.Find(fieldpath.New("metadata", field)).Value
			for _, part := range textsAt(d.Text[at.Start:at.End], within(r.marksOf(d).secrets, at)) {
				if len(part) < minLength {
					part = name
				}
				texts = append(texts, part)
			}
		}
	}
	for _, text := range searchable(texts) {
		r.labels[text] = label{}
	}
	if len(texts) > 0 {
		r.index()
	}
}

// find returns the parts of a text that are secret regardless of where the text came from.
func (r *Redactor) find(text string) []span {
	return slices.Concat(r.known.findEncodedToo(text), r.flagsInNames.findEncodedToo(text), r.findFragments(text))
}

// findFragments returns the fragments of passwords in a text. It skips a fragment that
// consists of the chart's own words, as a default password may.
func (r *Redactor) findFragments(text string) []span {
	matches := r.fragments.find(text)
	if len(matches) == 0 {
		return nil
	}
	unknown := findWords(text, func(word string) bool { return !r.inTemplates(word) })
	return slices.DeleteFunc(matches, func(match span) bool {
		return len(within(unknown, match)) == 0 || strings.Contains(text[match.Start:match.End], " ")
	})
}

func (r *Redactor) hide(text string) string { return mask(text, r.find(text)) }

// Text hides the secrets in a text of unknown origin, which may quote anything.
func (r *Redactor) Text(text string) string {
	return mask(text, r.find(text), r.flags.findEncodedToo(text))
}

// Resource hides the secrets in an object's name.
func (r *Redactor) Resource(resource finding.Resource) finding.Resource {
	resource.Name, resource.Namespace = r.hide(resource.Name), r.hide(resource.Namespace)
	return resource
}

// Report hides the secrets in all parts of a report.
func (r *Redactor) Report(report finding.Report) finding.Report {
	report.Findings, report.Hidden = each(report.Findings, r.Finding), each(report.Hidden, r.Finding)
	for i := range report.Resources {
		report.Resources[i].Resource = r.Resource(report.Resources[i].Resource)
	}
	for i := range report.Notes {
		report.Notes[i].Text = r.hide(report.Notes[i].Text)
		report.Notes[i].Subject = r.hide(report.Notes[i].Subject)
	}
	return report
}
