package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"helm-validate/internal/cli/helmcall"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source"
	"helm-validate/renderer"
)

// command is nil, and then has no flags, if Helm cannot be seen.
func (i invocation) command() *helmcall.Command {
	if i.caller == nil {
		return nil
	}
	return i.caller.Command
}

func (i invocation) chartOfCaller() string {
	if i.command() == nil {
		return ""
	}
	return i.caller.Chart
}

// postRenderSettings adds to our own settings those of the Helm that runs us. Beside an
// error it returns all that could be read.
func (i invocation) postRenderSettings(scope configScope) (*options, error) {
	o, err := i.settingsIn(source.Folder(engine.Input{Chart: i.chartOfCaller()}), scope)
	if err == nil && source.IsChartFolder(o.chart) {
		o, err = i.settingsIn(o.chart, scope)
	}
	o.operation.InPostRenderer, o.operation.Verb = true, operation.Install
	if helm := i.command(); helm != nil {
		o.follow(helm)
	} else {
		o.followOwnArguments()
	}
	return o, err
}

// followOwnArguments is for a Helm whose command line cannot be seen. If our own arguments name a
// cluster, this is a real install or upgrade there. Otherwise it is taken for an install anywhere.
func (o *options) followOwnArguments() {
	op := &o.operation
	op.ValuesUnknown = true
	for _, name := range helmFlagNames {
		if strings.HasPrefix(name, "kube") && o.origins[name] != fromFlag {
			o.flags.Lookup(name).Changed = false
		}
	}
	if o.helmFlag("kubeconfig")+o.helmFlag("kube-context")+o.helmFlag("kube-apiserver") == "" {
		return
	}
	op.Real, op.Verb = true, operation.Either
	if o.origins["namespace"] == unset {
		op.Release = "" // its history could be that of a release in another namespace
	}
}

// follow takes over the flags of Helm's command.
func (o *options) follow(helm *helmcall.Command) {
	op := &o.operation
	// Helm's --dry-run=server would send nothing, and is meant to show what would happen.
	op.Real = helm.Verb != "template" && slices.Contains([]string{"", "none", "false", "server"}, helm.Flag("dry-run"))
	if op.Real { // our own settings have no say in where the release goes
		op.Release, op.Namespace = "", os.Getenv("HELM_NAMESPACE")
	}
	op.Release, op.Namespace = cmp.Or(helm.Release, op.Release), cmp.Or(helm.Flag("namespace"), op.Namespace)
	op.ServerSide = helm.Flag("server-side")
	for name, setting := range map[string]*bool{
		"reuse-values": &op.ReuseValues, "reset-values": &op.ResetValues, "reset-then-reuse-values": &op.ResetThenReuseValues,
		"take-ownership": &op.TakeOwnership, "force-conflicts": &op.ForceConflicts, "force-replace": &op.ForceReplace,
		"no-hooks": &op.NoHooks, "skip-crds": &op.SkipCRDs, "create-namespace": &op.CreateNamespace,
	} {
		*setting = helm.Switch(name)
	}
	op.ForceReplace = op.ForceReplace || helm.Switch("force")
	if helm.Verb == "upgrade" && helm.Switch("install") {
		op.Verb = operation.Either
	} else if helm.Verb == "upgrade" || helm.Switch("is-upgrade") {
		op.Verb = operation.Upgrade
	}
	o.kubeVersion, o.remote.Version = cmp.Or(helm.Flag("kube-version"), o.kubeVersion), helm.Flag("version")
	o.apiVersions = append(o.apiVersions, helm.List("api-versions")...)
	o.values = valuesOf(helm)
	op.ValuesUnknown = len(o.values.Files)+len(o.values.SetFile) < len(helm.List("values"))+len(helm.All("set-file"))
	for _, name := range helmFlagNames {
		if flag, values := o.flags.Lookup(name), helm.All(name); values != nil || op.Real && strings.HasPrefix(name, "kube") {
			flag.Changed = flag.Value.(pflag.SliceValue).Replace(values) == nil && values != nil
		}
	}
}

// valuesOf leaves out the sources that only Helm could read.
func valuesOf(helm *helmcall.Command) renderer.ValueFlags {
	isLost := func(name string) bool { return !source.IsRereadable(name) }
	return renderer.ValueFlags{
		Files: slices.DeleteFunc(helm.List("values"), isLost),
		Set:   helm.All("set"), SetString: helm.All("set-string"), SetJSON: helm.All("set-json"), SetLiteral: helm.All("set-literal"),
		SetFile: slices.DeleteFunc(slices.Clone(helm.All("set-file")), func(assignments string) bool {
			return slices.ContainsFunc(strings.Split(assignments, ","), func(assignment string) bool {
				_, file, _ := strings.Cut(assignment, "=")
				return isLost(file)
			})
		}),
	}
}
