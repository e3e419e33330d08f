package operation

import (
	"slices"
	"strings"

	"helm-validate/internal/base/annotation"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// downgradeUncertain turns errors into warnings where this operation may not actually fail on them.
func (f *predictor) downgradeUncertain(problems []judge.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	var sure judge.Checker
	if f.InPostRenderer {
		var err error
		if sure, err = f.certainChecker(); err != nil {
			return err
		}
	}
	doubts := map[*renderer.Document]doubt{}
	for i, p := range problems {
		if p.Warning || p.Document.Broken() || p.Rule == rule.RejectedKind || p.Rule == rule.Unchecked {
			continue
		}
		reason := f.reasonToSucceed(p)
		if reason == "" && f.InPostRenderer && predictsValidation(p) {
			if doubts[p.Document] == nil {
				doubts[p.Document] = f.doubtFromUnknownCluster(p.Document, sure)
			}
			reason = doubts[p.Document](p.Problem)
		}
		if reason != "" {
			p = asWarning(p, reason)
		}
		problems[i] = f.downgradeOldLoss(p)
	}
	return nil
}

// expires reports whether an object is a Job that Kubernetes deletes some time after it has finished.
func expires(object map[string]any) bool {
	return object["kind"] == "Job" && fieldpath.As[any](object, "spec", "ttlSecondsAfterFinished") != nil
}

// reasonToSucceed returns the reason why the operation may succeed despite an error, or "".
func (f *predictor) reasonToSucceed(p judge.Problem) string {
	phase := f.PhaseOf(p.Document)
	cannotSeeValues := f.InPostRenderer && (f.ValuesUnknown || f.Release == nil)
	switch {
	case p.Rule == rule.ImmutableField && f.isDeletedByHook(p.Document):
		return "a hook may delete it first"
	case p.Rule == rule.ImmutableField && f.ByHelm && f.client == nil && expires(f.Checker.InstalledAs(p.Document)):
		return "ttlSecondsAfterFinished may have deleted the installed Job"
	case f.IgnoresTests && isOnlyTest(p.Document) && p.Rule != rule.DuplicateKey && p.Rule != rule.DuplicateObject:
		return "the release does not depend on its tests"
	case !f.InPostRenderer && f.client == nil && !f.NoHooks && !f.ForceReplace:
		return "" // the operation is not known, so assume that every hook runs
	case phase == Never && p.Document.InCRDsFolder():
		return "this operation does not send crds/"
	case phase == Never:
		return "this operation may not run the hook"
	case p.Rule == rule.UnmergeableList && f.ForceReplace:
		return "a forced upgrade sends no patch"
	case p.Rule == rule.DuplicateKey && cannotSeeValues && judge.IsOverridable(p.Path):
		return "your values may override it on purpose"
	case p.Rule != rule.UnknownAPI:
		return ""
	case f.client == nil && f.InPostRenderer && p.Remote:
		return "the cluster may have the CRD already"
	case f.client == nil:
		return ""
	case f.client.Undiscovered(apiOf(p.Document)):
		return "the server of its API group does not answer"
	case phase == PostHook || phase == PreHook && f.hookMay(writeVerbs, anyCRD):
		return "an earlier step may add the kind"
	case f.InPostRenderer && f.Release == nil && f.InstallsCRDs() && (f.Helm == 4 || !f.Real):
		return "the chart's crds/ may not be served yet" // Helm 4 does not wait for the CRDs
	}
	return ""
}

func isOnlyTest(d *renderer.Document) bool {
	events := annotation.Hooks(d.Object())
	return events != nil &&
		!slices.ContainsFunc(events, func(event string) bool { return !strings.HasPrefix(event, "test") })
}

// isDeletedByHook reports whether a hook may delete a document's object before Helm updates it.
func (f *predictor) isDeletedByHook(d *renderer.Document) bool {
	id := f.Checker.Validator.Identify(d.Object())
	return f.ByHelm && f.PhaseOf(d) > PreHook && (f.hookMay(deleteVerbs, id) || f.isRecreatedAsHook(id))
}

// certainChecker returns a checker that knows only the CRDs that are certain to be in the cluster.
func (f *predictor) certainChecker() (judge.Checker, error) {
	options := validate.Options{
		KubeVersion: f.Cluster.Version.Value, APIVersions: f.Cluster.ExtraAPIs, Namespace: f.Namespace,
		ServerSideApply: f.Applies, FeatureGates: f.Cluster.FeatureGates,
	}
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

// A doubt is a function that returns the reason why an error in one document may not occur, or "" if it is certain.
type doubt func(validate.Problem) string

// doubtFromUnknownCluster returns the doubt for a document's errors, given that the cluster's CRDs, enabled APIs or
// version may not be known. sure is the result of certainChecker.
func (f *predictor) doubtFromUnknownCluster(d *renderer.Document, sure judge.Checker) doubt {
	always := func(reason string) doubt { return func(validate.Problem) string { return reason } }
	found, _ := sure.Each([]*renderer.Document{d})
	isOffByDefault := func(p judge.Problem) bool { return p.Exists == validate.IfEnabled }
	switch {
	case slices.ContainsFunc(found, func(p judge.Problem) bool { return p.Rule == rule.Unchecked }):
		return func(p validate.Problem) string {
			// Problems found without a schema are in the metadata, where only the rules for names vary by kind.
			isSame := func(sure judge.Problem) bool { return !sure.Warning && slices.Equal(sure.Path, p.Path) }
			if !slices.Equal(p.Path, namePath) && slices.ContainsFunc(found, isSame) {
				return ""
			}
			return "the cluster's CRD may differ"
		}
	case f.client == nil && slices.ContainsFunc(found, isOffByDefault):
		return always("the cluster may have it switched on")
	case f.Cluster.Version.Source > cluster.BuiltIn:
		return always("")
	}
	var verdicts [][]judge.Problem
	for _, version := range validate.EmbeddedVersions() {
		sure.Validator = sure.Validator.WithKubeVersion(version)
		found, _ := sure.Each([]*renderer.Document{d})
		found = slices.DeleteFunc(found, func(p judge.Problem) bool { return p.Warning || !predictsValidation(p) })
		if len(found) == 0 {
			const advice = "HELM_VALIDATE_KUBE_VERSION states the cluster's version"
			return always("Kubernetes " + version.String() + " accepts it; " + advice)
		}
		verdicts = append(verdicts, found)
	}
	everywhere := func(path validate.Path) bool {
		return !slices.ContainsFunc(verdicts, func(found []judge.Problem) bool {
			return !slices.ContainsFunc(found, func(other judge.Problem) bool { return other.Path.Overlaps(path) })
		})
	}
	// Every version refuses the document. If they have no reason in common, all the errors are kept.
	hasCommonReason := slices.ContainsFunc(verdicts[0], func(p judge.Problem) bool { return everywhere(p.Path) })
	return func(p validate.Problem) string {
		if everywhere(p.Path) || !hasCommonReason {
			return ""
		}
		return "some versions of Kubernetes accept it"
	}
}
