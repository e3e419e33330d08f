package engine

import (
	"io/fs"
	"slices"
	"sync"

	"helm-validate/renderer"
)

// Charts keeps the charts that were last loaded, for a front end whose files change between
// jobs. Each is read again, and only what has changed is parsed again. The zero value is ready.
type Charts struct {
	mutex sync.Mutex
	// recent has the newest last.
	recent []keptChart
}

type keptChart struct {
	key   chartKey
	chart *renderer.Chart
}

const mostChartsKept = 8

// load takes nil for no charts.
func (c *Charts) load(files fs.FS, key chartKey) (chart *renderer.Chart, err error) {
	if c == nil {
		return renderer.LoadFS(files, key.name, key.helm)
	} else if earlier := c.find(key); earlier != nil {
		chart, err = earlier.Reload(files, key.name)
	} else {
		chart, err = renderer.LoadFS(files, key.name, key.helm)
	}
	if err == nil {
		c.keep(key, chart)
	}
	return chart, err
}

func (c *Charts) find(key chartKey) *renderer.Chart {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.IndexFunc(c.recent, func(kept keptChart) bool { return kept.key == key }); i >= 0 {
		return c.recent[i].chart
	}
	return nil
}

func (c *Charts) keep(key chartKey, chart *renderer.Chart) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.recent = append(slices.DeleteFunc(c.recent, func(kept keptChart) bool { return kept.key == key }), keptChart{key, chart})
	c.recent = slices.Delete(c.recent, 0, max(len(c.recent)-mostChartsKept, 0))
}
