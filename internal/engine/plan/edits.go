package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/finding"
	"helm-validate/internal/helmsdk"
	"helm-validate/renderer"
)

// An edit is one difference between the inputs of two revisions.
type edit struct {
	finding.Edit
	// blockLines are the edited lines of a value that is a block of text, counted from the line of its key.
	blockLines []int
	// chart is the chart whose own file was edited. It is nil for the user's values.
	chart *chartindex.Component

	// values are the keys that the edit changes. There are several if Helm copies the key, as it does a global.
	values []fieldpath.Change
	// isSwitch is set for a value that turns a subchart on or off.
	isSwitch bool
	// template names the edited template, and hunk undoes the edit in its text.
	template string
	hunk     udiff.Edit
	// isWholeChart is set if the edit represents all changes to the chart, such as a new chart version. file is set if
	// the edit is to a file of the chart that is neither a template nor values.yaml, and names that file.
	isWholeChart bool
	file         string

	// replacements maps each old scalar to the one that replaces it. newText holds all text that the edit adds.
	replacements map[string]string
	newText      string
}

func editAt(place renderer.Place) *edit {
	at := finding.LocationOf(place)
	return &edit{Edit: finding.Edit{File: at.File, Line: at.Line}}
}

// replace records that an edit replaces one value with another.
func (e *edit) replace(before, after any) {
	e.newText += fmt.Sprintln(after)
	if _, isBool := after.(bool); !isBool {
		if e.replacements == nil {
			e.replacements = map[string]string{}
		}
		e.replacements[fieldpath.String(before)] = fieldpath.String(after)
	}
}

// A plan names the edits to a chart's own files one by one, up to a limit: mostEditsInVersion if the chart has a new
// version, and mostEditsInChart otherwise. Above the limit, the plan names the whole chart as the cause.
const (
	mostEditsInVersion = 6
	mostEditsInChart   = 32
)

// edits returns the differences between the two revisions: those that can be undone in a trial render,
// and those that cannot.
func (c Case) edits(files fileComparison) (undoable, irreversible []*edit) {
	irreversible = c.irreversibleEdits()
	undoable = slices.Concat(templateEdits(c.Earlier.Release, c.Now.Release), valueEdits(files))
	without := func(charts []*edit) []*edit {
		return slices.DeleteFunc(slices.Clone(undoable), func(e *edit) bool {
			return e.chart != nil && wholeChartOf(e.chart.Path, charts) != nil
		})
	}
	if others := without(irreversible); len(undoable)-len(others) > mostEditsInVersion {
		undoable = others
	}
	top := &edit{chart: c.Now.Release.Index.Top, isWholeChart: true}
	if others := without([]*edit{top}); len(undoable)-len(others) > mostEditsInChart {
		top.Edit = finding.Edit{File: top.chart.Folder, Text: fmt.Sprintf("%d edits", len(undoable)-len(others))}
		return others, []*edit{top}
	}
	return undoable, irreversible
}

// valueEdits returns the differences between the values of the two releases.
func valueEdits(files fileComparison) (edits []*edit) {
	earlier, now := files.earlier.Release, files.now.Release
	differInLength := func(before, after any) bool {
		return len(fieldpath.As[[]any](before)) != len(fieldpath.As[[]any](after))
	}
	byKey := map[string]*edit{}
	for _, c := range fieldpath.Diff(earlier.Values(), now.Values(), differInLength) {
		for _, c := range splitMap(c) {
			isSwitch, isSwitched := switchOf(c.Path, earlier, now)
			if isSwitched && !isSwitch {
				continue // the subchart's defaults differ only because it was turned on or off
			}
			key, e := valueEdit(c, files)
			if byKey[key] == nil {
				e.isSwitch = isSwitch
				byKey[key] = e
				edits = append(edits, e)
			}
			byKey[key].values = append(byKey[key].values, c)
			byKey[key].replace(c.Before, c.After)
		}
	}
	return edits
}

// valueEdit returns the key that the user wrote for a changed value, and an edit at the line or flag that sets it.
func valueEdit(c fieldpath.Change, files fileComparison) (key string, e *edit) {
	now, earlier := files.now, files.earlier
	setting, was := now.Release.Setting(c.Path), earlier.Release.Setting(c.Path)
	isRemoved := was.Setter > setting.Setter
	if files.hasFiles() && was.Setter == setting.Setter && editAt(was.Name).File != editAt(setting.Name).File {
		isRemoved = now.editOfSetting(setting) == nil && earlier.editOfSetting(was) != nil
	}
	e, suffix := editAt(setting.Line()), ""
	before, after := fieldpath.As[[]any](c.Before), fieldpath.As[[]any](c.After)
	switch {
	case isRemoved:
		setting, suffix = was, " (removed)"
		e = editAt(was.Line())
	case len(before) > 0 && len(after) > len(before):
		added := slices.Index(pair(before, after), -1)
		e = editAt(now.Release.Setting(c.Path.Item(max(added, 0))).Line())
	case setting.Value.File != nil && strings.HasPrefix(setting.Value.Text(), "|"):
		e.blockLines = changedLines(fieldpath.String(c.Before), fieldpath.String(c.After))
	case setting.Name.File != nil && setting.Name.File.IsDerived(): // the edit may be to a variable in the line
		e = cmp.Or(now.editOfSetting(setting), e)
	}
	e.Text = strings.TrimSpace(setting.Flag+" "+setting.Key.String()) + suffix
	if setting.Setter != renderer.User {
		e.chart = now.Release.Index.Top
	}
	return setting.Key.String(), e
}

func (s *side) editOfSetting(setting renderer.Setting) *edit {
	if setting.Name.File == nil {
		return nil
	}
	return s.editBehind(setting.Line().Written().Place, s.Build.Variables)
}

// splitMap splits a change that adds or removes a whole map into one change for each key, so that each
// can be reported at its own line.
func splitMap(c fieldpath.Change) (parts []fieldpath.Change) {
	before, after := fieldpath.As[map[string]any](c.Before), fieldpath.As[map[string]any](c.After)
	if len(before)+len(after) == 0 || c.Before != nil && c.After != nil {
		return []fieldpath.Change{c}
	}
	for _, part := range fieldpath.Diff(before, after, nil) {
		part.Path = c.Path.Join(part.Path)
		parts = append(parts, part)
	}
	return parts
}

// switchOf looks at the subcharts that only one of the releases enables. isSwitch reports whether a key is the
// condition or a tag of such a subchart, and isSwitched whether the key is among that subchart's values.
func switchOf(key fieldpath.Path, earlier, now *renderer.Release) (isSwitch, isSwitched bool) {
	for u := range now.Index.Top.All {
		if earlier.Enabled[u.Path] == now.Enabled[u.Path] || u.Parent == nil {
			continue
		}
		isSwitched = isSwitched || key.Within(u.Prefix)
		isSwitch = isSwitch || key[0].Key == "tags" && slices.Contains(u.Dependency.Tags, key.Field())
		for condition := range strings.SplitSeq(u.Dependency.Condition, ",") {
			inParent := chartindex.Dotted(strings.TrimSpace(condition))
			isSwitch = isSwitch || slices.Equal(key, u.Parent.Prefix.Join(inParent))
		}
	}
	return isSwitch, isSwitched
}

// templateEdits returns the hunks in which the templates of two releases differ.
func templateEdits(earlier, now *renderer.Release) (edits []*edit) {
	old, current := earlier.Sources(nil), now.Sources(nil)
	names := slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(current)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		t := cmp.Or(now.Index.Templates[name], earlier.Index.Templates[name])
		if path := t.Component.Path; old[name] == current[name] || !earlier.Enabled[path] || !now.Enabled[path] {
			continue
		}
		for _, hunk := range hunksBetween(current[name], old[name]) {
			e := editAt(t.File.Range(hunk.Start, hunk.Start))
			e.template, e.hunk = name, hunk
			e.chart, e.newText = t.Component, current[name][hunk.Start:hunk.End]
			edits = append(edits, e)
		}
	}
	return edits
}

// irreversibleEdits returns the differences that a trial render cannot undo: new versions of charts, and changes to
// files that are neither templates nor values.
func (c Case) irreversibleEdits() (edits []*edit) {
	earlier := map[string]*chartindex.Component{}
	for u := range c.Earlier.Release.Index.Top.All {
		earlier[u.Path] = u
	}
	for u := range c.Now.Release.Index.Top.All {
		old := earlier[u.Path]
		if old == nil {
			continue
		}
		version := old.Loaded.Version
		if u.Parent == nil {
			version = cmp.Or(c.Earlier.StoredVersion, version)
		}
		if version == u.Loaded.Version {
			edits = append(edits, fileEdits(old, u)...)
			continue
		}
		e := editAt(c.Now.Release.Index.MetadataPlace(versionField(u)))
		e.Text = fmt.Sprintf("chart %s: %s -> %s", u.Name, version, u.Loaded.Version)
		e.chart, e.isWholeChart = u, true
		e.replace(version, u.Loaded.Version)
		e.replace(old.Loaded.AppVersion, u.Loaded.AppVersion)
		// The new version of a dependency accounts for the edit of its parent's Chart.yaml.
		edits = slices.DeleteFunc(edits, func(other *edit) bool { return other.File == e.File && other.Line == e.Line })
		edits = append(edits, e)
	}
	return edits
}

// versionField returns the field of the top chart's Chart.yaml that selects the version of a chart.
func versionField(u *chartindex.Component) fieldpath.Path {
	if u.Parent == nil {
		return fieldpath.New("version")
	} else if u.Parent.Parent != nil {
		return versionField(u.Parent)
	}
	i := slices.IndexFunc(u.Parent.Loaded.Dependencies, func(d helmsdk.Dependency) bool {
		return cmp.Or(d.Alias, d.Name) == u.Name
	})
	if i < 0 {
		return fieldpath.New("dependencies")
	}
	return fieldpath.New("dependencies").Item(i).Child("version")
}

// fileEdits returns an edit for each changed file of a chart that is neither a template nor values, and can affect
// the objects.
func fileEdits(earlier, now *chartindex.Component) (edits []*edit) {
	files := maps.Clone(earlier.Files)
	maps.Copy(files, now.Files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		before, after := cmp.Or(earlier.Files[name], &renderer.File{}), cmp.Or(now.Files[name], &renderer.File{})
		if before.Text != after.Text && (isDataFile(name) || name == "Chart.yaml" || strings.HasPrefix(name, "crds/")) {
			at := finding.Edit{File: files[name].Path, Line: changedLines(before.Text, after.Text)[0]}
			edits = append(edits, &edit{Edit: at, chart: now, file: name})
		}
	}
	return edits
}

// wholeChartOf returns the whole-chart edit of the outermost chart that contains the template or subchart
// at path, or nil.
func wholeChartOf(path string, edits []*edit) *edit {
	for _, e := range edits {
		if e.isWholeChart && strings.HasPrefix(path+"/", e.chart.Path+"/") {
			return e
		}
	}
	return nil
}
