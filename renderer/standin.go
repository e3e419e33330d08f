package renderer

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/renderer/internal/helmsdk"
)

// Making an RSA key can take a second, and a trial only needs some key. So in a trial each
// slow function has a stand-in, which runs it once and then repeats that result. Helm 3's
// engine takes no further functions, so templates get the stand-ins from lookup.

// standInAPI is not a valid apiVersion, so no chart looks it up.
const standInAPI = "helm-validate stand-ins"

var slowFunctions = []string{"genPrivateKey", "genCA", "genSelfSignedCert", "genSignedCert", "htpasswd", "bcrypt", "derivePassword"}

var standIns = sync.OnceValue(func() map[string]any {
	functions, all := sprig.TxtFuncMap(), map[string]any{}
	for _, name := range slowFunctions {
		all[name] = repeating(reflect.ValueOf(functions[name])).Interface()
	}
	return all
})

// repeating returns a function that keeps giving the first result that is not an error.
func repeating(function reflect.Value) reflect.Value {
	var mutex sync.Mutex
	var kept []reflect.Value
	return reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
		mutex.Lock()
		defer mutex.Unlock()
		if kept == nil || len(kept) == 2 && !kept[1].IsNil() {
			kept = function.Call(arguments)
		}
		return kept
	})
}

// actionWord is a string, a comment, or a name with whatever makes it a field or a variable.
var actionWord = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|\x60[^\x60]*\x60|/\*.*?\*/|[.$\w]+`)

func namesSlowFunction(text string) bool {
	return slices.ContainsFunc(slowFunctions, func(name string) bool { return strings.Contains(text, name) })
}

// slowCalls returns where a template names a slow function.
func slowCalls(text string) (names []Span) {
	if !namesSlowFunction(text) {
		return nil
	}
	for _, action := range gotemplate.Action.FindAllStringIndex(text, -1) {
		if !namesSlowFunction(text[action[0]:action[1]]) {
			continue
		}
		for _, word := range actionWord.FindAllStringIndex(text[action[0]:action[1]], -1) {
			if name := (Span{Start: action[0] + word[0], End: action[0] + word[1]}); slices.Contains(slowFunctions, text[name.Start:name.End]) {
				names = append(names, name)
			}
		}
	}
	return names
}

// withStandIns makes a template call the stand-ins. Its lines keep their numbers.
func withStandIns(text string) string {
	for _, name := range slices.Backward(slowCalls(text)) {
		text = fmt.Sprintf(`%scall (lookup %q "" "" "-").%s`, text[:name.Start], standInAPI, text[name.Start:])
	}
	return text
}

// offeringStandIns leaves all other questions to the chart's own lookup, which may be nil.
func offeringStandIns(lookup helmsdk.Lookup) helmsdk.Lookup {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		if apiVersion == standInAPI {
			return standIns(), nil
		} else if lookup == nil {
			return nil, nil
		}
		return lookup(apiVersion, kind, namespace, name)
	}
}
