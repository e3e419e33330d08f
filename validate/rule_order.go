package validate

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
)

// This file decides whether an object of the release exists at the moment when a pod starts.

// These are Helm's operations, spelled as in hook events such as pre-install.
const (
	install = "install"
	upgrade = "upgrade"
)

// A stage says when Helm sends an object during an install or upgrade: as a pre- hook, with the ordinary manifests,
// or as a post- hook. The constants are in that order.
type stage int

const (
	notSent stage = iota
	beforeManifests
	withManifests
	afterManifests
)

func (s stage) event(operation string) string {
	if s == beforeManifests {
		return "pre-" + operation
	}
	return "post-" + operation
}

func (m *Member) isHook() bool { return m.hooks != nil && m.surroundings.Hooks != referent.AsManifests }

// runsAt reports whether the member is sent in a stage of an operation.
func (m *Member) runsAt(s stage, operation string) bool {
	switch {
	case !m.isHook() || s == withManifests:
		return !m.isHook() && s == withManifests
	case m.surroundings.Hooks == referent.InWaves:
		return slices.Contains(m.hooks, s.event(install)) || slices.Contains(m.hooks, s.event(upgrade))
	}
	return m.surroundings.Hooks != referent.NotRun && slices.Contains(m.hooks, s.event(operation))
}

// stageIn returns the first stage of an operation in which the member is sent.
func (m *Member) stageIn(operation string) stage {
	for s := beforeManifests; s <= afterManifests; s++ {
		if m.runsAt(s, operation) {
			return s
		}
	}
	return notSent
}

// operations returns the operations that the member's release may go through: install, upgrade, or both.
func (m *Member) operations() []string {
	switch {
	case m.surroundings.NoInstall:
		return []string{upgrade}
	case m.surroundings.Upgrade:
		return []string{install, upgrade}
	}
	return []string{install}
}

func (m *Member) isSent() bool {
	return slices.ContainsFunc(m.operations(), func(operation string) bool { return m.stageIn(operation) != notSent })
}

// precedes reports whether the hook m is sent before other, a hook of the same event. It returns true if both have
// the same weight and name, because Helm then sends Secrets, ConfigMaps and the like before workloads.
func (m *Member) precedes(other *Member) bool {
	if m.surroundings.Hooks == referent.InWaves {
		return m.hookWeight <= other.hookWeight
	}
	return cmp.Or(cmp.Compare(m.hookWeight, other.hookWeight), cmp.Compare(m.name, other.name)) <= 0
}

// isDeletedAfterEvent reports whether the object is deleted at the end of its hook's event.
func (p provider) isDeletedAfterEvent() bool { return p.member.transient && !p.object.Derived }

// isInTime reports whether the provided object exists when user, the member that refers to it, is sent in stage s of
// the operation. The object must have been created by then, and not yet deleted.
func (p provider) isInTime(user *Member, s stage, operation string) bool {
	switch m := p.member; {
	case !m.isHook():
		return s >= withManifests
	case m.runsAt(s, operation) && m.precedes(user):
		return true
	default:
		return s > beforeManifests && m.runsAt(beforeManifests, operation) && !p.isDeletedAfterEvent()
	}
}

// checkOrder checks that an object of the release exists by the time that the pod which refers to it starts.
func (l lookup) checkOrder(providers []provider) []Problem {
	m := l.from
	// Helm waits only for hooks that are Jobs or Pods. The pods of any other hook can wait for objects that come later.
	isOrdered := l.isRequired() && (!m.isHook() || m.runsOnce())
	for _, operation := range m.operations() {
		for s := beforeManifests; s <= afterManifests && isOrdered; s++ {
			isInTime := func(p provider) bool { return p.isInTime(m, s, operation) }
			isStrict := s == beforeManifests || m.surroundings.Hooks != referent.InWaves
			if !m.runsAt(s, operation) || !isStrict || slices.ContainsFunc(providers, isInTime) {
				continue
			}
			if problems := l.checkLate(providers[0], s, operation); problems != nil {
				return problems
			}
		}
	}
	return l.checkParts(objectsOf(providers), true)
}

// checkLate checks a reference to an object that the operation does not provide in time. An earlier operation, or
// someone else, may have left the object in the cluster.
func (l lookup) checkLate(p provider, s stage, operation string) []Problem {
	isCertain := len(l.from.operations()) == 1 && !l.mayBeMade()
	if s > beforeManifests && p.member.runsAt(beforeManifests, operation) && p.isDeletedAfterEvent() {
		reason := fmt.Sprintf("Helm deletes it as soon as the pre-%s hooks have succeeded", operation)
		problem := l.misordered("is needed too late", reason).stoppingPods(isCertain)
		return []Problem{problem.withHint("remove hook-succeeded from its helm.sh/hook-delete-policy")}
	}
	live, known := l.inCluster()
	installed := l.from.surroundings.Installed
	switch {
	case live != nil:
		return l.checkOldParts([]referent.Object{*live}, p, s, operation)
	case known || operation == install:
	case installed[l.to] != nil:
		return l.checkOldParts(installed[l.to], p, s, operation)
	case installed == nil || p.member.isHook() && !p.isDeletedAfterEvent():
		return nil
	}
	problem, found := l.explainLate(p, s, operation)
	if !found {
		return nil
	}
	return []Problem{problem.stoppingPods(known && isCertain)}
}

// checkOldParts checks the keys that a pod needs against old, the object as it is before the operation. It is for a
// pod that starts before the operation updates the object.
func (l lookup) checkOldParts(old []referent.Object, p provider, s stage, operation string) []Problem {
	hint := "the upgrade adds the key only after this pre-upgrade hook has finished"
	if p.member.isHook() {
		late, found := l.explainLate(p, s, operation)
		if !found {
			return nil
		}
		hint = "only the new version of the hook has the key; " + late.Hint
	}
	problems := l.checkParts(old, false)
	for i, problem := range problems {
		isAdded := func(wanted part) bool {
			return slices.Equal(wanted.path, problem.Path) && slices.Contains(p.object.Keys, wanted.name)
		}
		if slices.ContainsFunc(l.parts, isAdded) {
			problems[i].Rule, problems[i].Suggestion = rule.HookOrder, ""
			problems[i].Hint = hint
		}
	}
	return problems
}

func (l lookup) explainLate(p provider, s stage, operation string) (_ Problem, found bool) {
	const tooEarly = "is needed too early"
	maker := p.member.String()
	switch provided := p.member.stageIn(operation); {
	case provided == notSent:
		reason := "it comes with a hook that this " + operation + " does not run"
		problem := l.misordered("is needed but not created", reason)
		if l.from.surroundings.Hooks == referent.NotRun {
			return problem.withHint("leave out --no-hooks"), true
		}
		return problem.withHint("add pre-" + operation + " to the helm.sh/hook of " + maker), true
	case s != withManifests:
		event := s.event(operation)
		problem := l.misordered(tooEarly, "Helm creates it only after this "+event+" hook has finished")
		return problem.withHint("make " + maker + " a " + event + " hook of lower weight"), true
	case l.from.ID.Group == "batch" && !p.isDeletedAfterEvent():
		return Problem{}, false // --wait alone does not wait for Jobs, so the hook does run
	}
	reason := "it comes with a post-" + operation + " hook, which --wait puts off until the pods are ready"
	return l.misordered(tooEarly, reason).withHint("make " + maker + " an ordinary object, or an earlier hook"), true
}

func (l lookup) misordered(what, reason string) Problem {
	return l.from.warn(rule.HookOrder, l.path, l.to.String()+" "+what, l.withConsequence(reason))
}
