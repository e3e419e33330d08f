package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate"
)

// A Mistake is in one of the documents of a cluster file.
type Mistake struct {
	Document int
	Path     fieldpath.Path
	Message  string
}

// ParseSnapshot takes the documents of a cluster file, or returns the first mistake in them.
// An object that no server would store is a mistake, since it would let anything pass.
func ParseSnapshot(documents []map[string]any) (*Snapshot, *Mistake) {
	s, headed := &Snapshot{}, false
	for i, document := range documents {
		if !IsHeader(document) {
			continue
		} else if headed {
			return nil, &Mistake{i, fieldpath.New("kind"), "this is a second Cluster; name the file of one cluster at a time"}
		} else if path, message := s.parseHeader(document); message != "" {
			return nil, &Mistake{i, path, message}
		}
		headed = true
	}
	validator, _ := validate.New(validate.Options{}) // which fails only for a schema location
	version, _ := validate.ParseKubeVersion(s.KubeVersion)
	// A later server may have stored what the newest that we know refuses.
	isLater := version.Nearest().String() != version.String() && version.Nearest().String() == validate.KubeVersion{}.String()
	objects := make([]map[string]any, len(documents))
	for i, document := range documents {
		objects[i] = inStableVersion(document)
	}
	for i, p := range parallel.Map(objects, func(object map[string]any) *validate.Problem { return firstError(validator, object) }) {
		if p != nil && (!isLater || p.Rule == rule.WrongType || p.Rule == rule.MissingField) {
			return nil, &Mistake{i, p.Path, strings.TrimSuffix(p.Message+"; "+p.Hint, "; ")}
		} else if !IsHeader(objects[i]) && !APIOf(objects[i]).SameKind(SecretAPI) {
			s.Objects = append(s.Objects, objects[i])
		}
	}
	return s, nil
}

// IsHeader reports whether a document is the head of a cluster file, in any version of the format.
func IsHeader(document map[string]any) bool {
	return strings.HasPrefix(APIOf(document).Version, HeaderAPI.Group()+"/")
}

// inStableVersion renames the beta versions of policies and bindings, which have the same fields.
func inStableVersion(object map[string]any) map[string]any {
	for _, stable := range []API{PolicyAPI, BindingAPI} {
		if APIOf(object) == (API{stable.Version + "beta1", stable.Kind}) {
			return fieldpath.New("apiVersion").With(object, stable.Version).(map[string]any)
		}
	}
	return object
}

// firstError judges in full only the kinds whose content decides a verdict. A CRD is judged
// when a resource needs it, as a cluster has hundreds.
func firstError(validator *validate.Validator, object map[string]any) *validate.Problem {
	api := APIOf(object)
	required := []fieldpath.Path{fieldpath.New("metadata", "name")}
	switch {
	case IsHeader(object):
		return nil
	case api == CRDAPI:
		required = append(required, fieldpath.New("spec", "group"), fieldpath.New("spec", "names", "kind"), fieldpath.New("spec", "versions").Item(0).Child("name"))
	case !slices.Contains(ClassAPIs, api):
		problems, _ := validator.Check(object)
		decides := slices.Contains([]API{NamespaceAPI, LimitRangeAPI, PolicyAPI, BindingAPI, {"v1", "ConfigMap"}}, api)
		for _, p := range problems {
			namesNoKind := len(p.Path) > 0 && (api.Kind == "" || api.Version == "" || p.Path[0].Key == "kind" || p.Path[0].Key == "apiVersion")
			if !p.Warning && (decides || namesNoKind) || p.Rule == rule.Unchecked && p.Suggestion != "" {
				return &p
			}
		}
	}
	for _, path := range required {
		if value, _ := path.Get(object); fieldpath.As[string](value) == "" {
			return &validate.Problem{Rule: rule.MissingField, Path: path, Message: fmt.Sprintf("this %s needs a string for %s", api.Kind, path)}
		}
	}
	return nil
}

// parseHeader returns the place and the words of a mistake, or no words.
func (h *Header) parseHeader(document map[string]any) (fieldpath.Path, string) {
	if version := APIOf(document).Version; version != HeaderAPI.Version {
		return fieldpath.New("apiVersion"), fmt.Sprintf("this release reads %s, and not %s; update helm-validate, or save the cluster again", HeaderAPI.Version, version)
	}
	// Each takes its value, and says what it should have been.
	fields := map[string]func(value any) string{
		"apiVersion": func(any) string { return "" },
		"metadata":   func(any) string { return "" },
		"kind":       func(value any) string { return unless(value == HeaderAPI.Kind, HeaderAPI.Kind) },
		"kubeVersion": func(value any) string {
			h.KubeVersion = fieldpath.As[string](value)
			_, err := validate.ParseKubeVersion(h.KubeVersion)
			return unless(err == nil, `a version such as v1.34.3, or "1.34" in quotes`)
		},
		"complete": func(value any) string {
			var isBool bool
			h.Complete, isBool = value.(bool)
			return unless(isBool, "true or false")
		},
		"apis": func(value any) string {
			items, isList := value.([]any)
			for _, item := range items {
				h.APIs = append(h.APIs, fieldpath.As[string](item))
			}
			return unless(isList && !slices.Contains(h.APIs, ""), "a list of strings such as apps/v1/Deployment")
		},
		"unread": func(value any) string {
			items, isList := value.([]any)
			for _, item := range items {
				api := APIOf(fieldpath.As[map[string]any](item))
				h.Unread, isList = append(h.Unread, Unread{api.Version, api.Kind, fieldpath.As[string](item, "reason")}), isList && api.Version != "" && api.Kind != ""
			}
			return unless(isList, "a list of entries with an apiVersion and a kind")
		},
	}
	for step, value := range fieldpath.Children(document) {
		if take := fields[step.Key]; take == nil {
			meant := cmp.Or(spelling.Nearest(step.Key, maps.Keys(fields)), "kubeVersion, apis, complete or unread")
			return fieldpath.New(step.Key), fmt.Sprintf("unknown field %q in Cluster; did you mean %s?", step.Key, meant)
		} else if wanted := take(value); wanted != "" {
			return fieldpath.New(step.Key), step.Key + " must be " + wanted
		}
	}
	return nil, ""
}

func unless(fits bool, wanted string) string {
	if fits {
		return ""
	}
	return wanted
}
