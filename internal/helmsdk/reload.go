package helmsdk

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Neither loading a chart nor merging its values depends on the text of its templates, and Render gets that text as
// an argument. So the results of both steps stay valid while only templates are edited.

// withTemplates returns a copy of the chart with the given files. It returns nil if anything but the text of
// the chart's own templates has changed.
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

// maxRemembered is how many results of Prepare are cached. It is enough for a few sets of values, and for the
// variations of them that are tried between two edits of the chart.
const maxRemembered = 8

// Remember makes Prepare cache its most recent results.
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
				return &r.prepared // a copy, so the caller may set MoreAPIs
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
