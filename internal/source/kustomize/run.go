package kustomize

import (
	"errors"
	"hash/maphash"
	"path"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/panics"
	"helm-validate/internal/base/stderr"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
)

// A builtObject is an object as kustomize made it. All builds that make the same object share one builtObject.
type builtObject struct {
	// Value has no data if the object cannot be written as JSON.
	placed.Value
	id     resid.ResId
	origin origin
}

// run returns the objects of a build. Many clusters and revisions have the same build, so it is run once for each
// distinct input.
func (b *build) run() ([]*builtObject, error) {
	kustomizations, texts := map[string]any{}, map[string]any{}
	for folder, l := range b.layers {
		kustomizations[folder] = b.served(l)
	}
	for _, file := range b.target.Files {
		texts[file] = b.Repository.Text(file)
	}
	for _, chart := range b.inflations {
		for i, file := range chart.files {
			texts[file] = chart.objects[i].Data
		}
	}
	input := fieldpath.Hash([]any{b.Folder, kustomizations, texts})
	objects, err := deploy.Remember(b.Repository, input, func() (objects []*builtObject, _ error) {
		var schemas withheld
		if !b.uses("replacements", "transformers", "vars") { // these can copy a schema into another object
			schemas = withheld{}
		}
		built, err := b.runKustomize(schemas)
		if err != nil && len(schemas) > 0 {
			built, err = b.runKustomize(nil)
		}
		if err != nil {
			return nil, err
		}
		for _, r := range built.Resources() {
			o, _ := deploy.Remember(b.Repository, hashNode(r.YNode()), func() (*builtObject, error) {
				return b.newObject(r, schemas), nil
			})
			objects = append(objects, o)
		}
		return objects, nil
	})
	if _, hasPlace := errors.AsType[*aliasError](err); hasPlace { // a cached error may name another build's file
		_, err = b.runKustomize(nil)
	}
	return objects, err
}

func (b *build) newObject(r *resource.Resource, schemas withheld) *builtObject {
	data := decode(&r.RNode)
	o := &builtObject{id: r.CurId(), origin: takeOrigin(data)}
	if data == nil {
		return o
	}
	o.Value = schemas.restore(placed.Styled(data, r.YNode()))
	for _, written := range b.Repository.Objects(o.origin.file) {
		if reflect.DeepEqual(written.Data, o.Data) {
			o.Value = written // share the file's data, to save memory
			break
		}
	}
	return o
}

// hashNode returns a hash of a YAML node's data, and of the formatting that package placed keeps when it prints the
// node.
func hashNode(node *yaml.Node) uint64 {
	type summary struct {
		tag, value, anchor  string
		kind, style, column int
	}
	own := summary{node.Tag, node.Value, node.Anchor, int(node.Kind), int(node.Style), node.Column}
	hash := maphash.Comparable(seed, own)
	for _, child := range node.Content {
		hash = maphash.Comparable(seed, [2]uint64{hash, hashNode(child)})
	}
	return hash
}

var seed = maphash.MakeSeed()

// running is held while kustomize runs, since kustomize keeps its OpenAPI schema in a global variable.
var running sync.Mutex

func (b *build) runKustomize(schemas withheld) (built resmap.ResMap, err error) {
	running.Lock()
	defer running.Unlock()
	if b.uses("openapi") {
		defer openapi.ResetOpenAPI() // otherwise later builds would use this build's schema
	}
	if b.uses("bases", "commonLabels", "imageTags", "patchesJson6902", "patchesStrategicMerge", "vars") {
		defer stderr.Mute()() // kustomize warns of these deprecated fields, and has no option to stop that
	}
	options := krusty.MakeDefaultOptions() // plugins are off by default
	options.LoadRestrictions = types.LoadRestrictionsNone
	source := files{filesys.MakeFsInMemory(), b, &aliasGuard{}, b.markedFiles(), schemas}
	if caught := panics.Catch(func() {
		built, err = krusty.MakeKustomizer(options).Run(source, path.Join(mount, b.Folder))
	}); caught != nil {
		return nil, errCrashed
	}
	if source.aliases.excess != nil { // kustomize's error has lost the type and the place
		return nil, source.aliases.excess
	}
	return built, err
}

// uses reports whether any layer has any of the fields.
func (b *build) uses(fields ...string) bool {
	for _, l := range b.layers {
		if slices.ContainsFunc(fields, l.has) {
			return true
		}
	}
	return false
}

func (l *layer) has(field string) bool { return l.kustomization.Get(field).Exists() }

// served returns a layer's kustomization as it is passed to kustomize.
func (b *build) served(l *layer) any {
	data := b.withInflated(l, markGenerators(l))
	mayBeEmpty := len(l.resources)+len(l.bases) == 0 && (l == b.top || b.lacksParts || l.charts != nil)
	if mayBeEmpty && !l.has("generatorOptions") {
		// kustomize refuses an empty kustomization, so it gets a field that has no effect.
		return fieldpath.New("generatorOptions").With(data, map[string]any{})
	}
	return data
}

// decode returns the data of a built object, or nil if it cannot be written as JSON.
func decode(object *yaml.RNode) (data map[string]any) {
	if simple, isSimple := decodeSimple(object.YNode()); isSimple {
		return fieldpath.As[map[string]any](simple)
	}
	text, err := object.MarshalJSON()
	if err != nil || json.Unmarshal(text, &data) != nil {
		return nil
	}
	return data
}

// decodeSimple decodes a node that has only the usual scalars. It is faster than kustomize's conversion to JSON, which
// prints the YAML and parses it again.
func decodeSimple(node *yaml.Node) (data any, isSimple bool) {
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		for pair := range slices.Chunk(node.Content, 2) {
			if fields[pair[0].Value], isSimple = decodeSimple(pair[1]); !isSimple || !isText(pair[0]) {
				return nil, false
			}
		}
		return fields, len(fields) == len(node.Content)/2
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			if items[i], isSimple = decodeSimple(item); !isSimple {
				return nil, false
			}
		}
		return items, true
	case isText(node):
		return node.Value, true
	case node.Kind != yaml.ScalarNode || node.Style != 0:
		return nil, false
	case tag == yaml.NodeTagBool:
		return node.Value == "true", node.Value == "true" || node.Value == "false"
	case tag == yaml.NodeTagInt:
		number, _ := strconv.ParseInt(node.Value, 10, 64)
		return number, strconv.FormatInt(number, 10) == node.Value
	default:
		return nil, tag == yaml.NodeTagNull && node.Value == "null"
	}
}

// isText reports whether a node is a string that JSON can hold.
func isText(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == yaml.NodeTagString &&
		utf8.ValidString(node.Value)
}
