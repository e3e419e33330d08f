package validate

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
)

// releaseRules are the rules that compare one object of a release, a [Member], with the others.
var releaseRules = []func(*releaseIndex, *Member) []Problem{
	duplicateObject, duplicateNodePort, checkReferences, checkSelector, unmountedClaim, scaleTarget, bindingSubject,
}

// CheckRelease returns, for each object of a release, the mistakes that the API server accepts but that keep the
// release from working. It does not report a reference that an object outside the release could satisfy.
func (v *Validator) CheckRelease(members []Member) [][]Problem {
	b := indexRelease(members)
	check := func(m *Member) (problems []Problem) {
		for _, rule := range releaseRules {
			problems = append(problems, rule(b, m)...)
		}
		problems = append(problems, m.ownProblems...)
		for i, p := range problems {
			problems[i] = p.withEvidence(m.name)
		}
		return sortAndMerge(problems)
	}
	if len(members) > 0 && members[0].surroundings != nil && members[0].surroundings.Cluster != nil {
		return parallel.MapN(lookupsAtOnce, b.members, check)
	}
	return parallel.Map(b.members, check)
}

// lookupsAtOnce is how many members are checked concurrently when the checks look up objects in a cluster.
const lookupsAtOnce = 16

// A releaseIndex holds the members of a release, indexed for the rules. All its lists are in the members' order.
type releaseIndex struct {
	members    []*Member
	byIdentity map[Identity][]*Member
	byKind     map[kindInNamespace][]*Member
	workloads  map[string][]*Member // by namespace
	byLabel    map[label][]*Member
	// providers maps each object that can be referred to, such as a Secret, to the members that create it. provided
	// lists the names of those objects.
	providers map[referent.ID][]provider
	provided  map[kindInNamespace][]string
	// used holds the objects that some member refers to. mounted holds the PersistentVolumeClaims that
	// some container mounts.
	used, mounted map[referent.ID]bool
	// writable holds the kinds, of Secret and ConfigMap, that a role in the release grants write access to.
	writable map[string]bool
	// withOperator holds the custom resources whose operators may create further objects, such as pods.
	withOperator []*Member
	hasJobs      bool
	// byNodePort maps each node port to the first Service that asks for it.
	byNodePort map[int64]*Member
	// runsAs holds the ServiceAccounts that the release's pods run as. unboundAccounts lists those of the release's
	// ServiceAccounts that pods run as and that no role binding names.
	runsAs          map[Identity]bool
	unboundAccounts []*Member
}

type (
	kindInNamespace struct{ kind, namespace string }
	// A label is a key and value in the labels of a workload's pods or, if ofService is set, of a Service.
	label struct {
		ofService             bool
		namespace, key, value string
	}
)

func indexRelease(members []Member) *releaseIndex {
	b := &releaseIndex{
		byIdentity: map[Identity][]*Member{}, byKind: map[kindInNamespace][]*Member{}, byNodePort: map[int64]*Member{},
		workloads: map[string][]*Member{}, byLabel: map[label][]*Member{}, runsAs: map[Identity]bool{},
		providers: map[referent.ID][]provider{}, provided: map[kindInNamespace][]string{},
		used: map[referent.ID]bool{}, mounted: map[referent.ID]bool{}, writable: map[string]bool{},
	}
	for i := range members {
		b.add(&members[i])
	}
	b.unboundAccounts = b.findUnboundAccounts()
	return b
}

func (b *releaseIndex) add(m *Member) {
	namespace := m.ID.Namespace
	b.members = append(b.members, m)
	b.byIdentity[m.ID] = append(b.byIdentity[m.ID], m)
	b.byKind[kindInNamespace{m.ID.Kind, namespace}] = append(b.byKind[kindInNamespace{m.ID.Kind, namespace}], m)
	if m.hasOperator {
		b.withOperator = append(b.withOperator, m)
	}
	b.addReferences(m)
	if m.labelled != nil {
		for key, value := range m.labelled.labels {
			l := label{m.pods == nil, namespace, key, value}
			b.byLabel[l] = append(b.byLabel[l], m)
		}
	}
	for _, port := range m.nodePorts {
		b.byNodePort[port.number] = cmp.Or(b.byNodePort[port.number], m)
	}
	if m.pods == nil {
		return
	}
	b.workloads[namespace] = append(b.workloads[namespace], m)
	b.runsAs[serviceAccount(namespace, m.pods.account)] = true
	b.hasJobs = b.hasJobs || m.runsOnce()
}

func (b *releaseIndex) addReferences(m *Member) {
	for _, object := range m.provides {
		b.providers[object.ID] = append(b.providers[object.ID], provider{m, object})
		kind := kindInNamespace{object.Kind, object.Namespace}
		b.provided[kind] = append(b.provided[kind], object.Name)
	}
	for _, r := range m.references {
		b.used[r.to] = true
		if r.need == forScheduling && !r.unmounted {
			b.mounted[r.to] = true
		}
	}
	for _, kind := range m.writable {
		b.writable[kind] = true
	}
}

// ofKind returns the members of a kind that are in the same namespace as beside.
func (b *releaseIndex) ofKind(kind string, beside *Member) []*Member {
	return b.byKind[kindInNamespace{kind, beside.ID.Namespace}]
}

func namesOf(members []*Member) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, m := range members {
			if !yield(m.name) {
				return
			}
		}
	}
}

// duplicateObject reports an object that is in the release twice. Creating it a second time fails, and a second
// patch or apply silently overwrites the first. Hooks are exempt, because Helm recreates a hook each time it runs.
func duplicateObject(b *releaseIndex, m *Member) []Problem {
	copies := b.byIdentity[m.ID]
	if len(copies) < 2 || m.name == "" || m.hooks != nil {
		return nil
	}
	first := slices.IndexFunc(copies, func(other *Member) bool { return other.hooks == nil })
	if copies[first] == m {
		return nil
	}
	p := Problem{Rule: rule.DuplicateObject, Path: namePath, AtKey: true}
	p.Hint = "give one of them another name, or render only one"
	if m.content == copies[first].content {
		p.Warning = !m.created
		p.Message = m.String() + " is in the release twice"
	} else {
		p.Message = m.String() + " is in the release twice, and the copies differ"
	}
	return []Problem{p}
}

// contentHash hashes the object for comparing copies. It ignores the annotation that names the source
// file, and the namespace, which one copy may leave to the default.
func (r *resource) contentHash() uint64 {
	metadata := maps.Clone(fieldpath.As[map[string]any](r.object, "metadata"))
	annotations := maps.Clone(fieldpath.As[map[string]any](metadata, "annotations"))
	delete(annotations, annotation.Filename)
	delete(metadata, "annotations")
	delete(metadata, "namespace")
	rest := maps.Clone(r.object)
	delete(rest, "metadata")
	return fieldpath.Hash([]any{rest, metadata, annotations})
}
