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
// often serves many charts, each of which reads a part. A key that resembles one of this chart's is still reported.
func (u *Unit) isForOtherChart(f finding.Finding) bool {
	if f.Rule == rule.IneffectiveValue && u.target.Release != nil {
		return u.mayTakeEffectElsewhere(f.Value)
	}
	if f.Rule != rule.UnusedValue || f.Hint != "" || u.target.Parent == nil || u.target.Release == nil {
		return false
	}
	own := u.target.Release.Chart
	return u.isPassedDown(f.Value.Key) || slices.ContainsFunc(u.releases.all, func(other *deploy.Release) bool {
		isSameChart := other.Chart.Path == own.Path && other.Chart.Remote.Name == own.Remote.Name
		return !isSameChart && slices.ContainsFunc(other.Layers, func(layer deploy.Layer) bool {
			return u.releases.setsAt(layer.File, f.Value)
		})
	})
}

// mayTakeEffectElsewhere reports whether another release gets a value from the same line, or whether values that cannot
// be read here may enable the feature that uses the value.
func (u *Unit) mayTakeEffectElsewhere(value finding.Value) bool {
	own := u.target.Release
	setsValue := func(layer deploy.Layer) bool { return u.releases.setsAt(layer.File, value) }
	return slices.ContainsFunc(own.Layers, func(layer deploy.Layer) bool { return layer.Missing }) ||
		slices.ContainsFunc(u.releases.all, func(other *deploy.Release) bool {
			return other != own && slices.ContainsFunc(other.Layers, setsValue)
		})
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
		return u.releases.keysOf(layer.File)[key] != nil
	})
}

// releases holds all the releases of a repository, and caches the keys of their values.
type releases struct {
	all  []*deploy.Release
	keys once.PerKey[*renderer.File, map[string]fieldpath.Path]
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

// keysOf returns the keys that a file of values sets, indexed by their dotted form. The file may be nil.
func (r *releases) keysOf(file *renderer.File) map[string]fieldpath.Path {
	if file == nil {
		return nil
	}
	keys, _ := r.keys.Do(file, func() (map[string]fieldpath.Path, error) {
		keys := map[string]fieldpath.Path{}
		values, _, _ := yamldoc.Read(file.Text) // the release's own job reports a file that does not parse
		for key := range fieldpath.Walk(values) {
			keys[key.String()] = slices.Clone(key)
		}
		return keys, nil
	})
	return keys
}

// setsAt reports whether a file of values sets a finding's value, from the same line that the finding names.
func (r *releases) setsAt(file *renderer.File, value finding.Value) bool {
	key := r.keysOf(file)[value.Key]
	if key == nil {
		return false
	}
	tree, err := yamldoc.Parse(file.Text)
	if err != nil {
		return false
	}
	span := tree.Find(key).Key
	at := finding.LocationOf(file.Range(span.Start, span.End))
	return at.File == value.File && at.Line == value.Line
}
