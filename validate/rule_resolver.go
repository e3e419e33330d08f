package validate

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/referent"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/spelling"
)

// A provider pairs an object that can be referred to with the member of the release that creates it. The object is
// either the member itself, or something that a controller creates for the member, such as a Certificate's Secret.
type provider struct {
	member *Member
	object referent.Object
}

// checkReferences looks up each of a member's references: in the release as it stands when the member's pods
// start, then in the rest of the repository, and then in the cluster.
func checkReferences(b *releaseIndex, m *Member) (problems []Problem) {
	for _, r := range m.references {
		if r.need == optionally || r.to.IsAutomatic() {
			continue
		}
		l := lookup{b, m, r}
		for _, p := range l.check() {
			p.Line = r.line
			problems = append(problems, p.withEvidence(r.to.Name, r.to.Namespace))
		}
	}
	return problems
}

// A lookup is one reference that is being checked. from is the member that contains the reference.
type lookup struct {
	*releaseIndex
	from *Member
	reference
}

func (l lookup) check() []Problem {
	providers := l.providers[l.to]
	switch elsewhere := l.elsewhere(); {
	case providers == nil && elsewhere != nil:
		return l.checkParts(elsewhere, false)
	case l.isDeletedByUpgrade(providers):
		return []Problem{l.unknown(rule.MissingObject, "this upgrade deletes it").withHint(l.howToKeep())}
	case providers == nil:
		return l.checkOutside()
	case l.need < forCreation:
		return l.checkParts(objectsOf(providers), true)
	}
	return l.checkOrder(providers)
}

func objectsOf(providers []provider) (objects []referent.Object) {
	for _, p := range providers {
		objects = append(objects, p.object)
	}
	return objects
}

func (l lookup) elsewhere() (objects []referent.Object) {
	for _, set := range l.from.surroundings.Elsewhere {
		objects = append(objects, set[l.to]...)
	}
	return objects
}

func (l lookup) inCluster() (object *referent.Object, known bool) {
	if l.from.surroundings.Cluster == nil {
		return nil, false
	}
	return l.from.surroundings.Cluster(l.to)
}

// isRequired reports whether something fails if the object that is referred to does not exist.
func (l lookup) isRequired() bool {
	return l.need != forNothing && (l.from.pods == nil || !l.from.pods.idle)
}

// isDeletedByUpgrade reports whether the installed release has the object, and the upgrade deletes it although it is
// still needed. Helm also deletes an ordinary object that the new chart has turned into a hook. Only a post-upgrade
// hook is created again after that.
func (l lookup) isDeletedByUpgrade(providers []provider) bool {
	isPruned := func(o referent.Object) bool { return !o.Kept && (!o.Derived || o.Owned) }
	remains := func(p provider) bool {
		return !p.member.isHook() || p.member.runsAt(afterManifests, upgrade) || p.object.Derived
	}
	if !slices.ContainsFunc(l.from.surroundings.Installed[l.to], isPruned) || slices.ContainsFunc(providers, remains) ||
		!l.isRequired() || l.from.stageIn(upgrade) < withManifests || l.isMadeByOperator() {
		return false
	}
	live, _ := l.inCluster()
	return live == nil || !live.Kept
}

// howToKeep returns the hint for an object that the upgrade deletes.
func (l lookup) howToKeep() string {
	switch s := l.from.surroundings; {
	case s.Installed[l.to][0].Derived:
		return "keep the resource that makes it"
	case s.Hooks == referent.InWaves, s.Hooks == referent.AsManifests: // Helm does not run the upgrade
		return "keep it in the manifests"
	}
	return "go on rendering it, or first annotate it in the cluster with helm.sh/resource-policy=keep"
}

// checkOutside checks a reference to an object that the release does not have. It reports the reference only if the
// cluster is known to lack the object, or if there is evidence that the object was meant to be in the release.
func (l lookup) checkOutside() []Problem {
	near, isNear := l.nearName()
	var key string
	canTell := l.isRequired() && !l.mayBeMade()
	if canTell && !isNear && l.from.surroundings.Switch != nil {
		// A chart's configuration files often have addresses for optional parts that are off by default.
		isInFile := l.need == forHostName && l.from.pods == nil
		key = l.from.surroundings.Switch(l.to, isInFile)
	}
	// Text is full of words that only look like host names, so the cluster's lack of such a Service is not
	// enough to report one.
	isNeededNow := canTell && l.need != forHostName && l.from.isSent()
	if !isNear && key == "" && !isNeededNow {
		return nil
	}
	live, known := l.inCluster()
	switch installed := l.from.surroundings.Installed[l.to]; {
	case live != nil:
		return l.checkParts([]referent.Object{*live}, false)
	case !known && installed != nil:
		return l.checkParts(installed, false)
	case isNear:
		return []Problem{near}
	case key != "":
		p := l.unknown(rule.MissingObject, "the chart does not render it with this value of "+key)
		return []Problem{p.withHint("change " + key + ", or turn off what uses it")}
	case known:
		p := l.unknown(rule.MissingObject, "neither the release nor the namespace "+l.to.Namespace+" has it")
		return []Problem{p.withHint("create it first, or correct the name")}
	}
	return l.changedToUnknown()
}

// unknown returns a warning that the object which is referred to does not exist.
func (l lookup) unknown(id, reason string) Problem {
	return l.from.warn(id, l.path, fmt.Sprintf("unknown %s %q", l.to.Kind, l.to.Name), l.withConsequence(reason))
}

func (l lookup) withConsequence(reason string) string {
	switch {
	case l.need == forNothing:
		return reason
	case l.need >= forCreation && l.from.isHook() && l.from.runsOnce():
		return reason + ", so " + consequences[l.need] + " and the hook hangs"
	}
	return reason + ", so " + consequences[l.need]
}

// mayBeMade reports whether one of the release's Jobs or operators may create the object at run time.
func (l lookup) mayBeMade() bool { return l.hasJobs && l.writable[l.to.Kind] || l.isMadeByOperator() }

// isMadeByOperator reports whether the object is named after one of the release's custom resources or
// volumeClaimTemplates, or is mentioned in one of those custom resources.
func (l lookup) isMadeByOperator() bool {
	mayMake := func(m *Member) bool {
		return strings.Contains(l.to.Name, m.name) || slices.Contains(m.mentions, l.to.Name)
	}
	hasTemplate := func(m *Member) bool {
		return slices.ContainsFunc(m.pods.claimTemplates, func(template string) bool {
			return strings.HasPrefix(l.to.Name, template+"-"+m.name+"-")
		})
	}
	return slices.ContainsFunc(l.withOperator, mayMake) ||
		l.to.Kind == referent.Claim && slices.ContainsFunc(l.workloads[l.from.ID.Namespace], hasTemplate)
}

// checkParts reports the keys or ports that the reference needs and that the object lacks. copies holds every
// known definition of the object, and it is enough for one to have the key or port. own is set if the
// definitions come from this release.
func (l lookup) checkParts(copies []referent.Object, own bool) (problems []Problem) {
	isOpen := func(o referent.Object) bool { return o.Open }
	isInvalid := func(p provider) bool { return p.member.invalid }
	if slices.ContainsFunc(slices.Concat(copies, l.elsewhere()), isOpen) ||
		slices.ContainsFunc(l.providers[l.to], isInvalid) {
		return nil
	}
	for _, wanted := range l.parts {
		var names []string
		for _, o := range copies {
			names = append(names, partsOf(o, wanted)...)
		}
		var p Problem
		switch {
		case l.need == forVariable && slices.Contains(copies[0].BinaryKeys, wanted.name):
			p = l.from.warn(rule.MissingKey, wanted.path, "binary key "+quote(wanted.name),
				l.withConsequence("a variable cannot read the binaryData of "+l.to.String()))
			problems = append(problems, p.withHint("move it to data, or mount it as a file"))
			continue
		case slices.Contains(names, wanted.name), own && l.survivesInCluster(wanted):
			continue
		case l.to.Kind == referent.Service:
			p = l.from.warn(rule.IngressPort, wanted.path, "unknown backend port "+wanted.name,
				l.withConsequence(fmt.Sprintf("%s has %s", l.to, onlyList(names))))
		case names == nil && (l.writable[l.to.Kind] || !l.from.templated || l.elsewhere() != nil):
			continue // an empty object that a pod or a person is expected to fill
		case wanted.path.Field() == "subPath":
			p = l.from.warn(rule.MissingKey, wanted.path, "unknown subPath "+quote(wanted.name),
				l.to.String()+" has no such key, so an empty folder is mounted in place of the file")
		default:
			p = l.from.warn(rule.MissingKey, wanted.path, "unknown key "+quote(wanted.name),
				l.withConsequence(l.to.String()+" does not have it"))
			p.StopsPods = own && names != nil && !copies[0].Derived && !l.writable[l.to.Kind] &&
				l.withOperator == nil && l.knowsAllKeys()
		}
		p = p.withEvidence(names...).suggestNearest(wanted.name, slices.Values(names))
		if p.Rule == rule.MissingKey && p.Hint == "" && len(names) == 1 {
			p.Hint = "its only key is " + names[0]
		}
		problems = append(problems, p)
	}
	return problems
}

// partsOf returns the keys of a ConfigMap or Secret, or the ports of a Service. It returns the ports' names if
// wanted asks for a port by name, and otherwise their numbers.
func partsOf(o referent.Object, wanted part) []string {
	names := slices.Clone(o.Keys)
	for _, port := range o.Ports {
		if wanted.path.Field() != "name" {
			names = append(names, port.Number)
		} else if port.Name != "" {
			names = append(names, port.Name)
		}
	}
	return names
}

// survivesInCluster reports whether the live object has a key or port that Helm did not put there. An upgrade does
// not remove such a key or port.
func (l lookup) survivesInCluster(wanted part) bool {
	has := func(o referent.Object) bool { return slices.Contains(partsOf(o, wanted), wanted.name) }
	live, _ := l.inCluster()
	return live != nil && has(*live) && !slices.ContainsFunc(l.from.surroundings.Installed[l.to], has)
}

// knowsAllKeys reports whether the release's object is sure to have no keys that someone else has added.
func (l lookup) knowsAllKeys() bool {
	_, known := l.inCluster()
	return known || !l.from.surroundings.Upgrade
}

// nearName returns a problem if the release has an object that the reference was probably meant to name.
func (l lookup) nearName() (p Problem, found bool) {
	names := l.provided[kindInNamespace{l.to.Kind, l.to.Namespace}]
	meant, certain := spelling.Suggest(l.to.Name, slices.Values(names))
	// The operator of a custom resource named shop-gpu may make shop-gpu-api, which is no typo of shop-cpu-api.
	explains := func(m *Member) bool {
		return strings.HasPrefix(l.to.Name, m.name+"-") && !strings.HasPrefix(meant, m.name+"-")
	}
	if meant != "" && !spelling.InOneSeries(l.to.Name, meant) && !slices.ContainsFunc(l.withOperator, explains) {
		p = l.unknown(rule.NearName, "the release only has one with a very similar name")
		return p.withEvidence(meant).suggestAt(l.line, meant, certain), true
	}
	release, inValues := l.from.surroundings.Release, l.from.surroundings.InValues
	if !l.isRequired() || l.mayBeMade() {
		return p, false
	} else if l.to.Kind != referent.Service && inValues != nil && inValues(l.to.Name) {
		return p, false // the user has named an object of their own
	}
	// Go on with a host name only if it starts with the release's name. Any other may belong to a Service
	// outside the release.
	if l.need == forHostName && (release == "" || !strings.HasPrefix(l.to.Name, release+"-")) {
		return p, false
	}
	if other := l.inOtherNamespace(); other != "" {
		p = l.unknown(rule.NearName, "the release makes it in the namespace "+other+", and not in "+l.to.Namespace)
		return p.withEvidence(other).withHint("put both in one namespace"), true
	}
	candidates := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		isUsed := l.need != forHostName && l.used[referent.NewID(l.to.Kind, l.to.Namespace, name)]
		// Other kinds often come from elsewhere under a name such as shop-tls, so a longer name is no evidence there.
		hasOtherEnd := l.to.Kind == referent.Claim && differInLastWord(l.to.Name, name)
		return isUsed || !differInPrefix(l.to.Name, name, release) && !hasOtherEnd
	})
	if candidates = slices.Compact(candidates); len(candidates) != 1 {
		return p, false
	}
	p = l.unknown(rule.NearName, "the release makes it under another name")
	return p.withEvidence(candidates[0]).suggestAt(l.line, candidates[0], false), true
}

// inOtherNamespace returns another namespace in which the release has an unused object of the kind and name that a
// pod needs, or "" if there is none.
func (l lookup) inOtherNamespace() string {
	if l.need < forCreation || !l.from.templated || l.from.surroundings.NamespaceUnknown {
		return ""
	}
	for _, m := range l.members {
		for _, o := range m.provides {
			if o.Kind == l.to.Kind && o.Name == l.to.Name && !o.Open && !l.used[o.ID] {
				return o.Namespace
			}
		}
	}
	return ""
}

// suggestAt is like suggest if line is 0. Otherwise the word is only part of the field's value, so suggestAt sets
// the hint but no Suggestion, which would replace the whole value.
func (p Problem) suggestAt(line int, word string, certain bool) Problem {
	if line > 0 {
		return p.withHint(p.suggest(word, false).Hint)
	}
	return p.suggest(word, certain)
}

// differInLastWord reports whether one name is the other with a word added, as in shop-data and shop-data-pvc.
func differInLastWord(a, b string) bool {
	withoutLast := func(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
	return withoutLast(a) == b || withoutLast(b) == a
}

// differInPrefix reports whether two names have the same ending, and look like the same name built by two different
// templates. Either one has extra words, as in shop-db and shop-app-db, or one starts with the release's name where
// the other has a different prefix.
func differInPrefix(a, b, release string) bool {
	followsRelease := func(name, other string) bool {
		rest, found := strings.CutPrefix(name, release+"-")
		return found && strings.HasSuffix(other, "-"+rest)
	}
	shorter, longer := strings.Split(a, "-"), strings.Split(b, "-")
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	same := 0
	for same < len(shorter)-1 && shorter[same] == longer[same] {
		same++
	}
	hasMoreWords := slices.Equal(shorter[same:], longer[len(longer)-len(shorter[same:]):])
	return hasMoreWords || followsRelease(a, b) || followsRelease(b, a)
}
