package renderer

import (
	"slices"
	"strings"

	"helm-validate/internal/base/template/gotemplate"
)

// KeysOf returns the keys that an operand of the failing action, such as .port, can stand for.
func (r *Release) KeysOf(f *Failure, operand string) (keys []Path) {
	if f.stack == nil {
		return nil
	} else if f.TplAction != "" { // which nearly always has the root for its dot
		if rest, fromRoot := strings.CutPrefix(strings.TrimPrefix(operand, "$"), ".Values."); fromRoot {
			return []Path{r.chart.templates[f.Template].unit.Prefix.Join(dotted(rest))}
		}
		return nil
	}
	for _, input := range r.inputs(f.stack, operand) {
		if !input.IsName {
			keys = append(keys, input.Key)
		}
	}
	return keys
}

// Default returns what the values.yaml of the innermost chart that has a key gives it, and
// whether the user, or a chart above, has set another value or taken it away.
func (r *Release) Default(key Path) (value any, overridden bool) {
	setting := r.Setting(key)
	overridden = setting.Setter == User
	for u := range r.chart.top.units {
		if !key.Within(u.Prefix) {
			continue
		} else if own, declared := key[len(u.Prefix):].Get(u.defaults.values); declared {
			value, overridden = own, setting.Setter == User || setting.Name.File != nil && setting.Name.File != u.defaults.file
		}
	}
	return value, overridden
}

// Aliases returns the keys under which a subchart's values are, if the key is its name instead.
func (r *Release) Aliases(key Path) (aliases []Path) {
	for u := range r.chart.top.units {
		if u.parent != nil && u.Name != u.loaded.Name && slices.Equal(u.parent.Prefix.Child(u.loaded.Name), key) {
			aliases = append(aliases, u.Prefix)
		}
	}
	return aliases
}

// GetsPast reports whether, after a change, the template no longer fails at that line. It
// may fail at another, since mistakes seldom come alone.
func (r *Release) GetsPast(f *Failure, change Change) bool {
	_, err := r.Redo(change, f.Template)
	if err == nil {
		return true
	}
	chain := gotemplate.ParseError(err.Error())
	place := f.Origin.Place
	if f.TplAction != "" && f.stack != nil {
		place = r.originOf(f.stack).Place
	}
	line, _ := place.Position()
	return len(chain.Links) > 0 && !slices.ContainsFunc(chain.Links, func(link gotemplate.StackEntry) bool {
		return r.source(link.Template) == place.File && link.Line == line
	})
}
