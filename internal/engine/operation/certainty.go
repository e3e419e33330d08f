package operation

import (
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// spareUncertain makes warnings of the errors that this very operation may never meet.
func (p Plan) spareUncertain(problems []judge.Problem, documents []*renderer.Document, known cluster.Knowledge) error {
	piped, err := validate.New(validate.Options{KubeVersion: known.Version.Value, APIVersions: known.ExtraAPIs, Namespace: p.Namespace, ServerSideApply: p.Applies})
	if err != nil {
		return err
	}
	piped = piped.WithCRDs(judge.CRDs(documents)...)
	c := certainty{p, known.Version.Source > cluster.BuiltIn}
	doubts := map[*renderer.Document]func(validate.Problem) string{}
	for i, p := range problems {
		if p.Warning || p.Document.Broken() || p.Rule == rule.RejectedKind || p.Rule == validate.Unchecked {
			continue
		}
		if doubts[p.Document] == nil {
			doubts[p.Document] = c.doubt(p.Document, piped)
		}
		if reason := doubts[p.Document](p.Problem); reason != "" && (!p.AcrossRelease && p.Rule != rule.DuplicateKey || !c.runs(p.Document)) {
			problems[i].Warning = true
			problems[i].Message += " (" + reason + ")"
		}
	}
	return nil
}

type certainty struct {
	Plan
	versionKnown bool
}

// doubt returns a function that says why an error of the document is not certain, or "".
func (c certainty) doubt(d *renderer.Document, piped *validate.Validator) func(validate.Problem) string {
	always := func(reason string) func(validate.Problem) string {
		return func(validate.Problem) string { return reason }
	}
	if !c.runs(d) {
		return always("this operation may not run the hook")
	}
	found, _ := piped.Check(d.Object())
	if slices.ContainsFunc(found, func(p validate.Problem) bool { return p.Rule == validate.Unchecked }) {
		return always("the cluster's CRD may differ")
	}
	if slices.ContainsFunc(found, func(p validate.Problem) bool {
		return p.Known == validate.IfSwitchedOn
	}) {
		return always("the cluster may have it switched on")
	}
	if c.versionKnown {
		return always("")
	}
	var verdicts [][]validate.Problem
	for _, version := range validate.EmbeddedVersions() {
		found, _ := piped.For(version).Check(d.Object())
		if found = slices.DeleteFunc(found, func(p validate.Problem) bool { return p.Warning }); len(found) == 0 {
			return always("Kubernetes " + version.String() + " accepts it; HELM_VALIDATE_KUBE_VERSION states the cluster's version")
		}
		verdicts = append(verdicts, found)
	}
	everywhere := func(p validate.Problem) bool {
		return !slices.ContainsFunc(verdicts, func(found []validate.Problem) bool {
			return !slices.ContainsFunc(found, func(other validate.Problem) bool { return other.Path.Overlaps(p.Path) })
		})
	}
	// Every version refuses the document. If each has its own reason, the newest's stand.
	return func(p validate.Problem) string {
		if everywhere(p) || !slices.ContainsFunc(verdicts[0], everywhere) {
			return ""
		}
		return "some versions of Kubernetes accept it"
	}
}

// runs reports whether the operation is sure to send a document to the cluster.
func (o Plan) runs(d *renderer.Document) bool {
	hooks := validate.Hooks(d.Object())
	if len(hooks) == 0 {
		return true
	}
	at := func(event string) bool {
		return slices.ContainsFunc(hooks, func(hook string) bool { return strings.HasSuffix(hook, "-"+event) })
	}
	return !o.NoHooks && (!o.Install || at("install")) && (!o.Upgrade || at("upgrade"))
}
