package validate

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

const rbacGroup = "rbac.authorization.k8s.io"

// A subject is a ServiceAccount that a role binding names.
type subject struct {
	to   Identity
	path Path // the path of the subject's name field
}

func (t title) isBinding() bool {
	return t.is(rbacGroup, "RoleBinding") || t.is(rbacGroup, "ClusterRoleBinding")
}

// bindingSubject reports a role binding whose subject is probably meant to be one of the release's ServiceAccounts.
// It only considers accounts that the release's pods use and that no binding names.
func bindingSubject(b *releaseIndex, m *Member) []Problem {
	var problems []Problem
	for _, bound := range m.boundTo {
		if b.byIdentity[bound.to] != nil {
			continue
		}
		onlyPair := len(m.boundTo) == 1 && len(b.unboundAccounts) == 1 && !b.runsAs[bound.to] && b.withOperator == nil
		for _, account := range b.unboundAccounts {
			switch {
			case account.name == bound.to.Name && account.surroundings.NamespaceUnknown && !account.templated &&
				account.ID.Namespace == "default": // the account may be applied in the subject's namespace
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

func (m *Member) missedAccount(bound subject, account *Member, key string) Problem {
	return m.warn(rule.BindingSubject, bound.path.Parent().Child(key),
		fmt.Sprintf("subject %s/%s is not the release's account", bound.to.Namespace, bound.to.Name),
		fmt.Sprintf("the pods run as %s in the namespace %s, which has no binding", account, account.ID.Namespace)).
		withEvidence(bound.to.Namespace, bound.to.Name, account.ID.Namespace, account.name)
}

func serviceAccount(namespace, name string) Identity {
	return Identity{Kind: "ServiceAccount", Namespace: namespace, Name: name}
}

// boundAccounts returns the ServiceAccounts among the subjects of a role binding.
func (r *resource) boundAccounts() (accounts []subject) {
	if !r.isBinding() {
		return nil
	}
	for path, s := range r.each(nil, "subjects[]") {
		if fieldpath.As[string](s, "kind") == "ServiceAccount" {
			namespace := cmp.Or(fieldpath.As[string](s, "namespace"), r.id.Namespace)
			account := serviceAccount(namespace, fieldpath.As[string](s, "name"))
			accounts = append(accounts, subject{account, path.Child("name")})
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

// writableKinds returns the kinds, of Secret and ConfigMap, that the object grants write access to. The object may
// be a role, or a binding to a built-in role such as edit.
func (r *resource) writableKinds() (kinds []string) {
	if r.id.Group != rbacGroup {
		return nil
	}
	if slices.Contains([]string{"cluster-admin", "admin", "edit"}, fieldpath.As[string](r.object, "roleRef", "name")) {
		return []string{referent.Secret, referent.ConfigMap}
	}
	for _, grant := range fieldpath.As[[]any](r.object, "rules") {
		lists := func(field string, words ...any) bool {
			isWanted := func(word any) bool { return word == "*" || slices.Contains(words, word) }
			return slices.ContainsFunc(fieldpath.As[[]any](grant, field), isWanted)
		}
		if !lists("verbs", "create", "update", "patch") || !lists("apiGroups", "") {
			continue
		}
		if lists("resources", "secrets") {
			kinds = append(kinds, referent.Secret)
		}
		if lists("resources", "configmaps") {
			kinds = append(kinds, referent.ConfigMap)
		}
	}
	return kinds
}
