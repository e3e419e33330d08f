package validate

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// bindingSubject reports a role binding whose subject is probably meant to be one of the release's ServiceAccounts.
// It only considers accounts that the release's pods use and that no binding names.
func bindingSubject(b *releaseIndex, m *Member) []Problem {
	var problems []Problem
	for _, bound := range m.boundTo {
		if b.referent(bound) != nil {
			continue
		}
		onlyPair := len(m.boundTo) == 1 && len(b.unboundAccounts) == 1 && !b.runsAs[bound.to] && !b.hasCustomResources
		for _, account := range b.unboundAccounts {
			switch {
			case account.name == bound.to.Name:
				p := m.missedAccount(bound, account, "namespace")
				problems = append(problems, p.suggest(account.ID.Namespace, false))
			case account.ID.Namespace == bound.to.Namespace &&
				(onlyPair || spelling.IsSimilar(bound.to.Name, account.name)):
				p := m.missedAccount(bound, account, "name")
				problems = append(problems, p.suggest(account.name, spelling.IsTypo(bound.to.Name, account.name)))
			}
		}
	}
	return problems
}

func (m *Member) missedAccount(bound reference, account *Member, key string) Problem {
	return m.warn(rule.BindingSubject, bound.path.Parent().Child(key),
		fmt.Sprintf("subject %s/%s is not the release's account", bound.to.Namespace, bound.to.Name),
		fmt.Sprintf("the pods run as %s in the namespace %s, which no binding names", account, account.ID.Namespace)).
		withEvidence(bound.to.Namespace, bound.to.Name, account.ID.Namespace, account.name)
}

func serviceAccount(namespace, name string) Identity {
	return Identity{Kind: "ServiceAccount", Namespace: namespace, Name: name}
}

// boundAccounts returns the ServiceAccounts among the subjects of a role binding.
func (r *resource) boundAccounts() (accounts []reference) {
	if !r.isBinding() {
		return nil
	}
	for path, s := range r.each(nil, "subjects[]") {
		if fieldpath.As[string](s, "kind") == "ServiceAccount" {
			namespace := cmp.Or(fieldpath.As[string](s, "namespace"), r.id.Namespace)
			account := serviceAccount(namespace, fieldpath.As[string](s, "name"))
			accounts = append(accounts, reference{to: account, path: path.Child("name")})
		}
	}
	return accounts
}

func (b *releaseIndex) findUnboundAccounts() []*Member {
	bound := map[Identity]bool{}
	for _, m := range b.members {
		for _, account := range m.boundTo {
			bound[account.to] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(b.members), func(m *Member) bool { return !b.runsAs[m.ID] || bound[m.ID] })
}
