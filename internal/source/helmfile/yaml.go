package helmfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/textfile"
	"helm-validate/internal/source/deploy"
	"helm-validate/internal/source/placed"
	"helm-validate/renderer"
)

// decode reads YAML as helmfile does. Unlike in Helm, yes and no are strings.
func decode(text string) (any, error) {
	var data any
	err := yaml.Unmarshal([]byte(text), &data)
	return normalize(data), err
}

// normalize converts map keys and timestamps to strings.
func normalize(data any) any {
	switch data := data.(type) {
	case map[any]any:
		fields := make(map[string]any, len(data))
		for key, value := range data {
			fields[fmt.Sprint(key)] = normalize(value)
		}
		return fields
	case map[string]any:
		for key, value := range data {
			data[key] = normalize(value)
		}
	case []any:
		for i, item := range data {
			data[i] = normalize(item)
		}
	case time.Time:
		return data.Format(time.RFC3339Nano)
	}
	return data
}

var repeatedKey = regexp.MustCompile(`line (\d+): mapping key (".*") already defined`)

// documents returns the YAML documents of a file. It returns a failure if any document is not a valid map.
func documents(file *renderer.File) (values []placed.Value, _ *renderer.Failure) {
	for _, d := range renderer.ReadManifests(file) {
		failAt := func(offset int, message string) *renderer.Failure {
			at := d.Origin(renderer.Span{Start: offset, End: min(offset+1, len(d.Text))})
			return &renderer.Failure{Message: "helmfile cannot read this YAML: " + message, Origin: at}
		}
		if d.Broken() {
			return nil, failAt(d.Defect())
		}
		data, err := decode(d.Text)
		if err == nil {
			values = append(values, placed.Of(d).Becomes(data))
		} else if match := repeatedKey.FindStringSubmatch(err.Error()); match != nil {
			line, _ := strconv.Atoi(match[1])
			return nil, failAt(textfile.New("", d.Text).Line(line).Start, "the key "+match[2]+" is repeated")
		} else {
			return nil, failAt(0, strings.TrimPrefix(err.Error(), "yaml: "))
		}
	}
	return values, nil
}

// literal returns a scalar as it is written. Where helmfile expects a string, it reads 1.10 as "1.10", and not as the
// number 1.1.
func literal(v placed.Value) string {
	if _, isString := v.Data.(string); !isString && v.Text() != "" {
		if at := v.Spot().Value; at.File != nil {
			if data, _ := decode(at.Text()); data == v.Data {
				return at.Text()
			}
		}
	}
	return v.Text()
}

// flag reports whether the first of the values that is set means true.
func flag(values ...placed.Value) bool {
	i := slices.IndexFunc(values, placed.Value.Exists)
	return i >= 0 && slices.Contains([]string{"true", "yes", "on", "y"}, strings.ToLower(values[i].Text()))
}

// A nullRule says whether a null in a merge is ignored, or replaces the earlier value.
type nullRule int

const (
	nullIsUnset nullRule = iota
	nullReplaces
)

// merge merges over into under. Maps are merged key by key, and any other value is replaced.
func merge(under, over placed.Value, nulls nullRule) placed.Value {
	if !over.Exists() {
		return under
	}
	if !under.Exists() {
		return over
	}
	return placed.New(mergeData(under.Data, over.Data, nulls), over.File, func(path fieldpath.Path) placed.Spot {
		if field := over.At(path); field.Exists() {
			return field.Spot()
		}
		return under.At(path).Spot()
	})
}

func mergeData(under, over any, nulls nullRule) any {
	lower, isMap := under.(map[string]any)
	upper, mergesMap := over.(map[string]any)
	if over == nil && nulls == nullIsUnset {
		return under
	}
	if !isMap || !mergesMap {
		return over
	}
	merged := maps.Clone(lower)
	for key, value := range upper {
		merged[key] = mergeData(lower[key], value, nulls)
	}
	return merged
}

// A shape lists the fields of a map that we read, by type. helmfile has more, and gains new ones, so any other field is
// only an error if it looks like a typo. others, if set, lists the rest of the fields of helmfile 1.5.
type shape struct{ lists, maps, scalars, others string }

var (
	stateShape = shape{
		lists:   "bases helmfiles hooks releases repositories values apiVersions",
		maps:    "environments helmDefaults templates commonLabels",
		scalars: "namespace missingFileHandler kubeVersion",
	}
	environmentShape = shape{lists: "values secrets", scalars: "missingFileHandler"}
	releaseShape     = shape{
		lists:   "values valuesTemplate secrets set setString setTemplate needs hooks",
		maps:    "labels",
		scalars: "name namespace chart version installed installedTemplate condition createNamespace",
		others: `adopt apiVersions atomic cascade chartPath cleanupOnFail deleteTimeout deleteWait dependencies
			description devel directory disableAutoDetectedKubeVersionForDiff disableOpenAPIValidation
			disableValidation disableValidationOnInstall enableDNS env force forceConflicts forceGoGetter
			forceNamespace historyMax inherit insecureSkipTLSVerify jsonPatches keyring kubeContext kubeVersion
			kubedogBurst kubedogQPS missingFileHandler missingFileHandlerConfig plainHttp postRenderer
			postRendererArgs recreatePods reuseValues skipDeps skipKinds skipRefresh skipSchemaValidation
			strategicMergePatches suppressDiff suppressOutputLineRegex syncReleaseLabels takeOwnership timeout
			trackFailOnError trackKinds trackLogs trackMode trackResources trackTimeout transformers unitTests
			updateStrategy valuesPathPrefix verify verifyTemplate wait waitForJobs waitRetries waitTemplate`,
	}
)

// fits reports whether a map's fields have the types that the shape lists. If not, it records a failure.
func (l *loader) fits(v placed.Value, s shape) bool {
	lists, maps, scalars := strings.Fields(s.lists), strings.Fields(s.maps), strings.Fields(s.scalars)
	known := slices.Concat(lists, maps, scalars)
	for _, key := range v.Keys() {
		field := v.Get(key)
		_, isList := field.Data.([]any)
		_, isMap := field.Data.(map[string]any)
		message, hint := "", ""
		switch {
		case slices.Contains(strings.Fields(s.others), key):
		case !slices.Contains(known, key):
			if hint = deploy.Suggest(key, known); hint != "" {
				message = "helmfile has no field " + key
			} else if s.others != "" && l.IsCompared {
				l.target.Report(rule.UnmatchedName, placed.At(field.Spot().Key),
					"helmfile 1.5 has no field "+key+", and refuses the file", "")
			}
		case !field.Exists() || deploy.IsUnknown(field.Text()):
		case slices.Contains(lists, key) && !isList:
			message = key + " must be a list"
		case slices.Contains(maps, key) && !isMap:
			message = key + " must be a map"
		case slices.Contains(scalars, key) && (isList || isMap):
			message = key + " must be a single value"
		}
		if message != "" {
			l.fail(field.Spot().Key, message, hint)
			return false
		}
	}
	return true
}
