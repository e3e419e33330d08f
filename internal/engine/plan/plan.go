// Package plan says what an operation changes, which edit causes each change, and what follows from it. It also
// finds what an upgrade loses without failing.
package plan

import (
	"maps"
	"slices"
	"strings"

	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// A Case is an operation whose outcome has been predicted.
type Case struct {
	Transitions []operation.Transition
	// Now is what is being installed, and Earlier is what is installed already.
	Now, Earlier Revision
}

// A Revision holds what is known of the inputs of one version of a release. Every field but Redactor is optional.
type Revision struct {
	Release *renderer.Release
	// Documents are the output of the release, before any post-renderer.
	Documents []*renderer.Document
	// StoredVersion is set if Release only combines today's chart with the values that the cluster has stored. It is
	// the version of the chart that was really installed.
	StoredVersion string
	// ReadFile returns the text of one of the user's files, or "" if the revision does not have it.
	ReadFile func(path string) string
	// Redactor is only called if something changes, since preparing one is slow.
	Redactor func() *redact.Redactor
}

// A change is a [finding.Change] that has not been redacted yet.
type change struct {
	operation.Transition
	action   finding.Action
	restarts bool
	effects  []string
	fields   []field
	// causes is only set for an object that is created or deleted.
	causes []*edit
}

// Make returns the changes of an operation and its other effects, without secrets.
func Make(c Case) ([]finding.Change, []finding.Effect) {
	var changes []*change
	for _, t := range c.Transitions {
		if found := changeOf(t); found != nil {
			changes = append(changes, found)
		}
	}
	addEffects(changes, c.Transitions)
	c.findCauses(changes)
	names := c.randomNames()
	var effects []finding.Effect
	for _, t := range c.Transitions {
		if text := effectTexts[t.Outcome]; text != "" {
			effects = append(effects, finding.Effect{Resource: c.resourceOf(t, names), Text: text})
		}
	}
	return c.present(changes, names), effects
}

var effectTexts = map[operation.Outcome]string{
	operation.RunsBefore: "runs as a hook before the changes",
	operation.RunsAfter:  "runs as a hook after the changes",
	operation.LeftBehind: "is no longer rendered, but stays in the cluster",
}

// changeOf returns nil if a transition changes nothing.
func changeOf(t operation.Transition) *change {
	c := &change{Transition: t, action: finding.Update}
	switch {
	case t.Outcome == operation.Deleted:
		c.action = finding.Delete
		return c
	case t.Outcome != operation.Sent:
		return nil
	case t.Before == nil && t.Live == nil:
		c.action = finding.Create
		return c
	case t.Live != nil && t.Result != nil:
		c.fields = compare(t.Live, t.Result)
	case t.Before == nil:
		c.effects = []string{"exists already, and was not compared, since there was no dry run"}
		return c
	case t.Before.Text != t.After.Text:
		c.fields = compare(t.Before.Object(), t.After.Object())
	}
	if len(c.fields) == 0 {
		return nil
	}
	return c
}

// randomNames maps each name that differs from render to render to a stable pattern.
func (c Case) randomNames() map[string]string {
	doubtful := map[*renderer.Release][]*renderer.Document{}
	for _, t := range c.Transitions {
		isUnpaired := t.Before == nil || t.After == nil
		if d := documentOf(t); isUnpaired && d.Rendered() && mayBeRandom(d.Source().Text) {
			doubtful[d.Release()] = append(doubtful[d.Release()], d)
		}
	}
	names := map[string]string{}
	for release, documents := range doubtful {
		maps.Copy(names, rerender.RandomNames(release, documents))
	}
	return names
}

// mayBeRandom reports whether a template may call a function whose result differs from call to call.
func mayBeRandom(template string) bool {
	return slices.ContainsFunc(randomWords, func(word string) bool { return strings.Contains(template, word) })
}

var randomWords = []string{
	"randA", "randB", "randI", "randN", "uuidv4", " now", "(now", "{now", "shuffle",
	"genCA", "genPrivateKey", "SignedCert", "htpasswd", "bcrypt", "encryptAES",
}

// anyTemplate reports whether the text of one of a release's templates passes a test.
func anyTemplate(r *renderer.Release, passes func(text string) bool) bool {
	for _, text := range r.Sources(nil) {
		if passes(text) {
			return true
		}
	}
	return false
}

// documentOf returns the new version of an object or, if there is none, the installed one.
func documentOf(t operation.Transition) *renderer.Document {
	if t.After != nil {
		return t.After
	}
	return t.Before
}
