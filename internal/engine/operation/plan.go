package operation

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A Plan is an operation, with what the release's history makes of it.
type Plan struct {
	Operation
	Helm int
	// Both are set if it cannot be told which it will be.
	Install, Upgrade bool
	// Revision is 0 if it is not known.
	Revision int
	// Applies is set if Helm uses server-side apply.
	Applies bool
	// Installed are the documents that an upgrade starts from, and Stored is their revision
	// as the cluster has it.
	Installed []*renderer.Document
	Stored    cluster.Release

	// Failures keep Helm from starting at all.
	Failures []*renderer.Failure
	Notes    []finding.Note

	storedRevision int
	// blind is set if an upgrade may find objects of its own that are not known.
	blind bool
}

// Resolve settles what an operation is. What is installed comes from the user, or else from
// the cluster if there is a client.
func Resolve(ctx context.Context, o Operation, helm int, client *cluster.Client, installed []*renderer.Document) Plan {
	if o.Real && client != nil {
		installed = nil // Helm goes by the cluster, whatever a setting says
	}
	p := Plan{Operation: o, Helm: helm, Installed: installed}
	if o.Release != "" && chartutil.ValidateReleaseName(o.Release) != nil {
		p.refuse(fmt.Sprintf("%q is not a valid release name", o.Release), "use at most 53 lower-case letters, digits, dashes and dots")
		client = nil // it has no history
	}
	switch {
	case installed != nil:
		p.Upgrade = true
	case o.Verb == Install:
		p.Install = true
	case client == nil:
		p.guess(o.InPostRenderer)
	case o.InPostRenderer && o.Release == "":
		text := "the release's history was not read: that needs --name and --namespace among the post-renderer's arguments"
		p.Notes = append(p.Notes, finding.Note{Text: text, Urgent: true})
		p.guess(true)
	default:
		if err := p.readHistory(ctx, client); err != nil {
			p.Notes = append(p.Notes, finding.Note{Text: "the release's history was not read, so it may be installed already: " + err.Error(), Urgent: true})
			p.guess(true)
		}
	}
	p.Applies = helm == 4 && (o.ServerSide == "true" || o.ServerSide != "false" && p.appliesByDefault())
	return p
}

// guess is for an operation whose history is not known. It is an install, unless caution is called for.
func (p *Plan) guess(cautious bool) {
	p.Install, p.Upgrade, p.blind = p.Verb != Upgrade, cautious, cautious
}

// appliesByDefault follows Helm 4, whose upgrade sends objects as the last revision did.
// Where that is not known, a post-renderer takes the way that refuses less.
func (p *Plan) appliesByDefault() bool {
	if p.storedRevision > 0 {
		return p.Stored.ApplyMethod == "ssa"
	}
	return !p.blind
}

func (p *Plan) readHistory(ctx context.Context, client *cluster.Client) (err error) {
	history, err := client.History(ctx, p.name(), p.Namespace)
	if err != nil {
		return err
	} else if len(history) == 0 || history[len(history)-1].Status == "uninstalled" {
		p.Install = true
		return nil
	}
	last := history[len(history)-1]
	if strings.HasPrefix(last.Status, "pending") {
		p.refuse(fmt.Sprintf("revision %d of the release is %s, so Helm starts no other operation", last.Number, last.Status),
			"wait for it; if it was interrupted, helm rollback ends it")
	}
	// An upgrade starts from the last revision that worked or, if none did, from the last.
	current := last
	for _, revision := range history {
		if revision.Status == "deployed" {
			current = revision
		}
	}
	if p.Stored, err = current.Release(); err != nil {
		return err
	}
	p.Upgrade, p.Revision, p.storedRevision = true, last.Number+1, current.Number
	p.Installed = slices.DeleteFunc(renderer.ReadStream(&renderer.File{Text: p.Stored.Manifest}), (*renderer.Document).Broken)
	return nil
}

func (p *Plan) refuse(message, hint string) {
	p.Failures = append(p.Failures, &renderer.Failure{Rule: rule.InvalidRelease, Message: message, Hint: hint})
}

func (p *Plan) name() string { return cmp.Or(p.Release, "release-name") }

func (p *Plan) namespace() string { return cmp.Or(p.Namespace, "default") }

// KeepsOldDefaults reports whether the installed chart's defaults replace those of the new chart.
func (p *Plan) KeepsOldDefaults() bool {
	return p.storedRevision > 0 && p.ReuseValues && !p.ResetValues
}

// Values adds to the user's values those that Helm reuses.
func (p *Plan) Values(given *renderer.Values) *renderer.Values {
	switch {
	case p.storedRevision == 0 || p.ResetValues:
		return given
	case p.ReuseValues:
		defaults := map[string]any{} // not nil, even if the installed chart has none
		maps.Copy(defaults, p.Stored.Chart.Values)
		return given.Reusing(p.storedRevision, p.Stored.Config, defaults)
	case p.ResetThenReuseValues || given == nil || len(given.Merged) == 0:
		return given.Reusing(p.storedRevision, p.Stored.Config, nil)
	}
	return given
}

// InstallsCRDs reports whether Helm sends the chart's crds/, which an upgrade never does.
func (p *Plan) InstallsCRDs() bool { return p.Install && !p.SkipCRDs }
