// Package once remembers the results of work that several goroutines may ask for.
package once

import "sync"

// A PerKey does the work for each key once. The zero value is ready for use.
type PerKey[K comparable, V any] struct{ results sync.Map }

// Forget drops the result for a key.
func (p *PerKey[K, V]) Forget(key K) { p.results.Delete(key) }

// Do returns the result of the first work that was given for the key, and waits for it.
func (p *PerKey[K, V]) Do(key K, work func() (V, error)) (V, error) {
	result, _ := p.results.LoadOrStore(key, sync.OnceValues(work))
	return result.(func() (V, error))()
}
