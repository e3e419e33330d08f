package validate

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// A reference is a field in which one object names another.
type reference struct {
	to   Identity
	path Path // of the name
	// parts are the keys or ports that the other object must have.
	parts []part
}

type part struct {
	path Path
	name string
}

// A referrer describes where objects of a kind are referred to: pattern leads to maps, whose key holds the name.
type referrer struct{ kind, pattern, key string }

var (
	podReferrers = []referrer{
		{"ConfigMap", "spec.volumes[].configMap", "name"},
		{"ConfigMap", "spec.volumes[].projected.sources[].configMap", "name"},
		{"Secret", "spec.volumes[].secret", "secretName"},
		{"Secret", "spec.volumes[].projected.sources[].secret", "name"},
		{"PersistentVolumeClaim", "spec.volumes[].persistentVolumeClaim", "claimName"},
		{"ServiceAccount", "spec", "serviceAccountName"},
	}
	containerReferrers = []referrer{
		{"ConfigMap", "env[].valueFrom.configMapKeyRef", "name"},
		{"ConfigMap", "envFrom[].configMapRef", "name"},
		{"Secret", "env[].valueFrom.secretKeyRef", "name"},
		{"Secret", "envFrom[].secretRef", "name"},
	}
	kindReferrers = map[groupKind][]referrer{
		{"networking.k8s.io", "Ingress"}: {
			{"Service", "spec.rules[].http.paths[].backend.service", "name"},
			{"Service", "spec.defaultBackend.service", "name"},
		},
		{"apps", "StatefulSet"}: {{"Service", "spec", "serviceName"}},
	}
)

// references returns the object's references, except those that are marked optional.
func (r *resource) references() (references []reference) {
	add := func(by referrer, holders iter.Seq2[Path, any]) {
		for path, holder := range holders {
			if name := fieldpath.As[string](holder, by.key); name != "" && !fieldpath.As[bool](holder, "optional") {
				to := Identity{Kind: by.kind, Namespace: r.id.Namespace, Name: name}
				references = append(references, reference{to, path.Child(by.key), r.partsAt(path)})
			}
		}
	}
	if r.pod != nil {
		for _, by := range podReferrers {
			add(by, r.each(r.pod, by.pattern))
		}
		for _, by := range containerReferrers {
			add(by, r.inContainers(by.pattern))
		}
	}
	for _, by := range kindReferrers[r.groupKind()] {
		add(by, r.each(nil, by.pattern))
	}
	if r.isBinding() {
		references = append(references, r.roleReference())
	}
	return references
}

func (r *resource) partsAt(holder Path) (parts []part) {
	for path, value := range r.each(holder, "key", "items[].key", "port.number", "port.name") {
		name, _ := fieldpath.Text(value)
		parts = append(parts, part{path, name})
	}
	return parts
}

const rbacGroup = "rbac.authorization.k8s.io"

func (t title) isBinding() bool {
	return t.is(rbacGroup, "RoleBinding") || t.is(rbacGroup, "ClusterRoleBinding")
}

func (r *resource) roleReference() reference {
	written := r.object["roleRef"]
	kind, name := fieldpath.As[string](written, "kind"), fieldpath.As[string](written, "name")
	role := Identity{Group: rbacGroup, Kind: kind, Name: name}
	if role.Kind != "ClusterRole" {
		role.Namespace = r.id.Namespace
	}
	return reference{to: role, path: fieldpath.New("roleRef", "name")}
}

// missingKey reports a key that a pod needs and that the release's own ConfigMap or Secret lacks. It skips an
// object with no data at all, which something else is expected to fill.
func missingKey(b *releaseIndex, m *Member) []Problem {
	var problems []Problem
	for _, r := range m.references {
		source := b.referent(r)
		if source == nil || source.invalid || len(source.dataKeys) == 0 {
			continue
		}
		for _, key := range r.parts {
			if !slices.Contains(source.dataKeys, key.name) {
				p := m.warn(rule.MissingKey, key.path, "unknown key "+quote(key.name),
					fmt.Sprintf("%s does not have it, so the pod will not start", source)).withEvidence(source.name)
				problems = append(problems, p.suggestNearest(key.name, slices.Values(source.dataKeys)))
			}
		}
	}
	return problems
}

var dataSections = []string{"data", "stringData", "binaryData"}

func (t title) holdsData() bool { return t.is("", "ConfigMap") || t.is("", "Secret") }

// dataKeys returns the keys of a ConfigMap or Secret. It returns nil for a token Secret, which the cluster fills.
func (r *resource) dataKeys() (keys []string) {
	if !r.holdsData() || r.object["type"] == "kubernetes.io/service-account-token" {
		return nil
	}
	for _, section := range dataSections {
		keys = slices.AppendSeq(keys, maps.Keys(fieldpath.As[map[string]any](r.object, section)))
	}
	return keys
}

// nearName reports a reference that looks like a typo for an object of the release.
func nearName(b *releaseIndex, m *Member) []Problem {
	var problems []Problem
	for _, r := range m.references {
		if b.referent(r) != nil {
			continue
		}
		meant, certain := spelling.Suggest(r.to.Name, namesOf(b.byKind[kindInNamespace{r.to.Kind, r.to.Namespace}]))
		if meant != "" && !inOneSeries(r.to.Name, meant) {
			what := fmt.Sprintf("unknown %s %q", r.to.Kind, r.to.Name)
			p := m.warn(rule.NearName, r.path, what, "the release has one with a very similar name")
			problems = append(problems, p.suggest(meant, certain))
		}
	}
	return problems
}

// inOneSeries reports whether two similar names probably differ on purpose, like db-0 and db-1, or shop and shop-ca.
func inOneSeries(a, b string) bool {
	const numbering = "0123456789"
	stem := func(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
	short := len(a)-len(stem(a)) <= len("-ca") && len(b)-len(stem(b)) <= len("-ca")
	numbered := strings.TrimRight(a, numbering) == strings.TrimRight(b, numbering)
	return numbered || stem(a) == b || stem(b) == a || short && stem(a) == stem(b)
}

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

var scalableKinds = []string{"Deployment", "StatefulSet", "ReplicaSet"}

// scaleTarget reports an autoscaler that has the wrong kind or name for one of the release's workloads.
func scaleTarget(b *releaseIndex, m *Member) []Problem {
	if m.scaleTarget == nil || b.byIdentity[*m.scaleTarget] != nil {
		return nil
	}
	at, kind, name := fieldpath.New("spec", "scaleTargetRef"), m.scaleTarget.Kind, m.scaleTarget.Name
	candidates := b.ofKind(kind, m)
	scalable := slices.Contains(scalableKinds, kind) || spelling.Nearest(kind, slices.Values(scalableKinds)) != ""
	if !scalable || slices.ContainsFunc(candidates, func(c *Member) bool { return c.name == name }) {
		return nil
	}
	const what = "unknown target"
	for _, workload := range b.workloads[m.ID.Namespace] {
		if workload.name == name {
			p := m.warn(rule.ScaleTarget, at.Child("kind"), what, name+" is a "+workload.ID.Kind).withEvidence(name)
			return []Problem{p.suggest(workload.ID.Kind, spelling.IsTypo(kind, workload.ID.Kind))}
		}
	}
	meant, certain := spelling.Suggest(name, namesOf(candidates))
	if meant == "" && len(candidates) == 1 && !b.hasCustomResources && len(b.ofKind(m.ID.Kind, m)) == 1 {
		meant = candidates[0].name
	}
	if meant == "" {
		return nil
	}
	p := m.warn(rule.ScaleTarget, at.Child("name"), what, fmt.Sprintf("the release has no %s %s", kind, name))
	return []Problem{p.suggest(meant, certain)}
}

func (r *resource) scaleTarget() *Identity {
	if !r.is("autoscaling", "HorizontalPodAutoscaler") {
		return nil
	}
	target := fieldpath.As[any](r.object, "spec", "scaleTargetRef")
	kind, name := fieldpath.As[string](target, "kind"), fieldpath.As[string](target, "name")
	return &Identity{Group: "apps", Kind: kind, Namespace: r.id.Namespace, Name: name}
}
