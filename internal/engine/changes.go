package engine

import (
	"cmp"
	"io/fs"
	"slices"
	"sync"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/engine/judge"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/engine/plan"
	"helm-validate/internal/engine/redact"
	"helm-validate/internal/finding"
	"helm-validate/internal/inspect"
	"helm-validate/internal/rerender"
	"helm-validate/renderer"
)

// isComplete reports whether all of the job's objects were rendered and parsed. Callers check this before comparing
// revisions, because an object that failed to render would seem to be deleted.
func (r *run) isComplete(result judge.Result) bool {
	return !slices.ContainsFunc(slices.Concat(result.Failures, r.failures), operation.IsFatal) &&
		!slices.ContainsFunc(result.Documents, (*renderer.Document).Broken)
}

// checkLosses adds warnings about what the operation loses although it succeeds, such as a password that is replaced
// by a new random one.
func (r *run) checkLosses(result *judge.Result) {
	by := r.Operation.Applier()
	rendersAtEachSync := by.OnlyTemplates && result.Release != nil
	if r.transitions == nil || len(r.plan.Installed) == 0 && !rendersAtEachSync || !r.isComplete(*result) {
		return
	}
	r.panics.Run(func() {
		result.Failures = append(result.Failures, plan.Losses(r.transitions(), r.ownRelease(*result), by)...)
	})
}

// ownRelease returns the release from which helm-validate rendered the documents. It returns nil if Helm rendered
// them, because Helm may have used other values.
func (r *run) ownRelease(result judge.Result) *renderer.Release {
	if r.mode() != rendersChart {
		return nil
	}
	return result.Release
}

// explainMovedValues handles the user's values that the installed version of the chart reads and the new version does
// not. It adds to their findings the keys that those values have probably moved to.
func (r *run) explainMovedValues(findings []finding.Finding, result judge.Result) {
	earlier := plan.Revision{Release: r.installedRelease(), Documents: r.plan.Installed}
	now := plan.Revision{Release: r.ownRelease(result), Documents: result.Documents}
	if earlier.Release != nil && now.Release != nil && r.isComplete(result) {
		r.panics.Run(func() { plan.ExplainMovedValues(findings, earlier, now) })
	}
}

// installedRelease returns the release that rendered the installed documents, or nil if they were only read.
func (r *run) installedRelease() *renderer.Release {
	if i := slices.IndexFunc(r.plan.Installed, (*renderer.Document).Rendered); i >= 0 {
		return r.plan.Installed[i].Release()
	}
	return nil
}

// skipsObjects reports whether a failure means that some of the job's objects are missing, because a chart or another
// source could not be rendered.
func skipsObjects(f *renderer.Failure) bool {
	return f.Rule == rule.UncheckedChart || f.Rule == rule.UncheckedSource
}

// warmUpPlan starts, on another core, the work on a release that a plan will need. The release may be nil.
func (r *run) warmUpPlan(release *renderer.Release) {
	if r.Checks.Plan && release != nil {
		r.background.Go(func() { r.secrets.WarmUp(release) })
		r.background.Go(func() { release.Index.Warm(nil) })
	}
}

// addPlan adds to a report what the operation changes.
func (r *run) addPlan(report *finding.Report, result judge.Result) {
	isComplete := r.isComplete(result)
	if !isComplete || slices.ContainsFunc(slices.Concat(result.Failures, r.failures), skipsObjects) {
		report.Unplanned++
	}
	if !isComplete {
		name := cmp.Or(r.Input.String(), "a part of the repository")
		text := "the plan leaves out " + name + ", which has to be fixed first"
		report.Notes = append(report.Notes, finding.Note{Text: text, Urgent: true})
		return
	} else if r.transitions == nil {
		return
	}
	c := plan.Case{Transitions: r.transitions(), Applier: r.Operation.Applier()}
	c.Earlier = r.earlierRevision(result.Release)
	c.Now = plan.Revision{
		Release: r.ownRelease(result), Documents: result.Documents, ReadFile: textReader(r.Files), Build: r.Build,
	}
	c.AssumeUpgraded()
	for _, t := range c.Transitions {
		r.secrets.AddObject(t.Live)
		if t.Before != nil {
			r.secrets.AddDocuments([]*renderer.Document{t.Before})
		}
	}
	c.Now.Redactor = sync.OnceValue(func() *redact.Redactor { return r.redactor(result, nil, true) })
	c.Earlier.Redactor = sync.OnceValue(func() *redact.Redactor {
		now := c.Now.Redactor() // it collects the secrets that both revisions share
		if c.Earlier.Release == nil {
			return now
		}
		output := renderer.Output{Documents: r.plan.Installed}
		return r.secrets.Redactor(redact.Subject{Release: c.Earlier.Release, Output: output, ShowsValues: true})
	})
	report.Changes, report.Effects = plan.Make(c)
}

// earlierRevision returns what is known of the inputs of the installed release, and collects their secrets.
func (r *run) earlierRevision(now *renderer.Release) (earlier plan.Revision) {
	if r.Previous != nil {
		earlier.ReadFile, earlier.Build = textReader(r.Previous.Files), r.Previous.Build
		for _, variables := range r.Previous.SecretValues {
			r.secrets.AddVariables(variables)
		}
	}
	if earlier.Release = r.installedRelease(); earlier.Release != nil {
		if r.PostRenderer == nil {
			earlier.Documents = r.plan.Installed
		}
	} else if version := r.plan.Stored.Chart.Metadata.Version; version != "" && now != nil {
		layer := chartindex.Layer{Values: r.plan.Stored.Config, Revision: r.plan.Revision - 1}
		stored := &renderer.Values{Merged: layer.Values, Layers: []chartindex.Layer{layer}}
		earlier.Release, _ = rerender.WithValues(now, stored) // without it, the causes are not known
		earlier.StoredVersion = version
	}
	if earlier.Release != nil {
		r.secrets.AddValues(earlier.Release.Values())
		r.secrets.AddFlags(inspect.FlagTexts(earlier.Release.UserValues))
	}
	return earlier
}

func textReader(files fs.FS) func(string) string {
	return func(name string) string {
		content, _ := vfs.ReadFile(files, name, vfs.MaxManifests) // a file that is missing has no lines
		return string(content)
	}
}
