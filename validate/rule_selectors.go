package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// A selectorField describes how one kind selects pods or, if ofServices is set, Services. labels is the path
// of its label selector.
type selectorField struct {
	labels Path
	// ports is a pattern for [manifest.each] that matches the fields which name a port of the selected objects.
	ports      string
	ofServices bool
	// matchRule is the rule id for a selector that matches nothing, and portRule the one for an unknown port name.
	// consequence tells the user what goes wrong as a result.
	matchRule, portRule, consequence string
}

var selectorFields = map[groupKind]*selectorField{
	{"", "Service"}: {
		labels: fieldpath.New("spec", "selector"), ports: "spec.ports[].targetPort",
		matchRule: rule.ServiceSelector, portRule: rule.ServicePortName, consequence: "no traffic arrives",
	},
	{"networking.k8s.io", "NetworkPolicy"}: {
		labels: fieldpath.New("spec", "podSelector", "matchLabels"), ports: "spec.ingress[].ports[].port",
		matchRule: rule.UnmatchedSelector, portRule: rule.UnknownPortName, consequence: "this allows nothing",
	},
	{"monitoring.coreos.com", "PodMonitor"}: {
		labels: fieldpath.New("spec", "selector", "matchLabels"), ports: "spec.podMetricsEndpoints[].port",
		matchRule: rule.UnmatchedSelector, portRule: rule.UnknownPortName, consequence: "this scrapes nothing",
	},
	{"monitoring.coreos.com", "ServiceMonitor"}: {
		labels: fieldpath.New("spec", "selector", "matchLabels"), ports: "spec.endpoints[].port", ofServices: true,
		matchRule: rule.UnmatchedSelector, portRule: rule.UnknownPortName, consequence: "this scrapes nothing",
	},
}

// A selector summarises what an object selects.
type selector struct {
	*selectorField
	wanted    map[string]string
	namespace string
	// portNames are the ports that the object asks for by name. portNumbers are the ports that a
	// Service targets by number.
	portNames   []namedPort
	portNumbers []int64
	headless    bool
}

type namedPort struct {
	part
	// alternatives is set if only one port of a list needs to exist, and is then the length of that list. It is 0 if
	// every port must exist.
	alternatives int
}

// labelled holds the labels and port names of something that a selector can match: a workload's pods, or a Service.
type labelled struct {
	labels    map[string]string
	portNames []string
}

func (r *resource) labelled() *labelled {
	ports := r.inContainers("ports[].name")
	if r.is("", "Service") {
		ports = r.each(nil, "spec.ports[].name")
	} else if r.pod == nil {
		return nil
	}
	l := &labelled{labels: fieldpath.Texts(fieldpath.As[map[string]any](r.get(r.pod), "metadata", "labels"))}
	for _, name := range ports {
		l.portNames = append(l.portNames, fieldpath.As[string](name))
	}
	return l
}

func (r *resource) selector() *selector {
	field, spec := selectorFields[r.groupKind()], r.object["spec"]
	if field == nil || fieldpath.As[string](spec, "type") == "ExternalName" {
		return nil
	}
	s := &selector{
		selectorField: field, wanted: fieldpath.Texts(fieldpath.As[map[string]any](r.get(field.labels))),
		namespace: r.id.Namespace, headless: fieldpath.As[string](spec, "clusterIP") == "None",
	}
	namespaces := fieldpath.As[[]any](spec, "namespaceSelector", "matchNames")
	if len(s.wanted) == 0 || len(namespaces) > 1 || fieldpath.As[bool](spec, "namespaceSelector", "any") {
		return nil
	} else if len(namespaces) == 1 && namespaces[0] != s.namespace {
		s.namespace = fieldpath.As[string](namespaces[0])
	}
	for path, value := range r.each(nil, field.ports) {
		port := namedPort{part: part{path, fieldpath.As[string](value)}}
		// A headless Service exists for DNS, and a policy's rule may list ports that only some pods have.
		if s.headless || r.id.Kind == "NetworkPolicy" {
			port.alternatives = len(fieldpath.As[[]any](r.get(path.Parent().Parent())))
		}
		if port.name != "" {
			s.portNames = append(s.portNames, port)
		}
	}
	for _, port := range fieldpath.As[[]any](spec, "ports") {
		if fieldpath.As[string](port, "targetPort") == "" {
			number := cmp.Or(fieldpath.As[int64](port, "targetPort"), fieldpath.As[int64](port, "port"))
			s.portNumbers = append(s.portNumbers, number)
		}
	}
	return s
}

// checkSelector checks the labels and the port names with which a member selects others.
func checkSelector(b *releaseIndex, m *Member) []Problem {
	if m.selector == nil || m.SkipSelector {
		return nil
	}
	selected := b.selected(m.selector, m.selector.ofServices)
	if len(selected) == 0 {
		return b.unmatchedSelector(m)
	}
	return append(unknownPortNames(m, selected), selectedJobs(m, selected)...)
}

// selected returns the members that a selector matches: Services if ofServices is set, and otherwise workloads.
func (b *releaseIndex) selected(s *selector, ofServices bool) []*Member {
	isMissed := func(candidate *Member) bool { return len(s.misses(candidate)) > 0 }
	return slices.DeleteFunc(slices.Clone(b.withLabels(s, ofServices)[0]), isMissed)
}

// withLabels returns, for each label of a selector, the members that have it. The shortest lists come first.
func (b *releaseIndex) withLabels(s *selector, ofServices bool) (lists [][]*Member) {
	for _, key := range slices.Sorted(maps.Keys(s.wanted)) {
		lists = append(lists, b.byLabel[label{ofServices, s.namespace, key, s.wanted[key]}])
	}
	slices.SortStableFunc(lists, func(a, b []*Member) int { return len(a) - len(b) })
	return lists
}

// misses returns the keys of the selector that a member does not match.
func (s *selector) misses(candidate *Member) (keys []string) {
	for key, wanted := range s.wanted {
		if value, present := candidate.labelled.labels[key]; !present || value != wanted {
			keys = append(keys, key)
		}
	}
	return keys
}

// candidates returns all the members that a selector could match, whatever their labels.
func (b *releaseIndex) candidates(s *selector) []*Member {
	all := b.workloads[s.namespace]
	if s.ofServices {
		all = b.byKind[kindInNamespace{"Service", s.namespace}]
	}
	return slices.DeleteFunc(slices.Clone(all), func(m *Member) bool { return m.hooks != nil || m.labelled == nil })
}

// unmatchedSelector reports a selector that would match a member if one label were different. If more labels differ,
// or the member has no similar label, the selector may be meant for objects outside the release.
func (b *releaseIndex) unmatchedSelector(m *Member) []Problem {
	s := m.selector
	var candidates []*Member
	if lists := b.withLabels(s, s.ofServices); len(lists) > 1 {
		candidates = slices.Concat(lists[0], lists[1]) // a member with one wrong label is in at least one of these
	} else {
		candidates = b.candidates(s)
	}
	for _, candidate := range candidates {
		if missed := s.misses(candidate); len(missed) == 1 && candidate.hooks == nil {
			if problems := b.nearMiss(m, candidate, missed[0]); problems != nil {
				return problems
			}
		}
	}
	if lost := b.lostMatch(m); lost != nil || !s.ofServices || b.withOperator != nil {
		return lost
	}
	for _, workload := range b.selected(s, false) {
		reason := "only the pods of " + workload.String() + " have these labels, so " + s.consequence
		p := m.warn(s.matchRule, s.labels, "selector matches no Service", reason).withEvidence(workload.name)
		return []Problem{p.atKey().withHint("put the labels on a Service of those pods, or use a PodMonitor")}
	}
	return nil
}

// lostMatch reports a selector that matched a member before the upgrade, if that member is still in the release. It
// skips a wholly new selector in a release with an operator, which may be meant for that operator's pods.
func (b *releaseIndex) lostMatch(m *Member) []Problem {
	if m.installed == nil || m.installed.selector == nil {
		return nil
	}
	s, before := m.selector, m.installed.selector
	for _, candidate := range b.candidates(s) {
		if candidate.installed == nil || before.misses(candidate.installed) != nil {
			continue
		}
		// A label that the manifest never had may be added at run time, as a StatefulSet's pod-name is.
		missed := slices.DeleteFunc(s.misses(candidate), func(key string) bool {
			_, has := candidate.labelled.labels[key]
			_, had := candidate.installed.labelled.labels[key]
			return !has && !had
		})
		isWhollyNew := len(missed) == len(s.wanted) && !maps.Equal(s.wanted, before.wanted)
		if len(missed) == 0 || isWhollyNew && b.withOperator != nil {
			continue
		}
		key := slices.Min(missed)
		reason := candidate.String() + " no longer has the label " + key
		if actual, hasKey := candidate.labelled.labels[key]; hasKey {
			reason = fmt.Sprintf("%s has the label %s: %s", candidate, key, quote(actual))
		}
		p := m.warn(s.matchRule, s.labels.Child(key), "selector no longer matches", reason+", so "+s.consequence)
		return []Problem{p.withEvidence(candidate.name, candidate.labelled.labels[key])}
	}
	return nil
}

// nearMiss returns a problem if the one selector key that a candidate does not match looks like a mistake.
func (b *releaseIndex) nearMiss(m, candidate *Member, key string) []Problem {
	s, labels := m.selector, candidate.labelled.labels
	what, noun := "selector matches no pod", "pod label "
	if s.ofServices {
		what, noun = "selector matches no Service", "label "
	}
	warn := func(reason string) Problem {
		return m.warn(s.matchRule, s.labels.Child(key), what, candidate.String()+" has "+reason).
			withEvidence(candidate.name, labels[key])
	}
	wanted := s.wanted[key]
	actual, hasKey := labels[key]
	if !hasKey {
		if meant, certain := spelling.Suggest(key, maps.Keys(labels)); meant != "" && labels[meant] == wanted {
			return []Problem{warn("no "+noun+key).atKey().suggest(meant, certain)}
		}
		return nil
	}
	differs := func() Problem { return warn(fmt.Sprintf("the %s%s: %s", noun, key, quote(actual))) }
	switch {
	case spelling.IsSimilar(wanted, actual):
		return []Problem{differs().suggest(actual, spelling.IsTypo(wanted, actual))}
	case b.withOperator != nil:
	case wanted == candidate.name:
		return []Problem{differs().suggest(actual, false)}
	case m.ID.Kind == "Service" && len(s.wanted) > 1 && len(b.candidates(s)) == 1: // only one workload can be meant
		return []Problem{differs()}
	}
	return nil
}

// sidecarPorts are the ports of the proxies that service meshes add to pods.
var sidecarPorts = []string{"http-envoy-prom", "linkerd-admin"}

// unknownPortNames reports the port names that none of the selected members has.
func unknownPortNames(m *Member, selected []*Member) (problems []Problem) {
	var names []string
	for _, other := range selected {
		names = append(names, other.labelled.portNames...)
	}
	unknown := slices.DeleteFunc(slices.Clone(m.selector.portNames), func(port namedPort) bool {
		return slices.Contains(names, port.name) || slices.Contains(sidecarPorts, port.name)
	})
	inList := map[string]int{}
	for _, port := range unknown {
		inList[port.path.Parent().Parent().String()]++
	}
	for _, port := range unknown {
		if inList[port.path.Parent().Parent().String()] < port.alternatives {
			continue
		}
		reason := fmt.Sprintf("%s has %s, so %s", selected[0], onlyList(names), m.selector.consequence)
		p := m.warn(m.selector.portRule, port.path, "no port is named "+quote(port.name), reason).
			withEvidence(selected[0].name).withEvidence(names...)
		problems = append(problems, p.suggestNearest(port.name, slices.Values(names)))
	}
	return problems
}

// selectedJobs reports a Service that sends a share of its traffic to the pods of a Job. It skips a Job with a
// readiness probe, and a Service that targets only port names, because the Job's pods may then get no traffic.
func selectedJobs(m *Member, selected []*Member) []Problem {
	s := m.selector
	isServer := func(other *Member) bool { return other.ID.Group == "apps" }
	if m.ID.Kind != "Service" || s.headless || len(s.portNumbers) == 0 || !slices.ContainsFunc(selected, isServer) {
		return nil
	}
	for _, job := range selected {
		// There is no traffic to lose while a pre-install hook, a test or a delete hook runs.
		meetsTraffic := job.stageIn(upgrade) != notSent || job.runsAt(afterManifests, install)
		if job.ID.Group != "batch" || !meetsTraffic || job.pods.idle || job.pods.probed ||
			slices.Contains(job.pods.portNumbers, s.portNumbers[0]) {
			continue
		}
		p := m.warn(rule.SelectsJob, s.labels, "selector also matches the pods of "+job.String(),
			"while they run, they get requests that they do not serve").atKey().withEvidence(job.name)
		return []Problem{p.withHint("give those pods other labels, or name the targetPort")}
	}
	return nil
}
