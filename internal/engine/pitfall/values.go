package pitfall

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/spelling"
	"helm-validate/internal/base/template/flow"
	"helm-validate/renderer"
)

// keysWhere returns the sorted keys of the values that wanted accepts.
func keysWhere(values any, wanted func(key path, value any) bool) (keys []path) {
	fieldpath.Visit(values, func(key path, value any) {
		if wanted(key, value) {
			keys = append(keys, slices.Clone(key))
		}
	})
	slices.SortFunc(keys, fieldpath.Compare)
	return keys
}

// settings returns where the keys are set. It lists each place once, although a global has a key in every subchart.
func (r *review) settings(keys []path) (settings []renderer.Setting) {
	seen := map[string]bool{}
	for _, key := range keys {
		if s := r.Release.Setting(key); s.Setter != renderer.Nobody && !seen[s.Key.String()] {
			seen[s.Key.String()] = true
			settings = append(settings, s)
		}
	}
	return settings
}

func (r *review) value(key path) any {
	value, _ := key.Get(r.values)
	return value
}

// declared returns the default for key from the innermost chart that has one.
func (r *review) declared(key path) (value any, found bool) {
	for _, c := range slices.Backward(r.Charts) {
		if key.Within(c.Prefix) {
			if value, found = key[len(c.Prefix):].Get(c.Defaults); found {
				break
			}
		}
	}
	return value, found
}

// mentionsOf returns the templates' references that can match key. For a global, that includes subcharts.
func (r *review) mentionsOf(key path) []*flow.Key {
	mentions := r.release.Mentions().Matching(key)
	for _, c := range r.Charts[1:] {
		if len(key) > 0 && key[0].Key == "global" {
			mentions = append(mentions, r.release.Mentions().Matching(c.Prefix.Join(key))...)
		}
	}
	return mentions
}

func (r *review) hasRole(key path, role flow.Role) bool {
	return slices.ContainsFunc(r.mentionsOf(key), func(k *flow.Key) bool { return k.Has(role) })
}

// isZero reports whether value is false or 0, which users set on purpose but templates treat as not set.
func isZero(value any) bool { return value == false || value == 0.0 || value == int64(0) }

func zeroName(value any) string {
	if value == false {
		return "false"
	}
	return "zero"
}

func isFalseText(value any) bool {
	return strings.EqualFold(strings.TrimSpace(fieldpath.As[string](value)), "false")
}

// nearName returns the key of names that word is a typo of, or "". To skip most comparisons, it only considers
// keys that share their first or last letter with word.
func nearName(word string, names map[string]any) string {
	return spelling.Nearest(word, func(yield func(string) bool) {
		for name := range names {
			if name == "" || word == "" || max(len(name)-len(word), len(word)-len(name)) > 3 {
				continue
			}
			const lowerCase = 0x20
			if (name[0]|lowerCase == word[0]|lowerCase || name[len(name)-1] == word[len(word)-1]) && !yield(name) {
				return
			}
		}
	})
}
