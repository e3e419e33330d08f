package analysis

import (
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A miss is a search that found nothing.
type miss struct {
	// texts has all the documents that were open, and read those among them that it depends on.
	texts map[string]string
	read  map[string]bool
	at    time.Time
}

// missLifetime is how long a change on disk may go unseen by a search. Watching a whole
// repository would cost about as much as searching it.
const missLifetime = time.Minute

// misses are by the file or folder that was searched for.
type misses struct {
	mutex     sync.Mutex
	bySubject map[string]miss
}

// search implements [Subject.Search].
func (m *misses) search(files *snapshot, subject string, find func() bool) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	maps.DeleteFunc(m.bySubject, func(_ string, old miss) bool { return time.Since(old.at) > missLifetime })
	last, known := m.bySubject[subject]
	if !known || !last.holds(files.texts) {
		before := files.reads()
		if find() {
			delete(m.bySubject, subject)
			return true
		}
		last = miss{files.texts, files.reads().Documents, time.Now()}
		files.forgetAllBut(before)
		maps.DeleteFunc(last.read, func(path string, _ bool) bool {
			return strings.HasPrefix(path+string(filepath.Separator), subject+string(filepath.Separator))
		})
		if m.bySubject == nil {
			m.bySubject = map[string]miss{}
		}
		m.bySubject[subject] = last
	}
	for path := range last.read {
		_, _ = files.Stat(path) // so that the answer depends on it
	}
	return false
}

func (m miss) holds(texts map[string]string) bool {
	for path, text := range texts {
		if before, wasOpen := m.texts[path]; !wasOpen || m.read[path] && text != before {
			return false
		}
	}
	return len(texts) == len(m.texts)
}
