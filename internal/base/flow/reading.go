package flow

import (
	"regexp"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/gotemplate"
)

// A Reading is what the output of one template depends on. What a text given to tpl reads is
// not in it, so it can tell where to look, and never that nothing else changes.
type Reading struct {
	// Templates are the template itself, and those that it includes.
	Templates []string
	// APIs is set if it asks what the cluster serves.
	APIs bool
	// ChangesValues is set if other templates may depend on its having run.
	ChangesValues bool
	keys          *Key
}

var changesValues = regexp.MustCompile(`\b(set|unset|\w*[mM]erge\w*) +\$?\.Values|\bset +[$.] +"Values"`)

// Read analyses one template by itself, given the switches of its subchart. It may be called concurrently.
func (a *Analysis) Read(chart *Chart, template *gotemplate.Template, switches []fieldpath.Path) Reading {
	alone := a.Fork()
	alone.entered = map[*gotemplate.Template]bool{}
	alone.Run(chart, template)
	for _, key := range switches {
		alone.Values.Mention(key)
	}
	reading := Reading{APIs: alone.asksForAPIs, ChangesValues: changesValues.MatchString(template.Text), keys: alone.Values}
	for entered := range alone.entered {
		if !entered.Partial() {
			reading.Templates = append(reading.Templates, entered.Name)
		}
	}
	return reading
}

// Sees reports whether a change to a key can change the output.
func (r Reading) Sees(key fieldpath.Path) bool { return r.keys.sees(key) }

func (k *Key) sees(path fieldpath.Path) bool {
	if k == nil {
		return false
	}
	return len(path) == 0 || k.whole || k.roles != 0 || k.children[path[0].Key].sees(path[1:]) || k.children[Any].sees(path[1:])
}
