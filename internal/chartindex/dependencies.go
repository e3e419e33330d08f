package chartindex

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/helmsdk"
)

// MissingDependencies returns the dependencies in Chart.yaml that are not in the charts folder.
func (x *Index) MissingDependencies() []string {
	var missing []string
	for _, d := range x.Top.Loaded.Dependencies {
		matches := func(subchart *helmsdk.Chart) bool { return subchart.Name == d.Name }
		if !slices.ContainsFunc(x.Top.Loaded.Subcharts, matches) {
			missing = append(missing, d.Name)
		}
	}
	return missing
}

// dependenciesOn returns the parent's dependency entries for a subchart, one for each alias. A subchart that
// is not declared gets a default entry.
func dependenciesOn(subchart, parent *helmsdk.Chart) []helmsdk.Dependency {
	var entries []helmsdk.Dependency
	for _, d := range parent.Dependencies {
		if d.Name == subchart.Name && chartutil.IsCompatibleRange(d.Version, subchart.Version) {
			entries = append(entries, d)
		}
	}
	if entries == nil {
		return []helmsdk.Dependency{{Name: subchart.Name}}
	}
	return entries
}

// folderOf returns the path of a subchart within its parent. It compares the content of Chart.yaml, because
// the folder or archive can have any name.
func folderOf(subchart, parent *helmsdk.Chart) string {
	isMetadata := func(f helmsdk.File) bool { return f.Name == "Chart.yaml" }
	own := subchart.Files[slices.IndexFunc(subchart.Files, isMetadata)].Data
	var archives []helmsdk.File
	for _, file := range parent.Files {
		if unpacked, _ := path.Match("charts/*/Chart.yaml", file.Name); unpacked && bytes.Equal(file.Data, own) {
			return path.Dir(file.Name)
		} else if file.Name == "charts/"+subchart.Name+"-"+subchart.Version+".tgz" {
			return path.Join(file.Name, subchart.Name)
		} else if packed, _ := path.Match("charts/*.tgz", file.Name); packed {
			archives = append(archives, file)
		}
	}
	for _, archive := range archives {
		files, _ := loader.LoadArchiveFiles(bytes.NewReader(archive.Data))
		isOwn := func(f *loader.BufferedFile) bool { return f.Name == "Chart.yaml" && bytes.Equal(f.Data, own) }
		if slices.ContainsFunc(files, isOwn) {
			return path.Join(archive.Name, subchart.Name)
		}
	}
	return path.Join("charts", subchart.Name)
}

// Aliases returns the keys that hold a subchart's values, if key is the real name of a subchart that has aliases.
func (x *Index) Aliases(key fieldpath.Path) (aliases []fieldpath.Path) {
	for c := range x.Top.All {
		if c.Parent != nil && c.Name != c.Loaded.Name && slices.Equal(c.Parent.Prefix.Child(c.Loaded.Name), key) {
			aliases = append(aliases, c.Prefix)
		}
	}
	return aliases
}

// ReadByHelm returns the keys that Helm itself reads, such as tags and the conditions of subcharts.
func (x *Index) ReadByHelm() []fieldpath.Path {
	keys := []fieldpath.Path{fieldpath.New("tags")}
	for c := range x.Top.All {
		keys = append(keys, c.Prefix.Child("global"), c.Prefix.Child("exports"))
		for _, d := range c.Loaded.Dependencies {
			keys = append(keys, ConditionKeys(c.Prefix, d.Condition)...)
		}
	}
	return keys
}

// ConditionKeys returns the keys in the condition of a dependency, in the order in which Helm tries them. prefix is
// the path of the parent chart's values.
func ConditionKeys(prefix fieldpath.Path, condition string) (keys []fieldpath.Path) {
	for name := range strings.SplitSeq(condition, ",") {
		if key := Dotted(strings.TrimSpace(name)); len(key) > 0 {
			keys = append(keys, prefix.Join(key))
		}
	}
	return keys
}
