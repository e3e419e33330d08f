package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/apistatus"
	"helm-validate/internal/base/fieldpath"
)

var (
	namedField = regexp.MustCompile(`\b(?:spec|metadata|data|stringData)(?:\.[A-Za-z]\w*|\[\d+\])+`)
	// mention captures a word of a message, and any prefix that marks the word as a value, such as a quotation mark.
	mention = regexp.MustCompile("(?:(request is |limit is |with name |=|[\"'`])|\\b)([\\w][\\w./:@+-]*\\w|\\w)")
)

// clusterRefusal returns the problem for a refusal that depends on the cluster's policies, quotas or other objects.
func (resp response) clusterRefusal(status *metav1.Status) Problem {
	message := resp.hide(cmp.Or(apistatus.Reason(status), string(status.Reason)))
	at := resp.placeRefusal(status, message)
	p := Problem{Rule: ClusterRefusal, Path: at.path, AtKey: at.atKey, Evidence: []string{message},
		Message: "the cluster refuses " + resp.String() + ": " + strings.Join(strings.Fields(message), " ")}
	if apistatus.LacksNamespace(status) {
		p.Hint = "create the namespace first, or add it to the chart"
	}
	return p
}

// placeRefusal returns the field that the server's message refers to. If there is none, it returns the field "kind".
func (resp response) placeRefusal(status *metav1.Status, message string) place {
	switch {
	case apistatus.LacksNamespace(status) && resp.has(namespacePath):
		return place{path: namespacePath}
	case status.Reason == metav1.StatusReasonAlreadyExists:
		return place{path: namePath}
	case apistatus.LacksNamespace(status) || apistatus.LacksPermission(status):
		return place{path: kindPath}
	}
	message, _ = apistatus.Denial(message)
	var names []string
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			names = append(names, cause.Field)
		}
	}
	for _, name := range append(names, namedField.FindAllString(message, -1)...) {
		if path := resp.resolve(name, nil); len(path) > 0 && resp.has(path) {
			return place{path: path}
		}
	}
	return resp.quotedField(message)
}

// quotedField returns the field whose value a message quotes, if there is exactly one. Otherwise it returns the field
// "kind". The name of a list item, such as a container, counts only if no other value is quoted, because a message
// usually gives that name only to say where the error is.
func (m manifest) quotedField(message string) place {
	quoted := map[string]bool{}
	for _, parts := range mention.FindAllStringSubmatch(message, -1) {
		word := parts[2]
		isProse := strings.Trim(word, "0123456789") == "" || !strings.ContainsAny(word, "0123456789./:-")
		quoted[word] = quoted[word] || parts[1] != "" || !isProse
	}
	found := map[string][]Path{}
	for path, value := range fieldpath.Walk(m.object) {
		_, isBool := value.(bool)
		if text := fieldpath.String(value); quoted[text] && !isBool && !m.isSecret(path) && !isIdentity(path) {
			found[text] = append(found[text], path)
		}
	}
	var values, names []place
	for _, paths := range found {
		switch path := paths[0]; {
		case len(paths) > 1:
		case path.Field() == "name" && len(path) > 1 && path[len(path)-2].InList:
			names = append(names, place{path, true})
		default:
			values = append(values, place{path: path})
		}
	}
	if len(values) == 0 {
		values = names
	}
	if len(values) != 1 {
		return place{path: kindPath}
	}
	return values[0]
}

// isIdentity reports whether a field is one of those that a message quotes only to identify the object.
func isIdentity(path Path) bool {
	identity := []Path{apiVersionPath, kindPath, namePath, namespacePath}
	return slices.ContainsFunc(identity, func(other Path) bool { return slices.Equal(other, path) })
}
