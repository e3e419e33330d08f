package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
)

const notPermitted = "you may not read all of them"

// A snapshotBuilder collects the objects of a snapshot.
type snapshotBuilder struct {
	*Client
	objects map[Reference]map[string]any
	unread  map[API]string
}

// Snapshot reads the objects that decide whether the cluster accepts and runs a release. Kinds that the user may not
// read are listed in the header. Any other failure is an error, so that an outage does not look like deleted objects.
func (c *Client) Snapshot(ctx context.Context) (*Snapshot, error) {
	s := &snapshotBuilder{c, map[Reference]map[string]any{}, map[API]string{}}
	apis := []API{NamespaceAPI, LimitRangeAPI, QuotaAPI, PolicyAPI, BindingAPI, CRDAPI}
	for _, api := range append(apis, ClassAPIs...) {
		if err := s.addAll(ctx, s.servedAs(api), relevantFields); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(s.addNodes(ctx), s.addPublishedCRDs(ctx), s.addParameters(ctx)); err != nil {
		return nil, err
	}
	gates, err := c.featureGates(ctx)
	if err != nil {
		return nil, err
	}
	header := Header{KubeVersion: c.Version.Full(), APIs: c.APIs, FeatureGates: gates, Complete: true}
	snapshot := &Snapshot{Header: header}
	for _, api := range slices.SortedFunc(maps.Keys(s.unread), compareAPIs) {
		snapshot.Unread = append(snapshot.Unread, Unread{api.Version, api.Kind, s.unread[api]})
	}
	for _, group := range slices.Sorted(maps.Keys(c.broken)) {
		snapshot.Unread = append(snapshot.Unread, Unread{group + "/*", "*", "the server of this group did not answer"})
	}
	for _, which := range slices.SortedFunc(maps.Keys(s.objects), func(a, b Reference) int {
		return cmp.Or(compareAPIs(a.API, b.API), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		snapshot.Objects = append(snapshot.Objects, s.objects[which])
	}
	return snapshot, nil
}

func compareAPIs(a, b API) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Version, b.Version))
}

// servedAs returns the beta version of an API if the cluster serves only that, and otherwise the API itself.
func (s *snapshotBuilder) servedAs(api API) API {
	if beta := (API{api.Version + "beta1", api.Kind}); !s.Serves(api) && s.Serves(beta) {
		return beta
	}
	return api
}

func (s *snapshotBuilder) add(object map[string]any) {
	namespace := fieldpath.As[string](object, "metadata", "namespace")
	s.objects[Reference{APIOf(object), namespace, NameOf(object)}] = object
}

// A filter returns the part of an object to save, or nil to skip the object.
type filter func(object map[string]any) map[string]any

// addAll adds the objects of a kind. A user who may not list all of them may still read those of their own namespace.
func (s *snapshotBuilder) addAll(ctx context.Context, api API, keep filter) error {
	if !s.Serves(api) {
		return nil
	}
	err := s.addFrom(ctx, Reference{API: api}, keep)
	switch {
	case s.unread[api] == "" || err != nil:
		return err
	case api == NamespaceAPI:
		return s.addFrom(ctx, Reference{API: api, Name: s.Namespace}, keep)
	case s.Namespaced(api):
		return s.addFrom(ctx, Reference{API: api, Namespace: s.Namespace}, keep)
	}
	return nil
}

// addFrom adds the objects of a list or, if the reference has a name, that object.
func (s *snapshotBuilder) addFrom(ctx context.Context, which Reference, keep filter) error {
	found, err := s.Get(ctx, which)
	if apierrors.IsForbidden(err) {
		s.unread[which.API] = notPermitted
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the cluster's %s: %w", s.Plural(which.API), err)
	}
	objects := Items(found)
	if which.Name != "" && found != nil {
		objects = []map[string]any{found}
	}
	for _, object := range objects {
		if kept := keep(object); kept != nil {
			s.add(kept)
		}
	}
	return nil
}

// addPublishedCRDs rebuilds the CRDs from the cluster's OpenAPI schemas, if the user may not list them.
func (s *snapshotBuilder) addPublishedCRDs(ctx context.Context) error {
	if s.unread[CRDAPI] == "" {
		return nil
	}
	builtin := s.Version.APIs()
	custom := slices.DeleteFunc(slices.SortedFunc(maps.Keys(s.resources), compareAPIs), func(api API) bool {
		inGroup := func(name string) bool { return strings.HasPrefix(name, api.Group()+"/") }
		return !strings.Contains(api.Group(), ".") || slices.ContainsFunc(builtin, inGroup)
	})
	crds := make([]map[string]any, len(custom))
	errs := parallel.MapN(RequestsAtOnce, custom, func(api API) (err error) {
		crds[slices.Index(custom, api)], err = s.CRD(ctx, api)
		return err
	})
	s.unread[CRDAPI] = notPermitted + ", so they were rebuilt from the published schemas"
	for i, crd := range crds {
		if apierrors.IsForbidden(errs[i]) {
			s.unread[CRDAPI] = notPermitted
		} else if errs[i] != nil && !apierrors.IsNotFound(errs[i]) {
			return fmt.Errorf("cannot read the schema of %s %s: %w", custom[i].Version, custom[i].Kind, errs[i])
		} else if crd != nil {
			earlier := s.objects[Reference{API: CRDAPI, Name: NameOf(crd)}]
			s.add(relevantFields(withVersionsOf(earlier, crd)))
		}
	}
	return nil
}

// withVersionsOf merges the versions of two CRDs of one kind. A rebuilt CRD has only one version.
func withVersionsOf(earlier, crd map[string]any) map[string]any {
	versionsOf := func(crd map[string]any) []any { return fieldpath.As[[]any](crd, "spec", "versions") }
	var joined []any
	for _, version := range slices.Concat(versionsOf(earlier), versionsOf(crd)) {
		if !slices.ContainsFunc(joined, func(other any) bool {
			return fieldpath.As[string](other, "name") == fieldpath.As[string](version, "name")
		}) {
			joined = append(joined, fieldpath.New("storage").With(version, len(joined) == 0))
		}
	}
	return fieldpath.New("spec", "versions").With(crd, joined).(map[string]any)
}

// addParameters adds the objects that admission policy bindings use as parameters. Other objects of the same kinds are
// not saved.
func (s *snapshotBuilder) addParameters(ctx context.Context) error {
	for which, binding := range maps.Clone(s.objects) {
		if !which.SameKind(BindingAPI) {
			continue
		}
		policyName := fieldpath.As[string](binding, "spec", "policyName")
		policy := s.objects[Reference{API: s.servedAs(PolicyAPI), Name: policyName}]
		api := APIOf(fieldpath.As[map[string]any](policy, "spec", "paramKind"))
		ref := fieldpath.As[map[string]any](binding, "spec", "paramRef")
		name, namespace := fieldpath.As[string](ref, "name"), fieldpath.As[string](ref, "namespace")
		var err error
		switch {
		case ref == nil || !s.Serves(api):
		case api.SameKind(SecretAPI):
			s.unread[api] = "a policy takes one as its parameter, and no Secret is ever saved"
		case namespace != "" || !s.Namespaced(api):
			err = s.addFrom(ctx, Reference{api, namespace, name}, refersTo(ref))
		default: // the parameter is looked up in each request's namespace
			err = s.addAll(ctx, api, refersTo(ref))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// refersTo returns a filter for the objects that a binding's paramRef names or selects.
func refersTo(ref map[string]any) filter {
	selector := labels.Nothing()
	if fields := fieldpath.As[map[string]any](ref, "selector"); fields != nil {
		if parsed, err := metav1.LabelSelectorAsSelector(Decode[metav1.LabelSelector](fields)); err == nil {
			selector = parsed
		}
	}
	return func(object map[string]any) map[string]any {
		if NameOf(object) != ref["name"] && !selector.Matches(LabelsOf(object)) {
			return nil
		}
		return relevantParameterFields(object)
	}
}
