package deploy

import "helm-validate/internal/base/once"

// Builds holds the results of slow tools, by a hash of their input. The zero value is ready for use.
type Builds struct{ results once.PerKey[uint64, any] }

// Remember returns the result of work, which runs only once for each input. The input is a hash of everything that
// the result depends on, file contents included.
func Remember[Result any](r *Repository, input uint64, work func() (Result, error)) (Result, error) {
	if r.Builds == nil {
		return work()
	}
	result, err := r.Builds.results.Do(input, func() (any, error) { return work() })
	return result.(Result), err
}
