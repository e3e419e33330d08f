// Package once remembers the results of work that several goroutines may ask for.
package once

import "sync"

// A PerKey does the work for each key once. The zero value is ready for use.
type PerKey[K comparable, V any] struct{ entries sync.Map }

type entry[V any] struct {
	mutex sync.Mutex
	done  bool
	value V
	err   error
}

// Forget drops the result for a key.
func (p *PerKey[K, V]) Forget(key K) { p.entries.Delete(key) }

// Do returns the result for a key. The first caller does the work, and the others wait for it. If work panics,
// nothing is remembered and the next caller does the work again. A cancelled job stops by panicking, and that must
// not stop other jobs that need the same result.
func (p *PerKey[K, V]) Do(key K, work func() (V, error)) (V, error) {
	stored, found := p.entries.Load(key)
	if !found {
		stored, _ = p.entries.LoadOrStore(key, new(entry[V]))
	}
	e := stored.(*entry[V])
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if !e.done {
		e.value, e.err = work()
		e.done = true
	}
	return e.value, e.err
}

// Get is like [PerKey.Do], for work that cannot fail.
func (p *PerKey[K, V]) Get(key K, work func() V) V {
	value, _ := p.Do(key, func() (V, error) { return work(), nil })
	return value
}
