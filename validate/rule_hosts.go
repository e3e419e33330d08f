package validate

import (
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/referent"
)

// hostNames returns a reference for each Service that is named as a host in a ConfigMap's data, or in a container's
// env or args. It finds the host names that are in a URL, that contain .svc, or that begin with the release's name.
func (r *resource) hostNames() (references []reference) {
	if r.pod == nil && !r.is("", "ConfigMap") {
		return nil
	}
	signs := []string{"://", ".svc"}
	if release := r.Surroundings.Release; release != "" {
		signs = append(signs, release+"-")
	}
	scan := func(path Path, setting string, value any) {
		text := fieldpath.As[string](value)
		for _, sign := range signs {
			for _, found := range r.hostsAround(sign, setting, text) {
				found.path = path
				references = append(references, found)
			}
		}
	}
	for step, value := range fieldpath.Children(r.object["data"]) {
		scan(fieldpath.New("data", step.Key), step.Key, value)
	}
	for path, variable := range r.inContainers("env[]") {
		scan(path.Child("value"), fieldpath.As[string](variable, "name"), fieldpath.As[any](variable, "value"))
	}
	for path, argument := range r.inContainers("args[]") {
		scan(path, "", argument)
	}
	return references
}

// hostsAround returns a reference for each host name in text that follows or contains sign, a substring such as "://"
// or ".svc". text is the value of a ConfigMap key or of an environment variable, and setting is the name of that key
// or variable. setting is empty if text is a container's argument.
func (r *resource) hostsAround(sign, setting, text string) (references []reference) {
	line, counted := 1, 0
	for end := 0; ; {
		offset := strings.Index(text[end:], sign)
		if offset < 0 {
			return references
		}
		end += offset + len(sign)
		start := len(strings.TrimRight(text[:end], hostCharacters))
		end = len(text) - len(strings.TrimLeft(text[end:], hostCharacters))
		id, isQualified := r.serviceOf(text[start:end])
		if id.Name == "" {
			continue
		}
		before := text[max(start-longestContext, 0):start]
		before = before[strings.LastIndexByte(before, '\n')+1:]
		if !strings.Contains(text[:start], "\n") {
			before = setting + "=" + before
		}
		if isHostContext(before, text[end:], isQualified) {
			line, counted = line+strings.Count(text[counted:start], "\n"), start
			references = append(references, reference{to: id, line: line, need: forHostName})
		}
	}
}

const (
	hostCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-."
	// longestContext is how much of a line is read before a host name. Minified files have very long lines.
	longestContext = 200
)

// serviceOf returns the Service that a host name leads to, if any. isQualified is set if the name has the form
// service.namespace.svc, and so can only be a Service.
func (r *resource) serviceOf(host string) (id referent.ID, isQualified bool) {
	labels := strings.Split(host, ".")
	own := referent.NewID(referent.Service, r.id.Namespace, labels[0])
	switch at := slices.Index(labels, "svc"); {
	case at == 2 || at == 3: // a pod's name may come first
		return referent.NewID(referent.Service, labels[at-1], labels[at-2]), true
	case strings.HasSuffix(host, "-") || host == "localhost":
	case len(labels) == 1, len(labels) == 2 && labels[1] == own.Namespace:
		return own, false
	}
	return referent.ID{}, false
}

var (
	// hostSetting matches the text before the value of a setting that holds an address, such as "db_host: " or
	// "URL=".
	hostSetting = regexp.MustCompile(`(?i)(host|hostname|addr|address|server|endpoint|url)s?["']?\s*[:=]+\s*["']?$`)
	// partOfWord matches a character that, next to a name, shows that the name is only part of a longer word or of a
	// variable.
	partOfWord = regexp.MustCompile(`^[\w$*%{}()<>\\]`)
	portSuffix = regexp.MustCompile(`^:\d`)
	// lateVariable matches the rest of an address that has a variable. Proxies resolve such an address only when a
	// request uses it, so charts use this form for routes to Services that may not be installed.
	lateVariable = regexp.MustCompile(`^(:\d+)?[\w/]*\$`)
	// bucketScheme matches a URL scheme such as s3:// that is not followed by a host name. login matches the text
	// after a user name in a URL, as in ":password@".
	bucketScheme = regexp.MustCompile(`\b(s3a?|gc?s|az\w*|file|unix|sqlite3?)://$`)
	login        = regexp.MustCompile(`^(:[^\s/@]*)?@`)
)

// isHostContext reports whether a word is used as a host name, given the start of its line and the text after it.
func isHostContext(before, after string, isQualified bool) bool {
	isInURL := strings.HasSuffix(before, "://") || strings.HasSuffix(before, "@")
	last := before[max(len(before)-1, 0):]
	switch {
	case strings.Contains(before, "#"), strings.HasPrefix(strings.TrimSpace(before), "//"):
		return false
	case lateVariable.MatchString(after):
		return false
	case bucketScheme.MatchString(before), login.MatchString(after[:min(len(after), longestContext)]):
		return false
	case partOfWord.MatchString(last), partOfWord.MatchString(after), last == "/" && !isInURL:
		return false
	}
	return isQualified || isInURL || portSuffix.MatchString(after) || hostSetting.MatchString(before)
}
