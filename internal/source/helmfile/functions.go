package helmfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
	"helm-validate/internal/source/deploy"
)

// unknownFunctions are the template functions whose result is treated as unknown. They run a command, read a secret or
// the environment, or return something new each time.
var unknownFunctions = strings.Fields(`exec envExec requiredEnv expandenv fetchSecretValue getHostByName
	now ago unixEpoch dateModify mustDateModify uuidv4 shuffle
	randAlpha randAlphaNum randAscii randNumeric randBytes randInt
	bcrypt htpasswd derivePassword encryptAES genPrivateKey`)

// certificateFunctions return a new certificate and its key.
var certificateFunctions = strings.Fields(`genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey
	genSignedCert genSignedCertWithKey`)

// newFunctions returns Sprig's functions, and those that helmfile adds.
func (e *execution) newFunctions() template.FuncMap {
	all := sprig.TxtFuncMap()
	maps.Copy(all, template.FuncMap{
		"sprigGet":       all["get"],
		"get":            e.get,
		"getOrNil":       func(key string, from any) any { value, _ := e.get(key, nil, from); return value },
		"setValueAtPath": setValueAtPath,
		"required":       required,
		"toYaml":         toYAML,
		"fromYaml":       decode,
		"tpl":            e.tpl,
		"include":        e.include,
		"readFile":       e.readFile,
		"readDir":        e.readDir,
		"readDirEntries": e.readDirEntries,
		"isFile":         func(name string) bool { return e.exists(name, e.IsFile) },
		"isDir":          func(name string) bool { return e.exists(name, e.IsFolder) },
		"env":            e.env,
		"print":          fmt.Sprint,
		"printf":         fmt.Sprintf,
		"expandSecretRefs": func(values map[string]any) any {
			return e.values.merged().Becomes(values).MapTexts(e.withoutReferences).Data
		},
	})
	for name, function := range all {
		all[name] = e.guard(name, reflect.ValueOf(function))
	}
	for _, name := range unknownFunctions {
		all[name] = func(...any) string { return e.unknown() }
	}
	for _, name := range certificateFunctions {
		all[name] = func(...any) map[string]any { return map[string]any{"Cert": e.unknown(), "Key": e.unknown()} }
	}
	all["_at"] = e.at
	all["_decide"] = e.decide
	return all
}

func (e *execution) unknown() string {
	e.usesUnknown = true
	e.noteUnknown()
	return deploy.Unknown
}

func isUnknown(value any) bool {
	text, _ := value.(string)
	return deploy.IsUnknown(text)
}

var (
	// sizedFunctions are the functions that allocate memory in proportion to a numeric argument.
	sizedFunctions = []string{"until", "untilStep", "seq", "repeat", "indent", "nindent"}
	// mutators are the functions that modify a map, and so can make a map contain itself.
	mutators = []string{"set", "setValueAtPath", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
)

// guard wraps a function, so that an unknown argument gives an unknown result, and so that the
// function cannot use up the memory or the stack.
func (e *execution) guard(name string, function reflect.Value) any {
	signature := function.Type()
	results := []reflect.Type{reflect.TypeFor[any](), reflect.TypeFor[error]()}
	guarded := reflect.FuncOf(slices.Collect(signature.Ins()), results, signature.IsVariadic())
	return reflect.MakeFunc(guarded, func(arguments []reflect.Value) []reflect.Value {
		result, err := e.call(name, function, arguments)
		return []reflect.Value{reflect.ValueOf(&result).Elem(), reflect.ValueOf(&err).Elem()}
	}).Interface()
}

func (e *execution) call(name string, function reflect.Value, arguments []reflect.Value) (any, error) {
	if last := len(arguments) - 1; function.Type().IsVariadic() {
		rest := arguments[last]
		arguments = arguments[:last]
		for i := range rest.Len() {
			arguments = append(arguments, rest.Index(i))
		}
	}
	takesUnknown, size := false, 1.0
	for _, argument := range arguments {
		takesUnknown = takesUnknown || isUnknown(argument.Interface())
		if argument.CanInt() {
			size = max(size, float64(argument.Int()), -float64(argument.Int()))
		} else if argument.Kind() == reflect.String {
			size *= float64(argument.Len())
		}
	}
	if size > mostBytes && slices.Contains(sizedFunctions, name) {
		return nil, errTooMuch
	}
	results := function.Call(arguments)
	if len(results) == 2 && !results[1].IsNil() {
		return nil, results[1].Interface().(error)
	}
	result := results[0].Interface()
	if text, _ := result.(string); len(text) > mostBytes || slices.Contains(mutators, name) && yamldoc.TooDeep(result) {
		return nil, errTooMuch
	}
	if _, isBool := result.(bool); takesUnknown && isBool {
		e.isGuessed = true
	} else if takesUnknown && !deploy.IsUnknown(fmt.Sprint(result)) {
		return e.unknown(), nil
	}
	return result, nil
}

var (
	fallback      = regexp.MustCompile(`\b(default|coalesce)\b`)
	emptyFallback = regexp.MustCompile(`\bdefault\s+""`)
)

// env implements the template function env without reading the environment. It returns "" if the action has a default
// for the variable, and otherwise [deploy.Unknown].
func (e *execution) env(string) string {
	if action := e.site.Text(); fallback.MatchString(action) && !emptyFallback.MatchString(action) {
		e.target.Note("where a helmfile has a default for an environment variable, the default was checked")
		return ""
	}
	return e.unknown()
}

// get returns the value at a dotted path. The last argument is the map, and a default may come before it.
func (e *execution) get(key string, arguments ...any) (any, error) {
	if len(arguments) != 1 && len(arguments) != 2 {
		return nil, errors.New("it takes a path, an optional default, and a map")
	}
	from := arguments[len(arguments)-1]
	if key == "" {
		return from, nil
	}
	if value, isSet := fieldpath.New(strings.Split(key, ".")...).Get(from); isSet {
		return value, nil
	}
	e.isGuessed = e.isGuessed || e.values.isOpen
	if len(arguments) == 1 {
		return nil, fmt.Errorf("%s is not set", key)
	}
	return arguments[0], nil
}

func setValueAtPath(key string, value any, values map[string]any) (map[string]any, error) {
	keys := strings.Split(key, ".")
	parent := fieldpath.As[map[string]any](values, keys[:len(keys)-1]...)
	if parent == nil {
		return nil, fmt.Errorf("there is no map in which to set %s", key)
	}
	parent[keys[len(keys)-1]] = value
	return values, nil
}

func required(message string, value any) (any, error) {
	if value == nil || value == "" {
		return nil, errors.New(message)
	}
	return value, nil
}

func toYAML(value any) (string, error) {
	text, err := yaml.MarshalWithOptions(value, &yaml.EncoderOptions{SeqIndent: yaml.WideSequenceStyle})
	return string(text), err
}

// isAvailable reports whether we can tell what a template would find at a path.
func (e *execution) isAvailable(name string) bool {
	_, err := e.Resolve(e.folder, name)
	return err == nil || e.whyUnavailable(e.folder, name) == ""
}

func (e *execution) exists(name string, is func(file string) bool) bool {
	e.isGuessed = e.isGuessed || !e.isAvailable(name)
	return !path.IsAbs(name) && is(path.Join(e.folder, name))
}

func (e *execution) readFile(name string) (string, error) {
	if !e.isAvailable(name) {
		return e.unknown(), nil
	}
	file, err := e.open(path.Join(e.folder, name))
	return file.Text, err
}

func (e *execution) readDirEntries(name string) ([]fs.DirEntry, error) {
	folder, err := e.Resolve(e.folder, name)
	if err != nil {
		e.isGuessed = e.isGuessed || !e.isAvailable(name)
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return fs.ReadDir(e.Files, e.Name(folder))
}

func (e *execution) readDir(name string) (files []string, _ error) {
	entries, err := e.readDirEntries(name)
	for _, entry := range entries {
		if !entry.IsDir() {
			files = append(files, path.Join(name, entry.Name()))
		}
	}
	return files, err
}
