package config

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"helm-validate/internal/engine"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/helmcall"
	"helm-validate/internal/source"
	"helm-validate/renderer"
)

// helmSwitches are our boolean flags that a post-renderer copies from Helm's command line.
var helmSwitches = strings.Fields(`reuse-values reset-values reset-then-reuse-values take-ownership
	force-conflicts force-replace no-hooks skip-crds create-namespace wait-for-jobs rollback-on-failure`)

// LoadForPostRenderer is like [Loader.Load] for the chart that Helm is installing, and adds the
// settings from Helm's command line.
func (l Loader) LoadForPostRenderer() (*Settings, error) {
	s, err := l.Load(source.Folder(engine.Input{Chart: l.Caller.ChartArgument()}))
	if err == nil && source.IsChartFolder(s.Chart) {
		s, err = l.Load(s.Chart)
	}
	s.Operation.InPostRenderer = true
	s.Operation.Verb = operation.Install
	// A post-renderer checks one release for one cluster. That cluster's real version takes precedence over our own
	// --kube-version.
	s.EachValues, s.kubeVersions = nil, nil
	delete(s.origins, "kube-version")
	if helm := l.Caller.Helm(); helm != nil {
		s.copyFromHelm(helm)
	} else {
		s.inferOperation()
	}
	return s, err
}

// inferOperation is used when Helm's command line cannot be seen. If our own arguments name a cluster, the operation is
// a real install or upgrade there. Otherwise it is treated as an install, and no cluster is contacted.
func (s *Settings) inferOperation() {
	op := &s.Operation
	op.ValuesUnknown = true
	for _, name := range helmFlagNames {
		if strings.HasPrefix(name, "kube") && s.origins[name] != FromFlag {
			s.flags.Lookup(name).Changed = false
		}
	}
	if s.HelmFlag("kubeconfig")+s.HelmFlag("kube-context")+s.HelmFlag("kube-apiserver") == "" {
		return
	}
	op.Real, op.Verb = true, operation.Either
	if s.origins["namespace"] == Unset {
		op.Release = "" // otherwise we might read the history of a release in another namespace
	}
}

// copyFromHelm copies the release name and the flags of Helm's command line into the settings.
func (s *Settings) copyFromHelm(helm *helmcall.Command) {
	op := &s.Operation
	// --dry-run=server counts as real, because its purpose is to show what would happen.
	op.Real = helm.Verb != "template" && slices.Contains([]string{"", "none", "false", "server"}, helm.Flag("dry-run"))
	if op.Real { // only Helm decides where the release goes
		op.Release, op.Namespace = "", os.Getenv("HELM_NAMESPACE")
	}
	op.Release = cmp.Or(helm.Release, op.Release)
	op.Namespace = cmp.Or(helm.Flag("namespace"), op.Namespace)
	op.ServerSide = helm.Flag("server-side")
	for _, name := range helmSwitches {
		_ = s.flags.Set(name, strconv.FormatBool(helm.Switch(name))) // a boolean flag accepts this
	}
	op.ForceReplace = op.ForceReplace || helm.Switch("force")
	op.RollbackOnFailure = op.RollbackOnFailure || helm.Switch("atomic")
	if op.Wait = helm.Flag("wait"); helm.Switch("wait") {
		op.Wait = "true" // Helm 3 accepts any spelling of a boolean
	}
	if helm.Verb == "upgrade" && helm.Switch("install") {
		op.Verb = operation.Either
	} else if helm.Verb == "upgrade" || helm.Switch("is-upgrade") {
		op.Verb = operation.Upgrade
	}
	s.kubeVersion = cmp.Or(helm.Flag("kube-version"), s.kubeVersion)
	s.Remote.Version = helm.Flag("version")
	s.APIVersions = append(s.APIVersions, helm.List("api-versions")...)
	s.Values = readableValues(helm)
	op.ValuesUnknown = len(s.Values.Files) < len(helm.List("values")) ||
		len(s.Values.SetFile) < len(helm.All("set-file"))
	for _, name := range helmFlagNames {
		if values := helm.All(name); values != nil || op.Real && strings.HasPrefix(name, "kube") {
			flag := s.flags.Lookup(name)
			flag.Changed = flag.Value.(pflag.SliceValue).Replace(values) == nil && values != nil
		}
	}
}

// readableValues returns Helm's values flags, without the files that only Helm could read, such as pipes.
func readableValues(helm *helmcall.Command) renderer.ValueFlags {
	unreadable := func(name string) bool { return !source.IsRereadable(name) }
	return renderer.ValueFlags{
		Files: slices.DeleteFunc(helm.List("values"), unreadable),
		Set:   helm.All("set"), SetString: helm.All("set-string"),
		SetJSON: helm.All("set-json"), SetLiteral: helm.All("set-literal"),
		SetFile: slices.DeleteFunc(slices.Clone(helm.All("set-file")), func(assignments string) bool {
			return slices.ContainsFunc(strings.Split(assignments, ","), func(assignment string) bool {
				_, file, _ := strings.Cut(assignment, "=")
				return unreadable(file)
			})
		}),
	}
}
