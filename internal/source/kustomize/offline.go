package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/source/placed"
)

// This file finds the entries that would make kustomize use the network or run a program. kustomize has no option
// to disable git or HTTP, so it must never see them.

var (
	url    = regexp.MustCompile(`(?i)^\s*[a-z][a-z0-9+.-]*://|^\s*https?:`)
	gitURL = regexp.MustCompile(`(?i)^(git::|gh:|github\.com[/:]|[a-z][a-z0-9-]*@)`)
)

func isURL(name string) bool { return strings.Contains(name, ":") && url.MatchString(name) }

func isRemote(name string) bool {
	mayBe := strings.ContainsAny(name, ":@") || strings.Contains(strings.ToLower(name), "github.com")
	return mayBe && (isURL(name) || gitURL.MatchString(name))
}

// The fields of kustomizations and built-in plugins that name something to load. folderFields may name a folder or a
// file, and fileFields only a file.
var (
	folderFields = strings.Fields("resources bases components generators transformers validators")
	fileFields   = strings.Fields("path paths files env envs crds configurations patchesStrategicMerge targetFilePath")
)

// namesRemote reports whether any field of a document would make kustomize load a URL. Like kustomize, it ignores
// the case of field names.
func namesRemote(document any) bool {
	for path, value := range fieldpath.Walk(document) {
		text, _ := value.(string)
		if len(path) > 2 && !strings.Contains(text, ":") {
			continue // it is neither a URL nor an entry of a top-level field
		}
		isField := func(field string) bool { return strings.EqualFold(field, path.Field()) }
		_, file := keyAndFile(text)
		if slices.ContainsFunc(fileFields, isField) && (isURL(text) || isURL(file)) {
			return true
		} else if i := slices.IndexFunc(folderFields, isField); i >= 0 && len(path) <= 2 &&
			(isRemote(text) || folderFields[i] != path.Field()) {
			return true // load has not checked the entries of a field spelled in another case
		}
	}
	return false
}

// withoutPlugins removes from a kustomization the plugins that are not built in, and the deprecated form of
// helmCharts.
func (b *build) withoutPlugins(folder string, kustomization placed.Value, above []string) placed.Value {
	l := layer{kustomization: kustomization}
	l.keep("helmChartInflationGenerator", func(entry placed.Value) bool {
		b.leaveOut(entry, "the chart "+entry.Text("chartName")+" was not checked: it is not under helmCharts")
		return false
	})
	for _, field := range []string{"generators", "transformers", "validators"} {
		l.keep(field, func(entry placed.Value) bool {
			isBuiltIn := !isRemote(entry.Text()) && b.isBuiltIn(folder, entry, above)
			if !isBuiltIn {
				b.leaveOut(entry, "this plugin was not run, so what it makes or changes was not checked")
			}
			return isBuiltIn
		})
	}
	return l.kustomization
}

func (b *build) isBuiltIn(folder string, entry placed.Value, above []string) bool {
	var configurations []placed.Value
	if isInline(entry.Text()) {
		configurations = placed.Read(entry.Content())
	} else {
		before := len(b.target.Files)
		if found, exists := b.resolve(folder, entry.Text(), entry); exists {
			b.include(&layer{folder: folder}, "resources", entry, found, above)
		}
		for _, file := range b.target.Files[before:] {
			if IsFile(file) && strings.Contains(b.Repository.Text(file), "://") {
				return false // it may patch a URL into a plugin
			} else if !IsFile(file) {
				documents, _ := b.Repository.Documents(file)
				if len(documents) == 0 || len(documents) != len(b.Repository.Objects(file)) {
					return false
				}
				configurations = append(configurations, b.Repository.Objects(file)...)
			}
		}
	}
	return len(configurations) > 0 && !slices.ContainsFunc(configurations, func(c placed.Value) bool {
		return c.Text("apiVersion") != konfig.BuiltinPluginApiVersion ||
			c.Text("kind") == "HelmChartInflationGenerator" || namesRemote(c.Data)
	})
}

func (b *build) leaveOut(entry placed.Value, message string) {
	b.target.Fail(rule.UncheckedSource, entry, message, "")
	b.lacksParts = true
}
