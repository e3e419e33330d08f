package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// This file has what differs when Flux or Argo CD, and not Helm's CLI, applies the documents.

// asApplied leaves of a case what the applier sends.
func (r *run) asApplied(c operation.Case) operation.Case {
	if r.Operation.By != operation.ArgoCD {
		return c
	}
	c.ByHelm = false
	c.Failures = slices.DeleteFunc(slices.Clone(c.Failures), func(f *renderer.Failure) bool { return f.Rule == rule.LargeRelease })
	c.Documents = slices.DeleteFunc(slices.Clone(c.Documents), func(d *renderer.Document) bool {
		return d.InCRDsFolder() && r.Operation.SkipCRDs || strings.Contains(d.Text, "helm.sh/hook") && isIdleInArgoCD(d.Object())
	})
	return c
}

// isIdleInArgoCD recognises the hooks of Helm's that Argo CD has no phase for.
func isIdleInArgoCD(object map[string]any) bool {
	events := validate.Hooks(object)
	return events != nil && argoAnnotation(object, "hook") == "" && !slices.ContainsFunc(events, func(event string) bool {
		return !strings.HasPrefix(event, "test") && !strings.HasSuffix(event, "-rollback")
	})
}

func argoAnnotation(object map[string]any, name string) string {
	return fieldpath.As[string](object, "metadata", "annotations", "argocd.argoproj.io/"+name)
}

// hasSyncOption reads an object's own options for Argo CD.
func hasSyncOption(object map[string]any, option string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(argoAnnotation(object, "sync-options"), " ", ""), ","), option)
}

// applierProblems returns the problems of a result as the applier meets them.
func (r *run) applierProblems(result judge.Result) (problems []judge.Problem) {
	for _, p := range result.Problems {
		if isAboutArgoFinalizer(p) {
			continue
		} else if r.Operation.By == operation.HelmCLI {
			problems = append(problems, p)
			continue
		}
		switch by, object := r.Operation.By, p.Document.Object(); {
		case p.Rule == rule.ImmutableField && r.avoidsUpdate(object):
			continue
		case by == operation.ArgoCD && p.Rule == rule.MissingField && r.isPartial(object):
			continue
		case !p.Warning && r.missesInClusterFile(p):
			p.Warning, p.Message = true, p.Message+" (another part of the repository may add it)"
		case by == operation.ArgoCD && p.Rule == rule.DuplicateObject:
			p.Warning = true // the last one wins
		case by == operation.FluxHelm && p.Warning && (p.Rule == rule.DuplicateKey || p.Rule == rule.DuplicateObject) && !p.Document.InCRDsFolder() && validate.Hooks(object) == nil:
			p.Warning, p.Hint = false, "Flux reads each release with kustomize, which refuses that"
		}
		problems = append(problems, p)
	}
	if r.Operation.By == operation.ArgoCD {
		problems = append(problems, r.tooLargeToAnnotate(result)...)
	}
	return problems
}

// missesInClusterFile reports whether a problem is the want of a namespace, a class or a CRD in a saved cluster.
func (r *run) missesInClusterFile(p judge.Problem) bool {
	if p.Rule != rule.UnknownAPI || r.Cluster.APIs().Source != cluster.Settings {
		return p.Rule == rule.NotInCluster
	}
	group := cluster.APIOf(p.Document.Object()).Group()
	return strings.Contains(group, ".") && !slices.ContainsFunc(r.Cluster.Version.Value.APIs(), func(api string) bool { return strings.HasPrefix(api, group+"/") })
}

// isAboutArgoFinalizer recognises the server's advice to rename a finalizer that Argo CD has named.
func isAboutArgoFinalizer(p judge.Problem) bool {
	return p.Rule == rule.ServerWarning && p.Path.Field() == "finalizers" &&
		!slices.ContainsFunc(fieldpath.As[[]any](p.Document.Object(), "metadata", "finalizers"), func(name any) bool {
			return !strings.Contains(fieldpath.As[string](name), ".argocd.argoproj.io")
		})
}

// avoidsUpdate reports whether the applier deletes an object that it cannot update, or leaves it alone.
func (r *run) avoidsUpdate(object map[string]any) bool {
	switch r.Operation.By {
	case operation.ArgoCD:
		return r.Operation.Recreate || argoAnnotation(object, "hook") != "" || hasSyncOption(object, "Force=true")
	case operation.FluxKustomize:
		return r.Operation.Recreate || tellsFlux(object, "force", "enabled") ||
			tellsFlux(object, "ssa", "IfNotPresent") || tellsFlux(object, "ssa", "Ignore") || tellsFlux(object, "reconcile", "disabled")
	}
	return false
}

// tellsFlux reports whether an object has a setting for Flux, as an annotation or a label.
func tellsFlux(object map[string]any, name, value string) bool {
	return slices.ContainsFunc([]string{"annotations", "labels"}, func(field string) bool {
		return strings.EqualFold(fieldpath.As[string](object, "metadata", field, "kustomize.toolkit.fluxcd.io/"+name), value)
	})
}

func (r *run) appliesOnServer(object map[string]any) bool {
	return hasSyncOption(object, "ServerSideApply=true") || r.Operation.ServerSide == "true" && !hasSyncOption(object, "ServerSideApply=false")
}

// isPartial reports whether an object may be a patch to one that exists.
func (r *run) isPartial(object map[string]any) bool {
	return r.appliesOnServer(object) && (r.Operation.NoValidation || hasSyncOption(object, "Validate=false"))
}

// tooLargeToAnnotate finds the objects that a client-side apply cannot copy into its annotation.
func (r *run) tooLargeToAnnotate(result judge.Result) (problems []judge.Problem) {
	const limit = apivalidation.TotalAnnotationSizeLimitB
	for _, d := range result.Documents {
		// JSON can be longer than its YAML, as it escapes more.
		if len(d.Text) < limit/2 || d.Broken() || result.Checker.Skips(d) {
			continue
		}
		object := d.Object()
		copied, _ := json.Marshal(object) // it was decoded to be JSON
		if len(copied) <= limit || r.appliesOnServer(object) || r.Operation.ForceReplace || hasSyncOption(object, "Replace=true") {
			continue
		}
		problems = append(problems, judge.Problem{Document: d, Remote: true, Problem: validate.Problem{
			Rule: rule.InvalidValue, Path: fieldpath.New("kind"),
			Message: fmt.Sprintf("%s takes %d KiB, and Argo CD copies it into an annotation that holds %d", d, (len(copied)+1023)>>10, limit>>10),
			Hint:    "add ServerSideApply=true to the Application's syncOptions",
		}})
	}
	return problems
}
