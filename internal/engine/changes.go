package engine

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"sync"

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

// isComplete reports whether all of the job's objects are known. Otherwise one that failed would seem to be deleted.
func (r *run) isComplete(result judge.Result) bool {
	return !slices.ContainsFunc(slices.Concat(result.Failures, r.failures), operation.IsFatal) &&
		!slices.ContainsFunc(result.Documents, (*renderer.Document).Broken)
}

// checkLosses adds the warnings about what the operation loses without failing.
func (r *run) checkLosses(result *judge.Result) {
	by := r.Operation.Applier()
	rendersAtEachSync := by.OnlyTemplates && result.Release != nil
	if r.transitions == nil || len(r.plan.Installed) == 0 && !rendersAtEachSync || !r.isComplete(*result) {
		return
	}
	release := result.Release
	if len(r.Input.Manifests) > 0 {
		release = nil // Helm may have had other values than we have
	}
	r.panics.Run(func() {
		result.Failures = append(result.Failures, plan.Losses(r.transitions(), release, by)...)
		if earlier := r.installedRelease(); earlier != nil && release != nil {
			plan.ExplainUnusedValues(result.Failures, plan.Revision{Release: earlier, Documents: r.plan.Installed},
				plan.Revision{Release: release, Documents: result.Documents})
		}
	})
}

// installedRelease returns the release that rendered the installed documents, or nil if they were only read.
func (r *run) installedRelease() *renderer.Release {
	if i := slices.IndexFunc(r.plan.Installed, (*renderer.Document).Rendered); i >= 0 {
		return r.plan.Installed[i].Release()
	}
	return nil
}

// addPlan adds to a report what the operation changes.
func (r *run) addPlan(report *finding.Report, result judge.Result) {
	if !r.isComplete(result) {
		name := cmp.Or(r.Input.String(), "a part of the repository")
		text := "the plan leaves out " + name + ", which has to be fixed first"
		report.Notes = append(report.Notes, finding.Note{Text: text, Urgent: true})
		return
	} else if r.transitions == nil {
		return
	}
	c := plan.Case{Transitions: r.transitions(), Earlier: r.earlierRevision(result.Release)}
	c.Now = plan.Revision{Documents: result.Documents, ReadFile: textReader(r.Files)}
	if len(r.Input.Manifests) == 0 {
		c.Now.Release = result.Release
	}
	rerenderInstalled(&c)
	r.secrets.AddDocuments(c.Earlier.Documents)
	for _, t := range c.Transitions {
		r.secrets.AddObject(t.Live)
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
		earlier.ReadFile = textReader(r.Previous.Files)
		for _, variables := range r.Previous.Private {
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

// rerenderInstalled renders the earlier chart as an upgrade, so that a plan does not show what only the first upgrade
// changes. A template may ask whether it is one, or hold the checksum of a password that lookup keeps from then on.
func rerenderInstalled(c *plan.Case) {
	earlier, now := c.Earlier.Release, c.Now.Release
	mayDependOnVerb := func(t operation.Transition) bool {
		if t.Before == nil || !t.Before.Rendered() || t.After != nil && t.After.Text == t.Before.Text {
			return false
		}
		return strings.Contains(t.Before.Source().Text, ".Release.Is") ||
			strings.Contains(t.Before.Text, "checksum") && slices.ContainsFunc(c.Earlier.Documents, redact.HoldsSecret)
	}
	if now == nil || !now.Options.Upgrade || c.Earlier.Documents == nil ||
		!slices.ContainsFunc(c.Transitions, mayDependOnVerb) {
		return
	}
	options := now.Options
	options.Revision = 1 // a chart that prints the revision changes with every upgrade
	upgraded, err := (&renderer.Chart{Index: earlier.Index}).Release(earlier.UserValues, options)
	if err != nil {
		return
	}
	output := upgraded.Render()
	if slices.ContainsFunc(output.Failures, operation.IsFatal) {
		return
	}
	c.Earlier.Release, c.Earlier.Documents = upgraded, output.Documents
	for i, t := range c.Transitions {
		isSame := func(d *renderer.Document) bool { return t.Before != nil && d.Head() == t.Before.Head() }
		if n := slices.IndexFunc(output.Documents, isSame); n >= 0 {
			c.Transitions[i].Before = output.Documents[n]
		}
	}
}

func textReader(files fs.FS) func(string) string {
	return func(name string) string {
		content, _ := vfs.ReadFile(files, name, vfs.MaxManifests) // a file that is missing has no lines
		return string(content)
	}
}
