package redact

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
)

// This file decides from the position of a line whether it may hold a secret. It uses only indentation, so that it
// also works on a template, on YAML that does not parse, and on YAML inside a block of text.

// isUnder reports whether the line, or one that it is nested in, matches a pattern.
func (l line) isUnder(pattern *regexp.Regexp) bool {
	return pattern.MatchString(l.text) || slices.ContainsFunc(l.parents, pattern.MatchString)
}

// topLevel returns the line of the top-level field that the line belongs to.
func (l line) topLevel() string {
	if len(l.parents) == 0 {
		return l.text
	}
	return l.parents[len(l.parents)-1]
}

var (
	dataKey = regexp.MustCompile(`\b(data|stringData)["']?:|last-applied-configuration`)
	// headerKey matches a top-level key that holds none of a Secret's data.
	headerKey = regexp.MustCompile(`^["']?(` + strings.Join(publicFields, "|") + `)["']?:`)
	// metadataKey matches the usual keys under metadata. Any other key there may be data with a wrong indent.
	metadataKey = regexp.MustCompile(`^\s+["']?(name|generateName|namespace|labels|annotations)["']?:`)
	// topLevelSecret matches "kind: Secret" at the top level of a document, but not in a reference to a Secret.
	topLevelSecret = regexp.MustCompile(`(?im)^kind:\s*["']?Secret\b`)
)

// isHeader reports whether a line of a Secret is known to hold none of its data.
func (l line) isHeader() bool {
	if !headerKey.MatchString(l.topLevel()) || l.isUnder(dataKey) || strings.Contains(l.text, "#") {
		return false
	}
	return len(l.parents) == 0 || l.isUnder(metadataKey)
}

// mayBeSecretData reports whether a line may be data of a Secret. The Secret may be nested in another document.
func (l line) mayBeSecretData() bool {
	isData := l.isUnder(dataKey)
	if !l.document.mentionsSecret() {
		return isData && l.document.hasStringData()
	}
	return isData || l.document.isSecret() && !l.isHeader()
}

// printsSecretData is like mayBeSecretData, for a line of a template. It is false for the lines above the Secret and in
// its metadata, where actions often only compute the Secret's name.
func (l line) printsSecretData() bool {
	top := l.topLevel()
	endsComment := strings.Contains(top, "*/") // such a line is not a field
	isOutside := keyColumn(top) == math.MaxInt || headerKey.MatchString(top) || endsComment
	return l.mayBeSecretData() && (l.isUnder(dataKey) || !isOutside)
}

var (
	// valuesKey matches the keys under which Flux, Argo CD, kustomize and k3s keep Helm values, and the literals key
	// of a kustomize generator.
	valuesKey = regexp.MustCompile(`(?:^|[\s{,])["']?(?:` +
		`values(?:Object|Inline|Content)?|[\w.-]*values[\w.-]*\.ya?ml|literals)["']?:`)
	// parametersKey matches other keys that hold values, but only in Argo CD's objects.
	parametersKey = regexp.MustCompile(`(?:^|[\s{,])["']?(?:parameters|elements|plugin)["']?:`)
	// selectorKey matches a label selector, whose "values" key does not hold Helm values.
	selectorKey = regexp.MustCompile(`match(?:Label)?Expressions|matchFields|\boperator["']?:.*\bvalues\b`)
	// valuesPatch matches the path of a JSON patch that sets values or data.
	valuesPatch = regexp.MustCompile(`path["']?: *["']?(?:\S*/(?:values\w*|parameters)\b|/(?:data|stringData)\b)`)
	patchValue  = regexp.MustCompile(`\bvalue["']?:`)
	deployer    = regexp.MustCompile(`HelmRelease|HelmChart|helmCharts|argoproj\.io|Generator|ConfigMap|Kustomization`)
)

// isValues reports whether a line holds Helm values that are written inside another object.
func (l line) isValues() bool {
	if _, value := l.pair(); value == "" && valuesKey.MatchString(l.text) {
		l.text = "" // the line only starts the values, and holds none
	}
	switch {
	case l.isUnder(valuesKey):
		return !l.isUnder(selectorKey) && deployer.MatchString(l.document.text)
	case l.isUnder(parametersKey):
		return strings.Contains(l.document.text, "argoproj.io")
	}
	return l.isUnder(patchValue) && strings.Contains(l.document.text, "op") &&
		valuesPatch.MatchString(l.document.text)
}

var releaseKind = regexp.MustCompile(`kind"?: *["']?(?:HelmRelease|Application|ApplicationSet)\b`)

// declaresRelease reports whether the line is in an object that can hold Helm values, such as a HelmRelease. Any line
// of such an object may be a value, if the values key is misspelt or the indent is wrong.
func (l line) declaresRelease() bool { return l.document.declaresRelease() }

// isInManifest reports whether the line is in a Kubernetes object or a JSON patch, as opposed to a values file or an
// env file. One key is not enough to tell, because a chart's values may also have a key such as kind.
func (l line) isInManifest() bool {
	text := l.document.text
	has := func(key string) bool {
		forms := []string{"\n" + key + ":", "{" + key + ":", ", " + key + ":", "- " + key + ":", `"` + key + `":`}
		return strings.HasPrefix(text, key+":") ||
			slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(text, form) })
	}
	if has("metadata") {
		return has("apiVersion") || has("kind")
	}
	return has("apiVersion") && has("kind") && objectStart.MatchString(text) || patchStart.MatchString(text)
}

var (
	objectStart = regexp.MustCompile(`\A(?:#.*\n|---.*\n|[\s{"])*(?:apiVersion|kind)"?:`)
	patchStart  = regexp.MustCompile(`\A(?:#.*\n|[\s{"\[-])*op"?:`)
)

// pair returns the key and the value of the line, without quotes.
func (l line) pair() (key, value string) {
	for _, only := range yamldoc.ContentLines(l.text) {
		return only.Pair()
	}
	return "", ""
}

var (
	// assignment matches a key with a value, in YAML, JSON, an env file or a URL's query.
	assignment  = regexp.MustCompile(`([\w.-]+)["']?(?:: +|=)["']?([^\s"',{}\[\]&|>$]+)`)
	urlPassword = regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`)
)

// findPasswords returns the passwords that can be recognised from one line alone: the value
// of a key such as password, and the password in a URL.
func findPasswords(text string) (found []span) {
	blank := func(action string) string { return strings.Repeat("{", len(action)) } // same length, same offsets
	text = gotemplate.Action.ReplaceAllStringFunc(text, blank)
	for _, bounds := range assignment.FindAllStringSubmatchIndex(text, -1) {
		key, value := text[bounds[2]:bounds[3]], text[bounds[4]:bounds[5]]
		if isPasswordKey(key) && key != "secret" && canBeSecret(value) {
			found = append(found, span{Start: bounds[4], End: bounds[5]})
		}
	}
	return append(found, matchesOf(urlPassword, text, 1)...)
}
