package cli

import (
	"cmp"
	"errors"

	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm-validate/internal/check"
	"helm-validate/internal/helmcall"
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
func (i invocation) operation(o *options) *check.Operation {
	helm := i.command()
	upgrade := helm != nil && helm.Verb == "upgrade" || helm.Switch("is-upgrade")
	return &check.Operation{
		Install: !upgrade || helm.Switch("install"), Upgrade: upgrade,
		NoHooks: helm.Switch("no-hooks"), VersionKnown: o.kubeVersion != "",
	}
}

var errNoChart = errors.New("no chart was found")

// findChart takes --chart, or else Helm's own argument, or else a chart of the right name
// under the working folder.
func (i invocation) findChart(o *options, documents []*renderer.Document) (*renderer.Chart, error) {
	if o.chart != "" {
		return renderer.Load(o.chart, o.helmVersion)
	}
	named := slices.IndexFunc(documents, func(d *renderer.Document) bool { return d.Template != "" })
	if named < 0 {
		return nil, errNoChart
	}
	name, _, _ := strings.Cut(documents[named].Template, "/")
	switch helm := i.command(); {
	case helm == nil:
	case isChartFolder(helm.Chart) || !readOnce(helm.Chart):
		return renderer.Load(helm.Chart, o.helmVersion)
	default:
		if chart, err := renderer.LoadCached(helm.Chart, name, helm.Flag("version"), o.helmVersion); err == nil {
			return chart, nil
		}
	}
	return searchChart(name, o.helmVersion)
}

// mostFoldersSearched keeps the search short when the working folder is someone's home.
const mostFoldersSearched = 2000

// searchChart goes level by level, so the nearest chart of that name is found first.
func searchChart(name string, helmVersion int) (*renderer.Chart, error) {
	declares := regexp.MustCompile(`(?m)^name:\s*["']?` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `["']?\s*(#.*)?$`)
	for folders, n := []string{"."}, 0; n < min(len(folders), mostFoldersSearched); n++ {
		if metadata := filepath.Join(folders[n], "Chart.yaml"); !readOnce(metadata) {
			if file, err := readManifest(metadata); err == nil && declares.MatchString(file.Text) {
				return renderer.Load(folders[n], helmVersion)
			}
			continue
		}
		entries, _ := os.ReadDir(folders[n])
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" {
				folders = append(folders, filepath.Join(folders[n], entry.Name()))
			}
		}
	}
	return nil, errNoChart
}
