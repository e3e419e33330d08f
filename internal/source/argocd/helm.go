package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/util/validation"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// helm turns the target into a release of a chart.
func (a *application) helm(chart deploy.Chart) {
	t, helm := a.target, a.source.Get("helm")
	t.Operation.Release = a.releaseName()
	t.Operation.Namespace = cmp.Or(helm.Text("namespace"), t.Operation.Namespace)
	t.Operation.SkipCRDs = helm.Is("skipCrds")
	chart.Remote.CachedOnly = chart.Path == "" && a.IsFetched(a.source.Get("repoURL"))
	release := &deploy.Release{
		Chart:            chart,
		SkipValuesSchema: helm.Is("skipSchemaValidation"),
		KubeVersion:      helm.Text("kubeVersion"),
		APIVersions:      helm.Texts("apiVersions"),
	}
	t.Helm, release.OtherHelm = a.installation().helm()
	release.Layers = a.valueFiles(chart)
	if object := helm.Get("valuesObject"); object.Exists() {
		release.Layers = append(release.Layers, deploy.Layer{File: object.YAML()})
	} else if helm.Text("values") != "" {
		release.Layers = append(release.Layers, deploy.ValuesIn(helm.Get("values").Content()))
	}
	release.Layers = append(release.Layers, a.parameters(chart)...)
	if !t.Incomplete {
		t.Release = release
	}
}

// releaseName returns the name of the release, and records a failure if Helm refuses it.
func (a *application) releaseName() string {
	name, hint := a.source.Get("helm", "releaseName"), ""
	if name.Text() == "" {
		name, hint = a.target.Declared.Get("metadata", "name"), "set helm.releaseName"
		if validation.IsDNS1123Subdomain(name.Text()) != nil {
			return "release" // the Application itself is refused
		}
	}
	if chartutil.ValidateReleaseName(name.Text()) != nil && !deploy.IsUnknown(name.Text()) {
		message := fmt.Sprintf("Helm refuses the release name %s: it allows at most 53 lower-case letters, digits, "+
			"dashes and dots", name.Text())
		a.target.Report(rule.InvalidBuild, name, message, hint)
	}
	return name.Text()
}

// expand replaces the variables of Argo CD's build environment, such as $ARGOCD_APP_NAME.
func (a *application) expand(text string) string {
	known := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   a.name(),
		"ARGOCD_APP_NAMESPACE":              a.target.Declared.Text("spec", "destination", "namespace"),
		"ARGOCD_APP_PROJECT_NAME":           a.target.Declared.Text("spec", "project"),
		"ARGOCD_APP_SOURCE_PATH":            a.source.Text("path"),
		"ARGOCD_APP_SOURCE_REPO_URL":        a.source.Text("repoURL"),
		"ARGOCD_APP_SOURCE_TARGET_REVISION": a.source.Text("targetRevision"),
	}
	return os.Expand(text, func(name string) string {
		if strings.HasPrefix(name, "ARGOCD_APP_REVISION") || strings.HasPrefix(name, "KUBE_") {
			return deploy.Unknown
		}
		return known[name]
	})
}

// A fileReference is a file name that is relative to a folder of the repository.
type fileReference struct {
	folder, name string
	// inChart is set for a file inside a remote chart. elsewhere is set for any other file outside this repository.
	inChart, elsewhere bool
	// isSure is set if we have all the files of the source, so that a missing file is an error.
	isSure bool
}

// secretsPrefix matches what the helm-secrets plugin expects before the name of a file: a scheme, and perhaps a key.
var secretsPrefix = regexp.MustCompile(`^secrets(\+(age|gpg)-import)?://([^?]*\?)?`)

func (a *application) referenceOf(entry placed.Value, chart deploy.Chart) fileReference {
	first, rest, _ := strings.Cut(entry.Text(), "/")
	if source, isRef := a.refs[first]; isRef {
		git := gitSourceOf(source)
		reference := fileReference{folder: ".", name: a.expand(rest), isSure: a.URLs[deploy.SameURL(git.URL)]}
		found, err := a.ResolveNear(a.target, reference.name)
		if other, errOther := a.Other(git, err == nil); errOther == nil && !deploy.IsUnknown(reference.name) {
			return fileReference{folder: other.Top, name: reference.name, isSure: other.IsFetched}
		} else if err == nil && !reference.isSure {
			reference.name = found
		}
		reference.elsewhere = a.IsElsewhere(git) || deploy.IsUnknown(reference.name)
		return reference
	}
	switch name := secretsPrefix.ReplaceAllString(a.expand(entry.Text()), ""); {
	case strings.Contains(name, "://") || deploy.IsUnknown(name):
		return fileReference{elsewhere: true}
	case chart.Path == "":
		return fileReference{name: name, inChart: true}
	case path.IsAbs(name):
		return fileReference{folder: a.topOf(chart), name: strings.TrimLeft(name, "/"), isSure: true}
	default:
		return fileReference{folder: chart.Path, name: name, isSure: true}
	}
}

// topOf returns the folder that the source's path is relative to.
func (a *application) topOf(chart deploy.Chart) string {
	if top, isBelow := strings.CutSuffix(chart.Path, path.Clean("/"+a.source.Text("path"))); isBelow {
		return top
	}
	return a.TopOf(chart.Path)
}

func (a *application) valueFiles(chart deploy.Chart) (layers []deploy.Layer) {
	entries, optional := a.source.Items("helm", "valueFiles"), a.source.Is("helm", "ignoreMissingValueFiles")
	var named []string
	for _, entry := range entries {
		reference := a.referenceOf(entry, chart)
		named = append(named, path.Join(reference.folder, reference.name))
	}
	for i, entry := range entries {
		switch reference := a.referenceOf(entry, chart); {
		case !a.hasValidRef(entry, reference):
		case !reference.elsewhere && slices.Contains(named[:i], named[i]): // only the first mention counts
		case deploy.IsUnknown(entry.Text()):
			layers = append(layers, deploy.Layer{Missing: true})
		case reference.elsewhere:
			layers = append(layers, a.unavailable(entry, ""))
		case reference.inChart:
			layers = append(layers, deploy.Layer{
				InChart:  entry.Becomes(reference.name),
				Optional: optional,
				IsGlob:   isGlob(reference.name),
			})
		case isGlob(reference.name):
			matches := a.glob(path.Join(reference.folder, reference.name))
			if len(matches) == 0 && !optional {
				a.target.Fail(rule.InvalidBuild, entry, entry.Text()+" matches no file", "")
			}
			isNamed := func(file string) bool { return slices.Contains(named, file) }
			for _, file := range slices.DeleteFunc(matches, isNamed) {
				named = append(named, file)
				match := fileReference{folder: ".", name: file, isSure: true}
				layers = append(layers, a.valuesFile(entry, match, false)...)
			}
		default:
			layers = append(layers, a.valuesFile(entry, reference, optional)...)
		}
	}
	return layers
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// hasValidRef reports whether a file name that starts with $ names a usable source. If not, it records a failure. An
// Application with spec.source has no refs, so there the $ starts an ordinary variable.
func (a *application) hasValidRef(entry placed.Value, reference fileReference) bool {
	first, _, _ := strings.Cut(entry.Text(), "/")
	isVariable := a.target.Declared.Items("spec", "sources") == nil &&
		(strings.Contains(first, "ARGOCD_") || a.IsFile(path.Join(reference.folder, reference.name)))
	switch source := a.refs[first]; {
	case !strings.HasPrefix(first, "$"), isVariable:
		return true
	case !source.Exists():
		a.target.Failf(rule.InvalidBuild, entry, "no source of %s has ref: %s", a.target.Name, first[1:])
	case source.Text("chart") != "":
		a.target.Failf(rule.InvalidBuild, entry, "%s is a chart, and only a git source can be referred to", first)
	default:
		return true
	}
	return false
}

func (a *application) unavailable(entry placed.Value, hint string) deploy.Layer {
	message := download.ShownURL(entry.Text()) + " is not in this repository, so what it may set was not checked"
	a.target.Report(rule.UncheckedSource, entry, message, hint)
	return deploy.Layer{Missing: true}
}

func (a *application) valuesFile(entry placed.Value, reference fileReference, optional bool) []deploy.Layer {
	file, err := a.Resolve(reference.folder, reference.name)
	switch isMissing := errors.Is(err, deploy.ErrMissing); {
	case isMissing && optional:
		return nil
	case isMissing && !reference.isSure:
		return []deploy.Layer{a.unavailable(entry, a.DidYouMean(reference.folder, reference.name))}
	case err != nil:
		a.target.Fail(rule.InvalidBuild, entry, fmt.Sprintf("%s %v", entry.Text(), err),
			a.DidYouMean(reference.folder, reference.name))
		return nil
	}
	content, err := a.File(file)
	if err != nil {
		a.target.Fail(rule.InvalidBuild, entry, err.Error(), "")
	}
	a.target.Files = append(a.target.Files, file)
	if a.target.Folder != "" && file == path.Join(a.target.Folder, "values.yaml") &&
		entry.Text() == a.source.Items("helm", "valueFiles")[0].Text() {
		return nil // the chart's own values.yaml applies anyway
	}
	return []deploy.Layer{deploy.ValuesIn(content)}
}

// glob returns the files that match a pattern, in the order in which Argo CD passes them to Helm.
func (a *application) glob(pattern string) (files []string) {
	base, _ := doublestar.SplitPattern(pattern)
	if folder, err := a.Resolve(".", base); err == nil {
		a.Walk(folder, func(file string, isFolder bool) bool {
			if matches, _ := doublestar.Match(pattern, file); matches && !isFolder {
				files = append(files, file)
			}
			return true
		})
	}
	slices.SortFunc(files, deploy.CompareAsGlob)
	return files
}

var unescapedComma = regexp.MustCompile(`\\?,`)

// parameters returns the layers of --set, --set-string and --set-file, in that order.
func (a *application) parameters(chart deploy.Chart) (layers []deploy.Layer) {
	add := func(name, value placed.Value, typeHint string, assign func(into map[string]any) error) {
		layer, err := deploy.Assignment(name, value, assign)
		if err != nil {
			a.target.Fail(rule.InvalidBuild, name, "the parameter "+err.Error(), "")
		}
		layer.TypeHint = typeHint
		layers = append(layers, layer)
	}
	for _, asText := range []bool{false, true} {
		for _, parameter := range a.source.Items("helm", "parameters") {
			if parameter.Is("forceString") != asText {
				continue
			}
			value := a.expand(parameter.Text("value"))
			parse, typeHint := strvals.ParseInto, "a parameter stays text only with forceString: true"
			if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
				value = unescapedComma.ReplaceAllString(value, `\,`)
			}
			if asText {
				parse = strvals.ParseIntoString
				typeHint = "forceString makes the parameter text"
			}
			add(parameter.Get("name"), parameter.Get("value"), typeHint, func(into map[string]any) error {
				return parse(parameter.Text("name")+"="+value, into)
			})
		}
	}
	for _, parameter := range a.source.Items("helm", "fileParameters") {
		text, at := deploy.Unknown, parameter.Get("path")
		reference := a.referenceOf(at, chart)
		if a.hasValidRef(at, reference) && !reference.elsewhere && !reference.inChart {
			if file, err := a.Resolve(reference.folder, reference.name); err == nil {
				text = a.Text(file)
				a.target.Files = append(a.target.Files, file)
			} else if reference.isSure {
				a.target.Fail(rule.InvalidBuild, at, fmt.Sprintf("%s %v", at.Text(), err),
					a.DidYouMean(reference.folder, reference.name))
			}
		}
		add(parameter.Get("name"), at, "", func(into map[string]any) error {
			return strvals.ParseIntoFile(parameter.Text("name")+"=file", into, func([]rune) (any, error) {
				return text, nil
			})
		})
	}
	return layers
}
