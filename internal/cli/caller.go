package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/cli/helmcall"
	"helm-validate/internal/engine/judge"
	"helm-validate/renderer"
)

// command is nil, and then has no flags, if Helm cannot be seen.
func (i invocation) command() *helmcall.Command {
	if i.caller == nil {
		return nil
	}
	return i.caller.Command
}

// postRenderSettings adds to our own settings those of the Helm that runs us.
func (i invocation) postRenderSettings() (*options, error) {
	helm, folder := i.command(), "."
	if helm != nil {
		folder = input{chart: helm.Chart}.folder()
	}
	o, err := i.settingsFor(folder)
	if err == nil && isChartFolder(o.chart) {
		o, err = i.settingsFor(o.chart)
	}
	if err != nil || helm == nil {
		return o, err
	}
	o.name, o.namespace = cmp.Or(helm.Release, o.name), cmp.Or(helm.Flag("namespace"), o.namespace)
	o.kubeVersion = cmp.Or(helm.Flag("kube-version"), o.kubeVersion)
	o.apiVersions = append(o.apiVersions, helm.List("api-versions")...)
	// Unless it is told, an upgrade applies as the last revision did.
	o.clientSideApply = helm.Flag("server-side") != "true" && (helm.Flag("server-side") != "" || helm.Verb == "upgrade")
	o.values = renderer.ValueFlags{
		Files: slices.DeleteFunc(helm.List("values"), readOnce),
		Set:   helm.All("set"), SetString: helm.All("set-string"), SetJSON: helm.All("set-json"), SetLiteral: helm.All("set-literal"),
		SetFile: slices.DeleteFunc(slices.Clone(helm.All("set-file")), func(assignments string) bool {
			return slices.ContainsFunc(strings.Split(assignments, ","), func(assignment string) bool {
				_, file, _ := strings.Cut(assignment, "=")
				return readOnce(file)
			})
		}),
	}
	for name, variable := range helmSettings {
		if value := helm.Flag(name); value != "" {
			err = errors.Join(err, os.Setenv(variable, value))
		}
	}
	return o, err
}

// readOnce reports whether a source of values is Helm's alone: a pipe, which has been
// emptied; a descriptor, which would be ours; or a URL, since we never download.
func readOnce(name string) bool {
	path, err := filepath.Abs(name)
	if err != nil || strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/proc/") {
		return true
	}
	info, err := os.Stat(name)
	return err != nil || !info.Mode().IsRegular()
}

func (o *options) hasValues() bool {
	v := o.values
	return len(v.Files)+len(v.Set)+len(v.SetString)+len(v.SetJSON)+len(v.SetFile)+len(v.SetLiteral) > 0
}

// operation takes helm template, and a caller that cannot be seen, for an install.
func (i invocation) operation(o *options) *judge.Operation {
	helm := i.command()
	upgrade := helm != nil && helm.Verb == "upgrade" || helm.Switch("is-upgrade")
	return &judge.Operation{
		Install: !upgrade || helm.Switch("install"), Upgrade: upgrade,
		NoHooks: helm.Switch("no-hooks"), VersionKnown: o.kubeVersion != "" || o.cluster,
	}
}
