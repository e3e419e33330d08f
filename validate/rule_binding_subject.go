package validate

import (
	"cmp"
	"fmt"
	"slices"

	"helm-validate/internal/fieldpath"
	"helm-validate/internal/spelling"
)

// bindingSubject finds a role binding that was meant for an account which the release
// creates and runs as, and misses it. The sign is that nothing else binds that account.
func bindingSubject(b *bundle, m *member) []Problem {
	if !m.isBinding() {
		return nil
	}
	var problems []Problem
	subjects := m.boundAccounts()
	for _, s := range subjects {
		if b.byIdentity[s.id] != nil {
			continue
		}
		for _, account := range b.unboundAccounts() {
			sameName, sameNamespace := account.name == s.id.Name, account.id.Namespace == s.id.Namespace
			reason := fmt.Sprintf("the pods run as %s in the namespace %s, which no binding names", account, account.id.Namespace)
			what := fmt.Sprintf("subject %s/%s is not the release's account", s.id.Namespace, s.id.Name)
			slip := spelling.Nearest(s.id.Name, slices.Values([]string{account.name})) != ""
			if sameName {
				problems = append(problems, m.warn("binding-subject", s.path.Child("namespace"), what, reason).suggesting(account.id.Namespace))
			} else if sameNamespace && (slip || len(subjects) == 1 && len(b.unboundAccounts()) == 1 && !b.runsAs(s.id) && !b.hasCustomResources) {
				problems = append(problems, m.warn("binding-subject", s.path.Child("name"), what, reason).suggesting(account.name))
			}
		}
	}
	return problems
}

func (m *member) isBinding() bool {
	return m.is("rbac.authorization.k8s.io", "RoleBinding") || m.is("rbac.authorization.k8s.io", "ClusterRoleBinding")
}

type boundAccount struct {
	id   Identity
	path Path
}

func (m *member) boundAccounts() (accounts []boundAccount) {
	for path, s := range m.each(nil, "subjects[]") {
		if fieldpath.As[string](s, "kind") == "ServiceAccount" {
			namespace := cmp.Or(fieldpath.As[string](s, "namespace"), m.id.Namespace)
			accounts = append(accounts, boundAccount{Identity{Kind: "ServiceAccount", Namespace: namespace, Name: fieldpath.As[string](s, "name")}, path})
		}
	}
	return accounts
}

func (b *bundle) runsAs(account Identity) bool {
	return slices.ContainsFunc(b.workloads[account.Namespace], func(workload *member) bool {
		spec, _ := workload.pod.Child("spec").Get(workload.object)
		return cmp.Or(fieldpath.As[string](spec, "serviceAccountName"), fieldpath.As[string](spec, "serviceAccount"), "default") == account.Name
	})
}

func (b *bundle) findUnboundAccounts(members []*member) (accounts []*member) {
	bound := map[Identity]bool{}
	for _, m := range members {
		if m.isBinding() {
			for _, account := range m.boundAccounts() {
				bound[account.id] = true
			}
		}
	}
	for _, m := range members {
		if m.is("", "ServiceAccount") && !bound[m.id] && b.runsAs(m.id) {
			accounts = append(accounts, m)
		}
	}
	return accounts
}
