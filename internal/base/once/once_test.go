package once

import (
	"testing"

	"helm-validate/internal/base/panics"
)

func TestAPanicIsNotRemembered(t *testing.T) {
	var cache PerKey[string, int]
	cancelled := func() (int, error) { panic("cancelled") }
	if panics.Catch(func() { _, _ = cache.Do("key", cancelled) }) == nil {
		t.Error("the first caller did not get its own panic")
	}
	for _, next := range []int{1, 2} {
		if got, _ := cache.Do("key", func() (int, error) { return next, nil }); got != 1 {
			t.Errorf("got %d, want the first result that was completed", got)
		}
	}
}
