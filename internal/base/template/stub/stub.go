// Package stub replaces slow template functions in renders that are only checked, and never installed.
//
// Generating an RSA key can take a second, and a check only needs some valid key. [WithQuickKeys] asks for a faster
// kind of key. Trial renders, which are compared with each other, must also give the same output each time. So [Insert]
// replaces each slow function with a stub that calls the function once and then repeats that result. Helm 3's engine
// accepts no additional functions, so templates get the stubs from lookup.
package stub

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"

	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/base/yamldoc"
)

// stubAPI is not a valid apiVersion, so no chart looks it up.
const stubAPI = "helm-validate stubs"

// slowFunctions are slow and random. derivePassword is slow too, but its result depends on its arguments.
var slowFunctions = []string{
	"genPrivateKey", "genCA", "genSelfSignedCert", "genSignedCert", "htpasswd", "bcrypt",
}

var stubs = sync.OnceValue(func() map[string]any {
	functions, all := sprig.TxtFuncMap(), map[string]any{}
	key := reflect.ValueOf(functions["genPrivateKey"].(func(string) string)("ecdsa"))
	for _, name := range slowFunctions {
		function := reflect.ValueOf(functions[name])
		call := function.Call
		if slices.Contains(certificateFunctions, name) {
			withKey := reflect.ValueOf(functions[name+"WithKey"])
			call = func(arguments []reflect.Value) []reflect.Value { return withKey.Call(append(arguments, key)) }
		}
		all[name] = reflect.MakeFunc(function.Type(), repeating(call)).Interface()
	}
	return all
})

// repeating wraps a function so that its first successful result is returned for every later call.
func repeating(call func([]reflect.Value) []reflect.Value) func([]reflect.Value) []reflect.Value {
	var mutex sync.Mutex
	var kept []reflect.Value
	return func(arguments []reflect.Value) []reflect.Value {
		mutex.Lock()
		defer mutex.Unlock()
		if kept == nil || len(kept) == 2 && !kept[1].IsNil() {
			kept = call(arguments)
		}
		return kept
	}
}

// SlowCalls returns the position of each call of a slow function in a template.
func SlowCalls(text string) []yamldoc.Span { return callsOf(text, slowFunctions...) }

// callsOf returns the position of each call of one of the functions in a template.
func callsOf(text string, functions ...string) (names []yamldoc.Span) {
	namesAny := func(text string) bool {
		return slices.ContainsFunc(functions, func(name string) bool { return strings.Contains(text, name) })
	}
	if !namesAny(text) {
		return nil
	}
	for _, action := range gotemplate.Action.FindAllStringIndex(text, -1) {
		if !namesAny(text[action[0]:action[1]]) {
			continue
		}
		for _, word := range ActionWord.FindAllStringIndex(text[action[0]:action[1]], -1) {
			name := yamldoc.Span{Start: action[0] + word[0], End: action[0] + word[1]}
			if slices.Contains(functions, text[name.Start:name.End]) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Insert rewrites a template to call the stubs. Line numbers do not change.
func Insert(text string) string {
	for _, name := range slices.Backward(SlowCalls(text)) {
		text = fmt.Sprintf(`%scall (lookup %q "" "" "-").%s`, text[:name.Start], stubAPI, text[name.Start:])
	}
	return text
}

// ActionWord matches one token of an action: a string, a comment, or a name with any dots and $ in it.
var ActionWord = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|\x60[^\x60]*\x60|/\*.*?\*/|[.$\w]+`)

// Answer returns the stubs if a lookup asks for them, and otherwise nil.
func Answer(apiVersion string) map[string]any {
	if apiVersion != stubAPI {
		return nil
	}
	return stubs()
}
