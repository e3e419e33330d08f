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
	// Layers are weakest first.
	Layers []Layer
	// PostRenderer may be nil.
	PostRenderer engine.PostRenderer

	SkipValuesSchema bool
	// KubeVersion, if set, and APIVersions are what the applier tells the chart of the cluster.
	KubeVersion string
	APIVersions []string
}

// A Chart is at a path in the repository, or else remote.
type Chart struct {
	Path   string
	Remote Remote
	// At is the field that names it.
	At placed.Value
}

// A Remote is a chart in a Helm repository or an OCI registry.
type Remote struct {
	// URL is that of the repository, or of the registry with the path above the chart.
	URL, Name string
	// Version may be a range, or a digest. Empty stands for the newest.
	Version   string
	PlainHTTP bool
}

// A Layer is one source of values. It has one of File, InChart and Missing.
type Layer struct {
	File *renderer.File
	// Assign is set for a layer that works as --set does.
	Assign func(into map[string]any) error
	// TypeHint says how to keep what is assigned from changing its type.
	TypeHint string

	// InChart names a file inside a remote chart, which may be absent if it is Optional.
	InChart  placed.Value
	Optional bool
	// Missing is set for values that are not at hand.
	Missing bool
	// DropsDefaults is set, and nothing else, to take away the chart's own values.yaml.
	DropsDefaults bool
}

// ValuesIn returns the layer of a values file. Those that SOPS has encrypted count as set.
func ValuesIn(file *renderer.File) Layer {
	if strings.TrimSpace(file.Text) == Unknown {
		return Layer{Missing: true}
	} else if !Ciphertext.MatchString(file.Text) {
		return Layer{File: file}
	}
	documents := placed.Read(file)
	if len(documents) != 1 || !IsEncrypted(documents[0]) || slices.Equal(documents[0].Keys(), []string{"data", "sops"}) {
		return Layer{Missing: true} // it was encrypted as a whole
	}
	return Layer{File: Decrypted(documents[0]).YAML()}
}

// Assignment returns a layer that works as a flag of the --set family does. Its keys are
// placed at the name, and its scalars at the value.
func Assignment(name, value placed.Value, assign func(into map[string]any) error) (Layer, error) {
	safely := func(into map[string]any) error {
		if assign(into) != nil { // whose words may quote the value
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
	}, nil).YAML()
	return Layer{File: file, Assign: safely}, nil
}
