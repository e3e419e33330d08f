package operation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/parallel"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// This file adjusts the prediction for an applier other than the helm command. The applier is the program that sends
// the objects to the cluster, such as a Flux controller or Argo CD.

// dropUnsent removes the documents that the applier never sends, and the failures that cannot happen with this applier.
func (f *predictor) dropUnsent() {
	by := f.Applier()
	if by.Ignores != nil {
		isIgnored := func(d *renderer.Document) bool { return !d.Broken() && by.Ignores(d.Object()) }
		var sent []*renderer.Document
		for i, ignored := range parallel.Map(f.Documents, isIgnored) {
			if ignored {
				f.ignored = append(f.ignored, f.Documents[i])
			} else {
				sent = append(sent, f.Documents[i])
			}
		}
		f.Documents = sent
	}
	if !by.OnlyTemplates {
		return
	}
	f.ByHelm = false
	f.Output.Failures = slices.DeleteFunc(slices.Clone(f.Output.Failures), func(failure *renderer.Failure) bool {
		return failure.Rule == rule.LargeRelease
	})
	f.Documents = slices.DeleteFunc(slices.Clone(f.Documents), func(d *renderer.Document) bool {
		return d.InCRDsFolder() && f.SkipCRDs
	})
}

func (f *predictor) isIgnored(object map[string]any) bool {
	return f.Applier().Ignores != nil && f.Applier().Ignores(object)
}

// adjustForApplier drops, downgrades or adds problems, according to how the applier sends objects.
func (f *predictor) adjustForApplier(problems []judge.Problem) (adjusted []judge.Problem) {
	by := f.Applier()
	problems = slices.DeleteFunc(problems, func(p judge.Problem) bool {
		// The server advises a different form of finalizer name, but the applier dictates that name.
		isAboutFinalizers := p.Rule == rule.ServerWarning && p.Path.Field() == "finalizers"
		return isAboutFinalizers && applier.OwnsFinalizers(p.Document.Object())
	})
	if !by.IsController {
		return problems
	}
	for _, p := range problems {
		object := p.Document.Object()
		isRepeat := p.Rule == rule.DuplicateKey || p.Rule == rule.DuplicateObject
		switch {
		case p.Rule == rule.ImmutableField && f.avoidsUpdate(object):
			continue
		case p.Rule == rule.ImmutableField && p.Document.Head().Kind == "Job" && by.RerunHint != "":
			p.Hint = "keep the installed value, or " + by.RerunHint
		case p.Rule == rule.MissingField && f.isPartial(object):
			continue
		case !p.Warning && f.isMissingFromCluster(p):
			p = asWarning(p, "another part of the repository may add it")
		case p.Rule == rule.WrongType && by.DecodesObjects:
			p.Warning = false
		case p.Rule == rule.DuplicateObject && by.LastCopyWins:
			p.Warning = true
		case isRepeat && p.Warning && by.RefusesRepeats && f.isPostRendered(p.Document):
			p.Warning = false
			p.Hint = by.Name + " reads each release with kustomize, which refuses duplicates"
		case !p.Warning && f.BuildMetadata != "" && strings.Contains(textAt(object, p.Path), "+"+f.BuildMetadata):
			p.Hint = by.Name + ` adds a + and a revision to the chart's version; pass it through replace "+" "_"`
		}
		adjusted = append(adjusted, p)
	}
	if by.UsesLastApplied {
		adjusted = append(adjusted, f.tooLargeToAnnotate()...)
	}
	return adjusted
}

func textAt(object map[string]any, path validate.Path) string {
	text, _ := fieldpath.Text(path.At(object))
	return text
}

// isMissingFromCluster reports whether a problem says that the cluster or the cluster file lacks
// a namespace, class or CRD.
func (f *predictor) isMissingFromCluster(p judge.Problem) bool {
	if p.Rule != rule.UnknownAPI || f.Cluster.APIs().Source == cluster.BuiltIn {
		return p.Rule == rule.NotInCluster
	}
	group := apiOf(p.Document).Group()
	inGroup := func(api string) bool { return strings.HasPrefix(api, group+"/") }
	return strings.Contains(group, ".") && !slices.ContainsFunc(f.Cluster.Version.Value.APIs(), inGroup)
}

// avoidsUpdate reports whether the applier recreates or skips an object that cannot be updated.
func (f *predictor) avoidsUpdate(object map[string]any) bool {
	return f.Recreate || slices.ContainsFunc(f.Applier().NoUpdate, func(m applier.Marker) bool { return m.On(object) })
}

func (f *predictor) appliesOnServer(object map[string]any) bool {
	by := f.Applier()
	return by.ServerSide.On(object) || f.ServerSide == "true" && !by.ClientSide.On(object)
}

// replaces reports whether the applier sends a whole object in place of the live one.
func (f *predictor) replaces(object map[string]any) bool {
	return f.ForceReplace || f.Applier().Replace.On(object)
}

// reinstallRenamedChart turns an upgrade into an uninstall and an install, if the chart has a new name and the applier
// reinstalls such charts. It returns warnings about the data that the uninstall deletes. Existing objects then get no
// dry run, because the cluster still has their old versions.
func (f *predictor) reinstallRenamedChart() []*renderer.Failure {
	before := f.Stored.Chart.Metadata.Name
	if !f.Applier().ReinstallsRenamedChart || before == "" || f.Release == nil || f.Release.Index.Name() == before {
		return nil
	}
	deletions := f.removedObjects(nil)
	plan := *f.Plan
	plan.Installed = nil
	f.Plan = &plan
	f.reinstalls = true
	return deletions
}

// isPartial reports whether an object may be a patch to one that exists, and so lack required fields.
func (f *predictor) isPartial(object map[string]any) bool {
	return f.appliesOnServer(object) && (f.NoValidation || f.Applier().NoValidation.On(object))
}

// tooLargeToAnnotate reports the objects that a client-side apply cannot copy into its last-applied annotation.
func (f *predictor) tooLargeToAnnotate() (problems []judge.Problem) {
	const limit = apivalidation.TotalAnnotationSizeLimitB
	for _, d := range f.Documents {
		// JSON can be longer than its YAML, as it escapes more.
		if len(d.Text) < limit/2 || d.Broken() || f.Checker.Skips(d) {
			continue
		}
		object := d.Object()
		copied, _ := json.Marshal(object) // a decoded document always encodes
		if len(copied) <= limit || f.appliesOnServer(object) || f.replaces(object) {
			continue
		}
		message := fmt.Sprintf("%s takes %d KiB, and %s copies it into an annotation that holds %d",
			d, (len(copied)+1023)>>10, f.Applier().Name, limit>>10)
		problems = append(problems, judge.Problem{Document: d, Remote: true, Problem: validate.Problem{
			Rule: rule.InvalidValue, Path: kindPath, Message: message,
			Hint: f.Applier().ServerSideHint,
		}})
	}
	return problems
}
