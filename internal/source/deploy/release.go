package deploy

import (
	"fmt"
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/engine"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// A Release is a chart with its values.
type Release struct {
	Chart Chart
	// Layers are the sources of values. Later ones override earlier ones.
	Layers []Layer
	// Given are values from the command line or the configuration, which override the layers.
	Given []renderer.Layer
	// PostRenderer may be nil.
	PostRenderer engine.PostRenderer

	// OtherHelm, unless 0, is a major version of Helm that the controller might use instead of [Target.Helm].
	OtherHelm        int
	SkipValuesSchema bool
	// KubeVersion and APIVersions, if set, are the capabilities that the applier passes to the chart.
	KubeVersion string
	APIVersions []string
}

// A Chart is either at a path in the repository, or remote.
type Chart struct {
	Path   string
	Remote Remote
	// At is the field that names the chart. Findings about the chart as a whole are reported there.
	At placed.Value
}

// A Remote is a chart in a Helm repository or an OCI registry.
type Remote struct {
	// URL is the repository's URL or, for OCI, the chart's URL without its last element.
	URL, Name string
	// Version may also be a range or a digest. Empty means the newest.
	Version   string
	PlainHTTP bool
	// CachedOnly is set if the URL comes from a downloaded repository. Such a URL is not trusted, and is never
	// contacted.
	CachedOnly bool
	// Selection says how Version is read. TagFilter is a regular expression that the tags in a range must match.
	Selection Selection
	TagFilter string
}

// A Selection is a way to choose among the tags of an OCI repository.
type Selection int

const (
	// AsHelm reads the version as helm pull does.
	AsHelm Selection = iota
	// ByTag takes a tag or a digest as it is written.
	ByTag
	// ByTagRange takes the highest tag in a range. A tag may start with a v.
	ByTagRange
	// ByChartTagRange is like ByTagRange, but reads a _ in a tag as a +.
	ByChartTagRange
)

// A Layer is one source of values. Exactly one of File, InChart, Missing and DropsDefaults is set.
type Layer struct {
	File *renderer.File
	// Assign is set, together with File, for a layer that works like --set.
	Assign func(into map[string]any) error
	// TypeHint tells the user how to control the type of the assigned value.
	TypeHint string

	// InChart names a values file inside a remote chart. If Optional is set, the file need not exist.
	// If IsGlob is set, the name is a pattern.
	InChart          placed.Value
	Optional, IsGlob bool
	// Missing is set for values that cannot be read here, such as those in a Secret in the cluster.
	Missing bool
	// DropsDefaults discards the chart's own values.yaml.
	DropsDefaults bool
}

// ValuesIn returns the layer for a values file. Values that SOPS has encrypted become [Unknown].
func ValuesIn(file *renderer.File) Layer {
	if strings.TrimSpace(file.Text) == Unknown {
		return Layer{Missing: true}
	} else if !Ciphertext.MatchString(file.Text) {
		return Layer{File: file}
	}
	documents := placed.Read(file)
	if len(documents) != 1 || !IsEncrypted(documents[0]) ||
		slices.Equal(documents[0].Keys(), []string{"data", "sops"}) {
		return Layer{Missing: true} // it was encrypted as a whole
	}
	return Layer{File: Decrypted(documents[0]).YAML()}
}

// Assignment returns a layer that works like --set. Findings about its keys are reported at name, and findings
// about its scalars at value.
func Assignment(name, value placed.Value, assign func(into map[string]any) error) (Layer, error) {
	safely := func(into map[string]any) error {
		if assign(into) != nil { // the error is dropped, since it may quote a secret value
			return fmt.Errorf("%s cannot be set", name.Text())
		}
		return nil
	}
	alone := map[string]any{}
	if err := safely(alone); err != nil {
		return Layer{}, err
	}
	file := placed.New(alone, value.File, func(path fieldpath.Path) placed.Spot {
		field, _ := path.Get(alone)
		if _, isScalar := fieldpath.Text(field); isScalar && value.Exists() {
			spot := value.Spot()
			return placed.Spot{Key: spot.Place(), Value: spot.Place(), Approximate: spot.Approximate}
		}
		return placed.Spot{Key: name.Spot().Place()}
	}).YAML()
	return Layer{File: file, Assign: safely}, nil
}
