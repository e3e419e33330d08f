package analysis

import (
	"maps"
	"sync"
	"time"

	"helm-validate/internal/base/vfs"
)

// A miss records that a search of the repository found no kustomization, Flux object or Argo CD Application that
// deploys a file or folder.
type miss struct {
	// texts holds all the documents that were open, and read lists those that the search read.
	texts map[string]string
	read  map[string]bool
	at    time.Time
}

// missLifetime is how long a miss is remembered, even if files change on disk. Watching a whole repository would cost
// about as much as searching it.
const missLifetime = time.Minute

// misses remembers each miss under the file or folder that was searched for.
type misses struct {
	mutex     sync.Mutex
	bySubject map[string]miss
}

// search calls find and returns its result, unless an earlier miss still applies. subject is the file or folder that
// find searches for. Edits to the subject itself do not cause a new search.
func (m *misses) search(files *snapshot, subject string, find func() bool) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	maps.DeleteFunc(m.bySubject, func(_ string, old miss) bool { return time.Since(old.at) > missLifetime })
	last, known := m.bySubject[subject]
	if !known || !last.applies(files.texts) {
		before := files.reads()
		if find() {
			delete(m.bySubject, subject)
			return true
		}
		last = miss{files.texts, files.reads().Documents, time.Now()}
		files.forgetAllBut(before)
		maps.DeleteFunc(last.read, func(path string, _ bool) bool { return vfs.Within(path, subject) })
		if m.bySubject == nil {
			m.bySubject = map[string]miss{}
		}
		m.bySubject[subject] = last
	}
	for path := range last.read {
		_, _ = files.Stat(path) // records the path, so that editing the document repeats the check
	}
	return false
}

// applies reports whether the same documents are open as during the search, and none that it read has changed.
func (m miss) applies(texts map[string]string) bool {
	for path, text := range texts {
		if before, wasOpen := m.texts[path]; !wasOpen || m.read[path] && text != before {
			return false
		}
	}
	return len(texts) == len(m.texts)
}
