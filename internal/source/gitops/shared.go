package gitops

import (
	"path"
	"slices"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/once"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/finding"
	"helm-validate/internal/source/deploy"
	"helm-validate/renderer"
)

// isForOtherChart reports whether a finding is about an unused value that another chart gets too. One set of values
// often serves many charts, each of which reads a part. A key that looks like a typo of one of this chart's keys is
// still reported. isForOtherChart is also true for an ineffective value that may take effect elsewhere.
func (u *Unit) isForOtherChart(f finding.Finding) bool {
	if f.Rule == rule.IneffectiveValue && u.target.Release != nil {
		return u.mayTakeEffectElsewhere(f.Value)
	}
	if f.Rule != rule.UnusedValue || u.target.Parent == nil || u.target.Release == nil {
		return false
	}
	own := u.target.Release.Chart
	hasOtherChart := func(other *deploy.Release) bool {
		return other.Chart.Path != own.Path || other.Chart.Remote.Name != own.Remote.Name
	}
	isShared := func() bool { return slices.ContainsFunc(u.releases.gettingValue(f.Value), hasOtherChart) }
	if f.Hint != "" {
		return isReadAtOtherLevel(f.Exposure.Failure) && isShared()
	}
	return u.isPassedDown(f.Value.Key) || isShared()
}

// isReadAtOtherLevel reports whether an unused key is at the top of the values, and the chart only reads a key of the
// same name further down. That is common for names such as replicaCount, and is weak evidence of a mistake.
func isReadAtOtherLevel(unused *renderer.Failure) bool {
	return unused != nil && len(unused.Key) == 1 && len(unused.MeantKey) > 1 &&
		unused.MeantKey.Field() == unused.Key.Field()
}

// mayTakeEffectElsewhere reports whether another release gets a value from the same line, or whether values that cannot
// be read here may enable the feature that uses the value.
func (u *Unit) mayTakeEffectElsewhere(value finding.Value) bool {
	own := u.target.Release
	return slices.ContainsFunc(own.Layers, func(layer deploy.Layer) bool { return layer.Missing }) ||
		slices.ContainsFunc(u.releases.gettingValue(value), func(other *deploy.Release) bool { return other != own })
}

// isPassedDown reports whether the chart that declares the unit's release has a key among its own values too.
func (u *Unit) isPassedDown(key string) bool {
	parent := u.target.Parent
	if parent.Release == nil {
		return false
	}
	defaults, _ := u.library.File(path.Join(parent.Release.Chart.Path, "values.yaml")) // it need not exist
	layers := append([]deploy.Layer{{File: defaults}}, parent.Release.Layers...)
	return slices.ContainsFunc(layers, func(layer deploy.Layer) bool {
		return u.releases.keysOf(layer.File)[key].File != nil
	})
}

// releases holds all the releases of a repository, and caches the keys of their values.
type releases struct {
	all  []*deploy.Release
	keys once.PerKey[*renderer.File, map[string]renderer.Place]
	// byLine holds, for each key, the releases that get it from each line of the user's files.
	byLine once.PerKey[string, map[finding.Location][]*deploy.Release]
}

func releasesOf(trees []*tree) *releases {
	r := &releases{}
	for _, t := range trees {
		for _, target := range t.Targets {
			if target.Release != nil {
				r.all = append(r.all, target.Release)
			}
		}
	}
	return r
}

// keysOf returns the place of each key that a file of values sets, by the key's dotted form. The file may be nil.
func (r *releases) keysOf(file *renderer.File) map[string]renderer.Place {
	if file == nil {
		return nil
	}
	return r.keys.Get(file, func() map[string]renderer.Place {
		tree, err := yamldoc.Parse(file.Text)
		if err != nil {
			return nil // the release's own job reports it
		}
		keys := map[string]renderer.Place{}
		values, _, _ := yamldoc.Read(file.Text)
		for key := range fieldpath.Walk(values) {
			if len(key) > 0 {
				span := tree.Find(key).Key
				keys[key.String()] = file.Range(span.Start, span.End)
			}
		}
		return keys
	})
}

// gettingValue returns the releases that get a finding's value from the line that the finding names.
func (r *releases) gettingValue(value finding.Value) []*deploy.Release {
	lineOf := func(at finding.Location) finding.Location { return finding.Location{File: at.File, Line: at.Line} }
	return r.byLine.Get(value.Key, func() map[finding.Location][]*deploy.Release {
		byLine := map[finding.Location][]*deploy.Release{}
		for _, release := range r.all {
			for _, layer := range release.Layers {
				if at, isSet := r.keysOf(layer.File)[value.Key]; isSet {
					line := lineOf(finding.LocationOf(at))
					byLine[line] = append(byLine[line], release)
				}
			}
		}
		return byLine
	})[lineOf(value.Location)]
}
