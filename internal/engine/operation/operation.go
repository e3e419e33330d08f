// Package operation predicts what a helm install or upgrade does with a set of documents.
//
// [Resolve] reads the release's history and returns a [Plan]. [Plan.Predict] checks the documents
// offline, sends them as dry runs if there is a cluster, and combines the two results.
package operation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"helm-validate/internal/applier"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/cluster"
	"helm-validate/internal/finding"
	"helm-validate/renderer"
)

// A Verb is what Helm is told to do.
type Verb int

// These are the verbs. Either means helm upgrade --install.
const (
	Either Verb = iota
	Install
	Upgrade
)

// An Operation is a Helm command, with the flags that change what it sends.
type Operation struct {
	Release, Namespace string
	Verb               Verb
	// By is the applier: the program that sends the objects to the cluster, such as a Flux controller. It is
	// nil for the helm command.
	By *applier.Applier
	// These are options of appliers other than Helm. Prune deletes the objects that are no longer rendered, Recreate
	// replaces the objects that cannot be updated, and NoValidation accepts partial objects.
	Prune, Recreate, NoValidation bool
	// NoDefaultNamespace is set if the applier refuses a namespaced object that names no namespace. MayGetNamespace is
	// set if such an object may still get a namespace from a setting that we cannot see.
	NoDefaultNamespace, MayGetNamespace bool
	// StorageNamespace, if set, replaces Namespace as the place of the release's history.
	StorageNamespace string
	// BuildMetadata, if set, is what the applier puts after a + in the chart's version.
	BuildMetadata string
	// PostRenderStrategy says whether the applier's own post-renderer reads the hooks.
	PostRenderStrategy PostRenderStrategy
	// IgnoresTests is set if the applier never runs the chart's tests, or ignores their result.
	IgnoresTests bool
	// OnUpgrade holds the options for an upgrade, if the applier configures installs and upgrades separately.
	OnUpgrade UpgradeOptions
	// InPostRenderer is set if the program runs as a post-renderer. An error then blocks Helm, so anything
	// uncertain is only a warning.
	InPostRenderer bool
	// Real is set if Helm is about to change the cluster. It is not set for helm template.
	Real bool
	// ValuesUnknown is set in a post-renderer that cannot read all the values that Helm was given.
	ValuesUnknown bool

	// These are Helm's flags of the same names.
	ReuseValues, ResetValues, ResetThenReuseValues bool
	TakeOwnership, ForceConflicts, ForceReplace    bool
	NoHooks, SkipCRDs, CreateNamespace             bool
	SkipValuesSchema                               bool
	// ServerSide says whether to use server-side apply: "true" or "false". Any other text lets Helm 4 decide.
	ServerSide string
	// Wait is the value of --wait, which in Helm 4 can be the name of a strategy. [Operation.Waits] interprets it.
	Wait                           string
	WaitForJobs, RollbackOnFailure bool

	// NoDryRun is set if the cluster may be read, but must not be sent dry runs.
	NoDryRun bool
}

// UpgradeOptions replace the fields of the same names in an [Operation] that turns out to be an upgrade.
type UpgradeOptions struct {
	// IsSet is false if the operation's own fields apply to an upgrade too.
	IsSet bool

	ReuseValues, TakeOwnership, ForceReplace bool
	NoHooks, SkipValuesSchema                bool
	// ReplacesCRDs is set if the upgrade updates the CRDs in the chart's crds/.
	ReplacesCRDs bool
	// ServerSide says whether to use server-side apply: "true" or "false". Any other text keeps the
	// method of the last revision.
	ServerSide string
}

// Applier returns the program that sends the objects.
func (o Operation) Applier() *applier.Applier { return cmp.Or(o.By, applier.HelmCLI) }

// A Plan is an operation, together with what follows from the release's history.
type Plan struct {
	Operation
	// Helm is the major version of Helm: 3 or 4.
	Helm int
	// Install and Upgrade are both set if it is not known which of the two will happen.
	Install, Upgrade bool
	// Revision is the number of the revision that an upgrade creates, or 0 if that is not known.
	Revision int
	// Applies is set if Helm uses server-side apply.
	Applies bool
	// Installed holds the documents that an upgrade starts from. Stored is the release record that they were read from,
	// if they came from the cluster.
	Installed []*renderer.Document
	Stored    cluster.Release

	// Failures are the reasons why Helm would not start the operation.
	Failures []*renderer.Failure
	Notes    []finding.Note

	// storedRevision is the number of the revision in Stored, or 0 if none was read from the cluster.
	storedRevision int
	// historyUnknown is set if the release may already own objects that we do not know of.
	historyUnknown bool
}

// Resolve decides whether an operation is an install or an upgrade. installed holds the documents that the user
// says are installed. If it is nil and there is a client, they are read from the cluster.
func Resolve(ctx context.Context, o Operation, helm int, client *cluster.Client, installed []*renderer.Document) Plan {
	if o.Real && client != nil {
		installed = nil // Helm uses the cluster's history, whatever the settings say
	}
	p := Plan{Operation: o, Helm: helm, Installed: installed}
	if o.Release != "" && chartutil.ValidateReleaseName(o.Release) != nil {
		p.refuse(fmt.Sprintf("%q is not a valid release name", o.Release),
			"use at most 53 lower-case letters, digits, dashes and dots")
		client = nil // such a release has no history
	}
	switch {
	case installed != nil:
		p.Upgrade = true
	case o.Verb == Install:
		p.Install = true
	case client == nil, !o.Applier().KeepsHistory:
		p.guess(o.InPostRenderer)
	case o.InPostRenderer && o.Release == "":
		p.noteUnreadHistory(": that needs --name and --namespace among the post-renderer's arguments")
	default:
		if err := p.readHistory(ctx, client); err != nil {
			p.noteUnreadHistory(", so it may be installed already: " + err.Error())
		}
	}
	p.Applies = p.usesServerSide()
	if o.OnUpgrade.IsSet && p.Upgrade && !p.Install {
		p.useUpgradeOptions()
	}
	return p
}

func (p *Plan) usesServerSide() bool {
	return p.Helm == 4 && (p.ServerSide == "true" || p.ServerSide != "false" && p.appliesByDefault())
}

func (p *Plan) useUpgradeOptions() {
	options := p.OnUpgrade
	// If the upgrade has no option and no revision was read, keep the install's option, which says how
	// the last revision was sent.
	if options.ServerSide != "" || p.storedRevision > 0 {
		p.ServerSide = options.ServerSide
	}
	p.Applies = p.usesServerSide()
	p.ForceReplace = options.ForceReplace && !p.Applies
	p.ReuseValues = options.ReuseValues
	p.ResetValues = !options.ReuseValues
	p.TakeOwnership = options.TakeOwnership
	p.NoHooks = options.NoHooks
	p.SkipValuesSchema = options.SkipValuesSchema
}

func (p *Plan) noteUnreadHistory(details string) {
	p.Notes = append(p.Notes, finding.Note{Text: "the release's history was not read" + details, Urgent: true})
	p.guess(true)
}

// guess completes a plan without the release's history. It assumes an install, unless the verb is Upgrade. If cautious
// is true, it also allows for an upgrade of unknown objects.
func (p *Plan) guess(cautious bool) {
	p.Install = p.Verb != Upgrade
	p.Upgrade = cautious
	p.historyUnknown = cautious
}

// appliesByDefault reports whether Helm 4 uses server-side apply without a flag. An upgrade uses the same method as the
// last revision. If that is not known, it assumes a client-side patch, with which the server refuses fewer objects.
func (p *Plan) appliesByDefault() bool {
	if p.storedRevision > 0 {
		return p.Stored.ApplyMethod == "ssa"
	}
	return !p.historyUnknown
}

func (p *Plan) readHistory(ctx context.Context, client *cluster.Client) (err error) {
	history, err := client.History(ctx, p.name(), cmp.Or(p.StorageNamespace, p.Namespace))
	if err != nil {
		return err
	} else if len(history) == 0 || history[len(history)-1].Status == "uninstalled" {
		p.Install = true
		return nil
	}
	last := history[len(history)-1]
	if strings.HasPrefix(last.Status, "pending") && !p.Applier().IsController { // a controller unlocks the release
		const message = "revision %d of the release is %s, so Helm refuses to start another operation"
		p.refuse(fmt.Sprintf(message, last.Number, last.Status),
			"wait for it; if it was interrupted, helm rollback ends it")
	}
	// An upgrade starts from the last deployed revision or, if there is none, from the last revision.
	current := last
	for _, revision := range history {
		if revision.Status == "deployed" {
			current = revision
		}
	}
	if p.Stored, err = current.Release(); err != nil {
		return err
	}
	p.Upgrade = true
	// The digest after the + in the next chart version is not known here. Use the installed version's digest, so as not
	// to predict changes that may not happen.
	if _, installed, has := strings.Cut(p.Stored.Chart.Metadata.Version, "+"); has && p.BuildMetadata != "" {
		p.BuildMetadata = installed
	}
	p.Revision = last.Number + 1
	p.storedRevision = current.Number
	installed := renderer.ReadStream(&renderer.File{Text: p.Stored.Manifest})
	p.Installed = slices.DeleteFunc(installed, (*renderer.Document).Broken)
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

// InstallsCRDs reports whether the operation sends the chart's crds/, which helm upgrade never does.
func (p *Plan) InstallsCRDs() bool { return p.Install && !p.SkipCRDs || p.updatesCRDs() }

// updatesCRDs reports whether the chart's crds/ replaces the CRDs that the cluster has.
func (p *Plan) updatesCRDs() bool {
	return p.appliesCRDsAsManifests() || p.Upgrade && p.OnUpgrade.ReplacesCRDs
}

// appliesCRDsAsManifests reports whether the applier gets crds/ from helm template, like any other output.
func (p *Plan) appliesCRDsAsManifests() bool { return p.Applier().OnlyTemplates && !p.SkipCRDs }
