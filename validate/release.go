package validate

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/parallel"
	"helm-validate/validate/internal/catalog"
)

// A Member is an object of a release.
type Member struct {
	Object map[string]any
	// Invalid is set if Check has found an error in it.
	Invalid bool
	// ChartVersions are the version and the appVersion of its chart, if they are known.
	ChartVersions []string
}

// An Identity tells the objects of a cluster apart.
type Identity struct{ Group, Kind, Namespace, Name string }

// Identify gives an object that names no namespace that of the release.
func (v *Validator) Identify(object map[string]any) Identity {
	s := newSubject(object)
	identity := Identity{Group: s.api.Group(), Kind: s.api.Kind, Name: s.name}
	crd := v.crds[s.groupKind()]
	if !s.api.ClusterScoped() && (crd == nil || fieldpath.As[string](crd.object, "spec", "scope") != "Cluster") {
		identity.Namespace = cmp.Or(fieldpath.As[string](object, "metadata", "namespace"), v.options.Namespace)
	}
	return identity
}

const hookAnnotation = "helm.sh/hook"

// Hooks returns the events at which Helm creates an object, or none for an ordinary one.
func Hooks(object map[string]any) []string {
	events, isHook := fieldpath.As[any](object, "metadata", "annotations", hookAnnotation).(string)
	if !isHook {
		return nil
	}
	return strings.Split(strings.ToLower(strings.Join(strings.Fields(events), "")), ",")
}

// A member is an object of a release, with what the rules often ask of it.
type member struct {
	subject
	Member
	id    Identity
	hooks []string
	pod   Path // of its pod template, if it has one
}

// A bundle is a release, indexed for the rules.
type bundle struct {
	*Validator
	byIdentity map[Identity][]*member
	byKind     map[Identity][]*member // by kind and namespace
	workloads  map[string][]*member   // by namespace
	// hasCustomResources is set if an operator may make pods and more from the release.
	hasCustomResources bool
	unboundAccounts    func() []*member
}

// releaseRules each have a file of their own.
var releaseRules = []func(*bundle, *member) []Problem{
	duplicateObject,
	serviceSelector, servicePortName, ingressPort, missingKey, scaleTarget, bindingSubject, nearName, hookOrder,
	floatNotation, goSyntax, imageReference, milliMemory, statefulSetName, versionInSelector, crlfScript, hookSpelling, refusedPod,
}

// CheckRelease returns, for each member, what will not work although each object is valid.
// What may well be outside the release is never missed.
func (v *Validator) CheckRelease(members []Member) [][]Problem {
	b := &bundle{Validator: v, byIdentity: map[Identity][]*member{}, byKind: map[Identity][]*member{}, workloads: map[string][]*member{}}
	all := make([]*member, len(members))
	b.unboundAccounts = sync.OnceValue(func() []*member { return b.findUnboundAccounts(all) })
	for i, given := range members {
		m := &member{subject: newSubject(given.Object), Member: given, id: v.Identify(given.Object), hooks: Hooks(given.Object)}
		m.pod = podTemplates[m.groupKind()]
		all[i] = m
		b.hasCustomResources = b.hasCustomResources || m.api.Lifecycle().Introduced == 0 && !catalog.BuiltinGroup(m.id.Group)
		b.byIdentity[m.id] = append(b.byIdentity[m.id], m)
		shelf := Identity{Kind: m.id.Kind, Namespace: m.id.Namespace}
		b.byKind[shelf] = append(b.byKind[shelf], m)
		if m.pod != nil {
			b.workloads[m.id.Namespace] = append(b.workloads[m.id.Namespace], m)
		}
	}
	return parallel.Map(all, func(m *member) (problems []Problem) {
		for _, rule := range releaseRules {
			problems = append(problems, rule(b, m)...)
		}
		return tidy(problems)
	})
}

// ofKind returns the members of a kind in the namespace of another.
func (b *bundle) ofKind(kind string, beside *member) []*member {
	return b.byKind[Identity{Kind: kind, Namespace: beside.id.Namespace}]
}

// named returns a member of the core group in the namespace of another, or nil.
func (b *bundle) named(kind, name string, beside *member) *member {
	if found := b.byIdentity[Identity{Kind: kind, Namespace: beside.id.Namespace, Name: name}]; found != nil {
		return found[0]
	}
	return nil
}

func namesOf(members []*member) iter.Seq[string] {
	return func(yield func(string) bool) {
		_ = slices.ContainsFunc(members, func(m *member) bool { return !yield(m.name) })
	}
}

func (m *member) is(group, kind string) bool { return m.id.Kind == kind && m.id.Group == group }

func (m *member) warn(rule string, path Path, what, reason string) Problem {
	return m.problem(rule, path, what, reason).asWarning()
}
