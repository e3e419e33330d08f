package flow

import (
	"regexp"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/template/gotemplate"
)

// A Dependencies lists what the output of one template depends on. It omits what strings passed to tpl
// read. So it shows which templates a change affects, but cannot prove that the others are unaffected.
type Dependencies struct {
	// Templates are the template itself, and those that it includes.
	Templates []string
	// APIs is set if the template calls .Capabilities.APIVersions.Has.
	APIs bool
	// ChangesValues is set if the template modifies .Values, so that other templates may depend on it.
	ChangesValues bool
	keys          *Key
}

var changesValues = regexp.MustCompile(`\b(set|unset|\w*[mM]erge\w*) +\$?\.Values|\bset +[$.] +"Values"`)

// Read analyses one template on its own. switches are the keys that enable its subchart, which count
// as read. Read may be called concurrently.
func (a *Analysis) Read(chart *Chart, template *gotemplate.Template, switches []fieldpath.Path) Dependencies {
	alone := a.Fork()
	alone.entered = map[*gotemplate.Template]bool{}
	alone.Run(chart, template)
	for _, key := range switches {
		alone.Values.Mention(key)
	}
	reading := Dependencies{APIs: alone.asksForAPIs, keys: alone.Values}
	reading.ChangesValues = changesValues.MatchString(template.Text)
	for entered := range alone.entered {
		if !entered.Partial() {
			reading.Templates = append(reading.Templates, entered.Name)
		}
	}
	return reading
}

// DependsOn reports whether a change to a key can change the output.
func (r Dependencies) DependsOn(key fieldpath.Path) bool { return r.keys.sees(key) }

func (k *Key) sees(path fieldpath.Path) bool {
	if k == nil {
		return false
	}
	return len(path) == 0 || k.whole || k.roles != 0 ||
		k.children[path[0].Key].sees(path[1:]) || k.children[Any].sees(path[1:])
}
