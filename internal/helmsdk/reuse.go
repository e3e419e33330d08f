package helmsdk

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Neither loading a chart nor merging its values looks into a template, and Render is given
// their texts. So while templates are edited, the results of both stay good.

// withTemplates returns the chart with other files, or nil unless those differ only in the
// text of its own templates.
func (c *Chart) withTemplates(files []File) *Chart {
	if c == nil || !slices.EqualFunc(c.Files, files, func(old, now File) bool {
		return old.Name == now.Name && (strings.HasPrefix(now.Name, "templates/") || bytes.Equal(old.Data, now.Data))
	}) {
		return nil
	}
	same := *c
	same.Files = files
	return &same
}

// maxRemembered has room for a few sets of values, and the trials between two edits.
const maxRemembered = 8

// Remember makes Prepare keep its last results.
func (c *Chart) Remember() {
	if c.remembers {
		return
	}
	type result struct {
		values   map[string]any
		release  Release
		prepared Prepared
	}
	var mutex sync.Mutex
	var results []result
	find := func(values map[string]any, release Release) *Prepared {
		mutex.Lock()
		defer mutex.Unlock()
		for _, r := range results {
			if reflect.DeepEqual(r.values, values) && reflect.DeepEqual(r.release, release) {
				return &r.prepared // a copy, which can take its own MoreAPIs
			}
		}
		return nil
	}
	prepare := c.Prepare
	c.remembers, c.Prepare = true, func(values map[string]any, release Release) (*Prepared, error) {
		if known := find(values, release); known != nil {
			return known, nil
		}
		prepared, err := prepare(values, release)
		if err == nil {
			mutex.Lock()
			defer mutex.Unlock()
			results = slices.Insert(results[:min(len(results), maxRemembered-1)], 0, result{values, release, *prepared})
		}
		return prepared, err
	}
}
