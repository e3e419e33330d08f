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
	"helm-validate/renderer"
)

// An edit is one difference between the inputs of two revisions.
type edit struct {
	finding.Edit
	// values are the keys that it changes. There are several if Helm copies the key, as it does a global.
	values []fieldpath.Change
	// blockLines are the edited lines of a value that is a block of text, counted from the line of its key.
	blockLines []int
	// hunks undo it in a template.
	template string
	hunks    []udiff.Edit
	// chart is the chart whose own file was edited. It is nil for the user's values.
	chart *chartindex.Component
	// isSwitch is set for a value that turns a subchart on or off.
	isSwitch bool
}

func editAt(place renderer.Place) *edit {
	at := finding.LocationOf(place)
	return &edit{Edit: finding.Edit{File: at.File, Line: at.Line}}
}

// valueEdits returns the differences between the values of two releases.
func valueEdits(earlier, now *renderer.Release) (edits []*edit) {
	differInLength := func(before, after any) bool {
		return len(fieldpath.As[[]any](before)) != len(fieldpath.As[[]any](after))
	}
	bySetting := map[string]*edit{}
	for _, c := range fieldpath.Diff(earlier.Values(), now.Values(), differInLength) {
		for _, c := range splitMap(c) {
			isSwitch, isSwitched := switchOf(c.Path, earlier, now)
			if isSwitched && !isSwitch {
				continue // the defaults of a subchart come and go with it
			}
			setting, was := now.Setting(c.Path), earlier.Setting(c.Path)
			isRemoved := was.Setter > setting.Setter
			if isRemoved {
				setting = was
			}
			key := setting.Key.String()
			if bySetting[key] == nil {
				e := editAt(setting.Line())
				e.Text = strings.TrimSpace(setting.Flag + " " + key)
				e.isSwitch = isSwitch
				if setting.Setter != renderer.User {
					e.chart = now.Index.Top
				}
				if isRemoved {
					e.Text += " (removed)"
				} else if e.Line > 0 && setting.Value.File != nil && strings.HasPrefix(setting.Value.Text(), "|") {
					e.blockLines = changedLines(fieldpath.String(c.Before), fieldpath.String(c.After))
				}
				bySetting[key] = e
				edits = append(edits, e)
			}
			bySetting[key].values = append(bySetting[key].values, c)
		}
	}
	return edits
}

// splitMap splits a map that replaces an empty one, or is replaced by one, so that each key has a line of its own.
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

// changedLines returns the numbers, from 1, of the lines of after at which a difference from before starts.
func changedLines(before, after string) (numbers []int) {
	end := -1
	for _, hunk := range udiff.Lines(after, before) {
		if hunk.Start != end {
			numbers = append(numbers, 1+strings.Count(after[:hunk.Start], "\n"))
		}
		end = hunk.End
	}
	return numbers
}

// switchOf reports whether a key is the condition or a tag of a subchart that only one of the releases enables, and
// whether it is among the values of such a subchart.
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
		end := -1
		for _, hunk := range udiff.Lines(current[name], old[name]) {
			if hunk.Start != end {
				e := editAt(t.File.Range(hunk.Start, hunk.Start))
				e.template, e.chart = name, t.Component
				edits = append(edits, e)
			}
			last := edits[len(edits)-1]
			last.hunks = append(last.hunks, hunk)
			end = hunk.End
		}
	}
	return edits
}

// chartEdits returns the differences that a trial render cannot undo: new versions of charts, and changes to
// files that are neither templates nor values.
func (c Case) chartEdits() (versions, files []*edit) {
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
		if version != u.Loaded.Version {
			e := &edit{chart: u}
			if u.Parent == nil {
				e.Edit = editAt(c.Now.Release.Index.MetadataPlace(fieldpath.New("version"))).Edit
			}
			e.Text = fmt.Sprintf("chart %s: %s -> %s", u.Name, version, u.Loaded.Version)
			versions = append(versions, e)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(u.Files)) {
			file, was := u.Files[name], cmp.Or(old.Files[name], &renderer.File{})
			isUnread := strings.HasPrefix(name, "values") || strings.HasPrefix(name, "ci/") ||
				strings.HasSuffix(name, ".md")
			if file.Text != was.Text && !isUnread && !strings.HasPrefix(name, "templates/") {
				line := changedLines(was.Text, file.Text)[0]
				files = append(files, &edit{Edit: finding.Edit{File: file.Path, Line: line}})
			}
		}
	}
	return versions, files
}

// versionOf returns the new version of the outermost chart that contains a template or a chart, or nil.
func versionOf(path string, versions []*edit) *edit {
	for _, version := range versions {
		if strings.HasPrefix(path+"/", version.chart.Path+"/") {
			return version
		}
	}
	return nil
}

// byFile joins the edits of each file into one.
func byFile(edits []*edit) (joined []*edit) {
	files := map[string]*edit{}
	for _, e := range edits {
		all := files[e.File]
		if all == nil {
			all = &edit{Edit: e.Edit, template: e.template}
			files[e.File] = all
			joined = append(joined, all)
		} else {
			all.Text = "and other lines"
		}
		all.values = append(all.values, e.values...)
		if e.template == all.template {
			all.hunks = append(all.hunks, e.hunks...)
		}
	}
	return joined
}
