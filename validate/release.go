package validate

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
)

// releaseRules are the rules that compare a member with the others.
var releaseRules = []func(*releaseIndex, *Member) []Problem{
	duplicateObject, duplicateNodePort, serviceSelector, servicePortName, ingressPort,
	missingKey, scaleTarget, bindingSubject, nearName, hookOrder,
}

// CheckRelease returns, for each member, the mistakes that the API server accepts but that keep the release from
// working. It does not report a reference that an object outside the release could satisfy.
func (v *Validator) CheckRelease(members []Member) [][]Problem {
	b := indexRelease(members)
	return parallel.Map(b.members, func(m *Member) (problems []Problem) {
		for _, rule := range releaseRules {
			problems = append(problems, rule(b, m)...)
		}
		problems = append(problems, m.ownProblems...)
		for i, p := range problems {
			problems[i] = p.withEvidence(m.name)
		}
		return sortAndMerge(problems)
	})
}

// A releaseIndex holds the members of a release, indexed for the rules. All its lists are in the members' order.
type releaseIndex struct {
	members    []*Member
	byIdentity map[Identity][]*Member
	byKind     map[kindInNamespace][]*Member
	workloads  map[string][]*Member // by namespace
	byLabel    map[podLabel][]*Member
	// byNodePort holds the first Service that asks for each port.
	byNodePort map[int64]*Member
	// runsAs holds the service accounts that pods name.
	runsAs          map[Identity]bool
	unboundAccounts []*Member
	// hasCustomResources is set if an operator may create further objects, such as pods, for the release.
	hasCustomResources bool
}

type (
	kindInNamespace struct{ kind, namespace string }
	podLabel        struct{ namespace, key, value string }
)

func indexRelease(members []Member) *releaseIndex {
	b := &releaseIndex{
		byIdentity: map[Identity][]*Member{}, byKind: map[kindInNamespace][]*Member{}, byNodePort: map[int64]*Member{},
		workloads: map[string][]*Member{}, byLabel: map[podLabel][]*Member{}, runsAs: map[Identity]bool{},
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
	b.hasCustomResources = b.hasCustomResources || m.custom
	for _, port := range m.nodePorts {
		b.byNodePort[port.number] = cmp.Or(b.byNodePort[port.number], m)
	}
	if m.pods == nil {
		return
	}
	b.workloads[namespace] = append(b.workloads[namespace], m)
	b.runsAs[serviceAccount(namespace, m.pods.account)] = true
	for key, value := range m.pods.labels {
		label := podLabel{namespace, key, value}
		b.byLabel[label] = append(b.byLabel[label], m)
	}
}

// ofKind returns the members of a kind in the namespace of another.
func (b *releaseIndex) ofKind(kind string, beside *Member) []*Member {
	return b.byKind[kindInNamespace{kind, beside.ID.Namespace}]
}

// referent returns the member that a reference names, or nil.
func (b *releaseIndex) referent(r reference) *Member {
	if found := b.byIdentity[r.to]; found != nil {
		return found[0]
	}
	return nil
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
