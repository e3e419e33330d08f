package operation

import (
	"slices"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// spareUncertain makes warnings of the errors that this very operation may never meet.
func (f *predictor) spareUncertain(problems []judge.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	var sure judge.Checker
	if f.InPostRenderer {
		var err error
		if sure, err = f.certainKnowledge(); err != nil {
			return err
		}
	}
	doubts := map[*renderer.Document]doubt{}
	for i, p := range problems {
		if p.Warning || p.Document.Broken() || p.Rule == rule.RejectedKind || p.Rule == rule.Unchecked {
			continue
		}
		reason := f.doubtOfOperation(p)
		if reason == "" && f.InPostRenderer && isServers(p) {
			if doubts[p.Document] == nil {
				doubts[p.Document] = f.doubtOfKnowledge(p.Document, sure)
			}
			reason = doubts[p.Document](p.Problem)
		}
		if reason != "" {
			p = softened(p, reason)
		}
		problems[i] = f.unlessNewLoss(p)
	}
	return nil
}

// doubtOfOperation says why the operation may get past an error, or returns "".
func (f *predictor) doubtOfOperation(p judge.Problem) string {
	phase := f.phaseOf(p.Document)
	switch {
	case p.Rule == rule.ImmutableField && f.isDeletedByHook(p.Document):
		return "a hook may delete it first"
	case !f.InPostRenderer && f.client == nil && !f.NoHooks && !f.ForceReplace:
		return "" // with no cluster and no flag the command speaks for any operation, so all hooks count
	case phase == never && p.Document.InCRDsFolder():
		return "this operation does not send crds/"
	case phase == never:
		return "this operation may not run the hook"
	case p.Rule == rule.UnmergeableList && f.ForceReplace:
		return "a forced upgrade sends no patch"
	case p.Rule == rule.DuplicateKey && f.InPostRenderer && (f.ValuesUnknown || f.Release == nil) && judge.IsOverridable(p.Path):
		return "your values may override it on purpose"
	case p.Rule != rule.UnknownAPI:
		return ""
	case f.client == nil && f.InPostRenderer && p.Remote:
		return "the cluster may have the CRD already"
	case f.client == nil:
		return ""
	case f.client.Undiscovered(apiOf(p.Document)):
		return "the server of its group does not answer"
	case phase == postHook || phase == preHook && f.hookMay(writeVerbs, anyCRD):
		return "what runs before it may add the kind"
	case f.InPostRenderer && f.Release == nil && f.InstallsCRDs() && (f.Helm == 4 || !f.Real):
		return "the chart's crds/ may not be served yet" // Helm 4 does not wait for them
	}
	return ""
}

// isDeletedByHook reports whether a hook may delete a document's object before Helm updates it.
func (f *predictor) isDeletedByHook(d *renderer.Document) bool {
	id := f.Checker.Validator.Identify(d.Object())
	return f.ByHelm && f.phaseOf(d) > preHook && (f.hookMay(deleteVerbs, id) || f.isRecreatedAsHook(id))
}

// certainKnowledge returns a checker that knows only the CRDs which the documents are sure to meet.
func (f *predictor) certainKnowledge() (judge.Checker, error) {
	options := validate.Options{KubeVersion: f.Cluster.Version.Value, APIVersions: f.Cluster.ExtraAPIs, Namespace: f.Namespace, ServerSideApply: f.Applies}
	if apis := f.Cluster.APIs(); apis.Source == cluster.Live {
		options.APIVersions, options.OnlyAPIVersions = apis.Value, true
	}
	validator, err := validate.New(options)
	if err != nil {
		return judge.Checker{}, err
	}
	sure := f.Checker
	sure.Validator = validator.WithCRDs(append(f.Cluster.CRDs(cluster.Live), judge.CRDs(f.Documents)...)...)
	return sure, nil
}

// A doubt says why an error of one document is not certain, or returns "".
type doubt func(validate.Problem) string

// doubtOfKnowledge allows for what is not known of the cluster.
func (f *predictor) doubtOfKnowledge(d *renderer.Document, sure judge.Checker) doubt {
	always := func(reason string) doubt { return func(validate.Problem) string { return reason } }
	found, _ := sure.Each([]*renderer.Document{d})
	switch {
	case slices.ContainsFunc(found, func(p judge.Problem) bool { return p.Rule == rule.Unchecked }):
		return func(p validate.Problem) string {
			// What is found with no schema is in the metadata, where only the rules for a name vary by kind.
			if !slices.Equal(p.Path, namePath) && slices.ContainsFunc(found, func(sure judge.Problem) bool { return !sure.Warning && slices.Equal(sure.Path, p.Path) }) {
				return ""
			}
			return "the cluster's CRD may differ"
		}
	case f.client == nil && slices.ContainsFunc(found, func(p judge.Problem) bool { return p.Known == validate.IfSwitchedOn }):
		return always("the cluster may have it switched on")
	case f.Cluster.Version.Source > cluster.BuiltIn:
		return always("")
	}
	var verdicts [][]judge.Problem
	for _, version := range validate.EmbeddedVersions() {
		sure.Validator = sure.Validator.For(version)
		found, _ := sure.Each([]*renderer.Document{d})
		if found = slices.DeleteFunc(found, func(p judge.Problem) bool { return p.Warning || !isServers(p) }); len(found) == 0 {
			return always("Kubernetes " + version.String() + " accepts it; HELM_VALIDATE_KUBE_VERSION states the cluster's version")
		}
		verdicts = append(verdicts, found)
	}
	everywhere := func(path validate.Path) bool {
		return !slices.ContainsFunc(verdicts, func(found []judge.Problem) bool {
			return !slices.ContainsFunc(found, func(other judge.Problem) bool { return other.Path.Overlaps(path) })
		})
	}
	// Every version refuses the document. If each has its own reason, the newest's stand.
	return func(p validate.Problem) string {
		if everywhere(p.Path) || !slices.ContainsFunc(verdicts[0], func(newest judge.Problem) bool { return everywhere(newest.Path) }) {
			return ""
		}
		return "some versions of Kubernetes accept it"
	}
}
