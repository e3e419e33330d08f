package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
	"helm-validate/validate"
)

// A Mistake is an error in a cluster file. Document is the index of the document that has it.
type Mistake struct {
	Document int
	Path     fieldpath.Path
	Message  string
}

// ParseSnapshot reads the documents of a cluster file, or returns their first mistake. An object that the API server
// would refuse counts as a mistake, because an invalid policy would silently allow everything.
func ParseSnapshot(documents []map[string]any) (*Snapshot, *Mistake) {
	s, headed := &Snapshot{Referents: referent.Set{}}, false
	for i, document := range documents {
		if !IsHeader(document) {
			continue
		} else if headed {
			const message = "this is a second Cluster; name the file of one cluster at a time"
			return nil, &Mistake{i, fieldpath.New("kind"), message}
		} else if path, message := s.parseHeader(document); message != "" {
			return nil, &Mistake{i, path, message}
		}
		headed = true
	}
	validator, _ := validate.New(validate.Options{}) // cannot fail without schema locations
	version, _ := validate.ParseKubeVersion(s.KubeVersion)
	// If the cluster is newer than every Kubernetes version that we know, it may hold objects that we would refuse.
	nearest := version.Nearest().String()
	isLater := nearest != version.String() && nearest == validate.KubeVersion{}.String()
	objects := make([]map[string]any, len(documents))
	for i, document := range documents {
		objects[i] = inStableVersion(document)
	}
	check := func(object map[string]any) *validate.Problem { return firstError(validator, object) }
	for i, p := range parallel.Map(objects, check) {
		if p != nil && (!isLater || p.Rule == rule.WrongType || p.Rule == rule.MissingField) {
			return nil, &Mistake{i, p.Path, strings.TrimSuffix(p.Message+"; "+p.Hint, "; ")}
		} else if !IsHeader(objects[i]) && !APIOf(objects[i]).SameKind(SecretAPI) {
			s.Objects = append(s.Objects, objects[i])
		}
		s.Referents.Add(referent.Of(objects[i], "")...)
	}
	return s, nil
}

// IsHeader reports whether a document is the header of a cluster file, in any version of the format.
func IsHeader(document map[string]any) bool {
	return strings.HasPrefix(APIOf(document).Version, HeaderAPI.Group()+"/")
}

// inStableVersion changes the apiVersion of a beta admission policy or binding to v1, which has the same fields.
func inStableVersion(object map[string]any) map[string]any {
	for _, stable := range []API{PolicyAPI, BindingAPI} {
		if APIOf(object) == (API{stable.Version + "beta1", stable.Kind}) {
			return fieldpath.New("apiVersion").With(object, stable.Version).(map[string]any)
		}
	}
	return object
}

// firstError returns the first error in an object of a cluster file, or nil. It fully validates only the kinds whose
// content affects admission. A CRD is validated later, if a resource needs it, because a cluster has hundreds.
func firstError(validator *validate.Validator, object map[string]any) *validate.Problem {
	api := APIOf(object)
	required := []fieldpath.Path{fieldpath.New("metadata", "name")}
	switch {
	case IsHeader(object):
		return nil
	case api == CRDAPI:
		required = append(required, fieldpath.New("spec", "group"), fieldpath.New("spec", "names", "kind"),
			fieldpath.New("spec", "versions").Item(0).Child("name"))
	case !slices.Contains(ClassAPIs, api):
		problems, _ := validator.Check(object)
		decides := slices.Contains([]API{NamespaceAPI, LimitRangeAPI, PolicyAPI, BindingAPI, {"v1", "ConfigMap"}}, api)
		for _, p := range problems {
			atTypeMeta := p.Path.Within(fieldpath.New("kind")) || p.Path.Within(fieldpath.New("apiVersion"))
			namesNoKind := atTypeMeta || len(p.Path) > 0 && (api.Kind == "" || api.Version == "")
			if !p.Warning && (decides || namesNoKind) || p.Rule == rule.Unchecked && p.Suggestion != "" {
				return &p
			}
		}
	}
	for _, path := range required {
		if value, _ := path.Get(object); fieldpath.As[string](value) == "" {
			message := fmt.Sprintf("this %s needs a string for %s", api.Kind, path)
			return &validate.Problem{Rule: rule.MissingField, Path: path, Message: message}
		}
	}
	return nil
}

// parseHeader reads the header document. If the document has a mistake, parseHeader returns the mistake's path and a
// message.
func (h *Header) parseHeader(document map[string]any) (fieldpath.Path, string) {
	if version := APIOf(document).Version; version != HeaderAPI.Version {
		const format = "this release reads %s, and not %s; update helm-validate, or save the cluster again"
		return fieldpath.New("apiVersion"), fmt.Sprintf(format, HeaderAPI.Version, version)
	}
	for step, value := range fieldpath.Children(document) {
		if message := h.parseField(step.Key, value); message != "" {
			return fieldpath.New(step.Key), message
		}
	}
	// A complete file was saved from a real server, and may have feature gates that Kubernetes has since removed.
	if err := h.FeatureGates.CheckNames(); err != nil && !h.Complete {
		return fieldpath.New("featureGates"), err.Error()
	}
	return nil, ""
}

// parseField stores one field of the header. It returns a message if the field is unknown or invalid.
func (h *Header) parseField(key string, value any) string {
	items, valid := value.([]any)
	var wanted string
	switch key {
	case "apiVersion", "metadata":
		return ""
	case "kind":
		valid, wanted = value == HeaderAPI.Kind, HeaderAPI.Kind
	case "kubeVersion":
		h.KubeVersion = fieldpath.As[string](value)
		_, err := validate.ParseKubeVersion(h.KubeVersion)
		valid, wanted = err == nil, `a version such as v1.34.3, or "1.34" in quotes`
	case "complete":
		h.Complete, valid = value.(bool)
		wanted = "true or false"
	case "apis":
		for _, item := range items {
			h.APIs = append(h.APIs, fieldpath.As[string](item))
		}
		valid, wanted = valid && !slices.Contains(h.APIs, ""), "a list of strings such as apps/v1/Deployment"
	case "featureGates":
		var gates map[string]any
		gates, valid = value.(map[string]any)
		h.FeatureGates = validate.FeatureGates{}
		for name, setting := range gates {
			enabled, isBool := setting.(bool)
			h.FeatureGates[name] = enabled
			valid = valid && isBool
		}
		wanted = "a map from the name of a gate to true or false"
	case "unread":
		for _, item := range items {
			api := APIOf(fieldpath.As[map[string]any](item))
			h.Unread = append(h.Unread, Unread{api.Version, api.Kind, fieldpath.As[string](item, "reason")})
			valid = valid && api.Version != "" && api.Kind != ""
		}
		wanted = "a list of entries with an apiVersion and a kind"
	default:
		known := strings.FieldsSeq("apiVersion metadata kind kubeVersion complete apis featureGates unread")
		meant := cmp.Or(spelling.Nearest(key, known), "kubeVersion, apis, featureGates, complete or unread")
		return fmt.Sprintf("unknown field %q in Cluster; did you mean %s?", key, meant)
	}
	if valid {
		return ""
	}
	return key + " must be " + wanted
}
