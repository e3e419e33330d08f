package validate

import (
	"cmp"
	"iter"

	"helm-validate/internal/base/parallel"
)

// releaseRules compare a member with the others. Each has a file of its own.
var releaseRules = []func(*bundle, *Member) []Problem{
	duplicateObject, duplicateNodePort, serviceSelector, servicePortName, ingressPort, missingKey, scaleTarget, bindingSubject, nearName, hookOrder,
}

// CheckRelease returns, for each member, what will not work although each object is valid.
// What may well be outside the release is never missed.
func (v *Validator) CheckRelease(members []Member) [][]Problem {
	b := newBundle(members)
	return parallel.Map(b.members, func(m *Member) (problems []Problem) {
		for _, rule := range releaseRules {
			problems = append(problems, rule(b, m)...)
		}
		problems = append(problems, m.pitfalls...)
		for i, p := range problems {
			problems[i] = p.withEvidence(m.name)
		}
		return tidy(problems)
	})
}

// A bundle is a release, indexed for the rules. Its lists keep the order of the members.
type bundle struct {
	members    []*Member
	byIdentity map[Identity][]*Member
	byKind     map[shelf][]*Member
	workloads  map[string][]*Member // by namespace
	byLabel    map[podLabel][]*Member
	// byNodePort holds the first Service that asks for each port.
	byNodePort map[int64]*Member
	// runsAs holds the service accounts that pods name.
	runsAs          map[Identity]bool
	unboundAccounts []*Member
	// hasCustomResources is set if an operator may make pods and more from the release.
	hasCustomResources bool
}

type (
	shelf    struct{ kind, namespace string }
	podLabel struct{ namespace, key, value string }
)

func newBundle(members []Member) *bundle {
	b := &bundle{
		byIdentity: map[Identity][]*Member{}, byKind: map[shelf][]*Member{}, byNodePort: map[int64]*Member{},
		workloads: map[string][]*Member{}, byLabel: map[podLabel][]*Member{}, runsAs: map[Identity]bool{},
	}
	for i := range members {
		b.add(&members[i])
	}
	b.unboundAccounts = b.findUnboundAccounts()
	return b
}

func (b *bundle) add(m *Member) {
	namespace := m.ID.Namespace
	b.members = append(b.members, m)
	b.byIdentity[m.ID] = append(b.byIdentity[m.ID], m)
	b.byKind[shelf{m.ID.Kind, namespace}] = append(b.byKind[shelf{m.ID.Kind, namespace}], m)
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
func (b *bundle) ofKind(kind string, beside *Member) []*Member {
	return b.byKind[shelf{kind, beside.ID.Namespace}]
}

// referent returns the member that a reference names, or nil.
func (b *bundle) referent(r reference) *Member {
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
