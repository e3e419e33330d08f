package renderer

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/flow"
	"helm-validate/internal/base/template/gotemplate"
	"helm-validate/internal/chartindex"
	"helm-validate/internal/helmsdk"
)

// Helm limits the depth of include but not of tpl, so a value that passes itself to tpl runs until
// memory is exhausted. If that could happen, the chart is first rendered with guards around each such
// text. A guard is an action that tells our code when the text starts or ends, so that we can count how
// deeply the text is nested in itself.

const (
	maxTplDepth = 500
	// knownTplDepth is the lower limit for a text that has already exceeded maxTplDepth in another template.
	knownTplDepth = 10
	// A guard calls lookup with one of these as its apiVersion. No real API has such a name.
	enterAPI, leaveAPI = "helm-validate/tpl/enter", "helm-validate/tpl/leave"
)

// A tplText is a value or a file that would call tpl if it were itself passed to tpl.
type tplText struct {
	text string
	key  Path
	// For a file, key is nil, and name is Helm's name for the file.
	file *File
	name string

	// endless is set once the text has exceeded maxTplDepth.
	endless atomic.Bool
}

// An endlessError stops a render in which a text is nested in itself too deeply.
type endlessError struct{ *tplText }

func (e endlessError) Error() string {
	subject := "the file"
	if e.key != nil {
		subject = "value " + e.key.String()
	}
	return fmt.Sprintf("%s passes itself to tpl, directly or indirectly, more than %d times", subject, maxTplDepth)
}

func (e endlessError) failure() *Failure {
	failure := &Failure{Rule: TemplateError, Key: e.key, Message: e.Error()}
	failure.Hint = "remove the reference that leads back to it"
	if e.file != nil {
		failure.Origin.Place = recursiveCall(e.file)
	}
	return failure
}

// recursiveCall returns the first call of tpl in a file, or else its last call of a helper.
func recursiveCall(file *File) Place {
	found := file.Range(0, 0)
	for _, bounds := range gotemplate.Action.FindAllStringIndex(file.Text, -1) {
		action := file.Range(bounds[0], bounds[1])
		if calls := gotemplate.CallsIn(action.Text()); calls.Tpl {
			return action
		} else if len(calls.Helpers) > 0 {
			found = action
		}
	}
	return found
}

// findEndless returns the texts that recurse without end. It finds them with an extra render, whose output is
// discarded because the guards appear in it wherever a text is printed without tpl.
func (r *Release) findEndless() []*tplText {
	suspects := r.tplTexts()
	if len(suspects) == 0 || r.cannotRecur(suspects) {
		return nil
	}
	probe := &Release{
		Index: r.Index, UserValues: r.UserValues, Options: r.Options, Enabled: r.Enabled,
		prepared: r.prepared, copies: r.copies, mayReadFiles: r.mayReadFiles, traced: map[string]*tracedFile{},
	}
	probe.endlessTexts = func() []*tplText { return suspects }
	probe.parsable = sync.OnceValue(probe.findSyntaxErrors)
	if _, err := probe.render(r.sources(), r.Values()); err != nil {
		probe.renderPastFailures(err)
	}
	return slices.DeleteFunc(slices.Clone(suspects), func(t *tplText) bool { return !t.endless.Load() })
}

// cannotRecur reports whether none of the suspects can recurse through tpl, so that findEndless can skip its render.
// That is the usual case: the values reach tpl only through helpers, and do not read each other or themselves. If
// the flow analysis misses a cycle, that cycle goes through include, which Helm does limit.
func (r *Release) cannotRecur(suspects []*tplText) bool {
	if slices.ContainsFunc(suspects, func(t *tplText) bool { return t.key == nil || gotemplate.CallsIn(t.text).Tpl }) {
		return false
	}
	analysis := r.Index.NewAnalysis()
	for _, t := range suspects {
		parsed := gotemplate.New("tpl", t.text)
		if _, err := parsed.Trees(); err != nil {
			return false
		}
		for u := range r.Index.Top.All {
			if t.key.Within(u.Prefix) && !u.Loaded.Library {
				analysis.Run(u.Chart, parsed)
			}
		}
	}
	return !analysis.Exhausted() && !slices.ContainsFunc(suspects, func(t *tplText) bool {
		for above := range len(t.key) {
			if slices.ContainsFunc(analysis.Values.Matching(t.key[:above]), (*flow.Key).PrintedWhole) {
				return true
			}
		}
		return len(analysis.Values.Matching(t.key)) > 0
	})
}

// tplTexts returns the values and files that would call tpl if they were passed to tpl.
func (r *Release) tplTexts() (texts []*tplText) {
	var templates []*gotemplate.Template
	for u := range r.Index.Top.All {
		templates = append(templates, u.Templates...)
	}
	reaches := gotemplate.ReachesTpl(templates)
	for key, value := range fieldpath.Walk(r.Values()) {
		if text, isText := value.(string); isText && reaches(text) {
			texts = append(texts, &tplText{text: text, key: slices.Clone(key)})
		}
	}
	for u := range r.Index.Top.All {
		for name, file := range u.Files {
			if chartindex.MayGoToTpl(name) && r.Enabled[u.Path] && reaches(file.Text) {
				texts = append(texts, &tplText{text: file.Text, file: file, name: u.Path + "/" + name})
			}
		}
	}
	return texts
}

// withGuards wraps a text in guards. The guards contain no double quotes, which toYaml and toJson would
// escape on the way to tpl.
func withGuards(text string, number int) string {
	const guard = "{{if lookup `%s` `` `` `%d`}}{{end}}"
	return fmt.Sprintf(guard, enterAPI, number) + text + fmt.Sprintf(guard, leaveAPI, number)
}

// runGuarded renders with guards around the texts. It returns an [endlessError] if one of them recurses without end.
func (r *Release) runGuarded(texts []*tplText, in helmsdk.Input) (rendered map[string]string, err error) {
	in.Sources = maps.Clone(in.Sources)
	for i, t := range texts {
		if t.key == nil {
			in.Sources[t.name] = withGuards(t.text, i)
		} else if t.key.At(in.Values) == t.text {
			in.Values = t.key.With(in.Values, withGuards(t.text, i)).(map[string]any)
		}
	}
	depths := make([]int, len(texts))
	var endless *tplText
	lookup := in.Lookup
	in.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		i, _ := strconv.Atoi(name)
		switch isGuard := (apiVersion == enterAPI || apiVersion == leaveAPI) && i >= 0 && i < len(texts); {
		case !isGuard && lookup != nil:
			return lookup(apiVersion, kind, namespace, name)
		case !isGuard:
		case apiVersion == leaveAPI:
			depths[i]--
		case depths[i] == maxTplDepth || depths[i] >= knownTplDepth && texts[i].endless.Load():
			endless = texts[i]
			runtime.Goexit() // Helm would quote the text in an error at each level, in quadratic time
		default:
			depths[i]++
		}
		return map[string]any{}, nil
	}
	var engine sync.WaitGroup
	engine.Go(func() { rendered, err = r.prepared.Render(in) })
	engine.Wait()
	// Helm's limit on include is reached first if each cycle goes through one helper several times.
	deepest := slices.Max(depths)
	if err != nil && deepest > knownTplDepth && strings.Contains(err.Error(), "nested reference name") {
		endless = texts[slices.Index(depths, deepest)]
	}
	if endless != nil {
		endless.endless.Store(true)
		return nil, endlessError{endless}
	}
	return rendered, err
}
