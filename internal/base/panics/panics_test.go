package panics

import (
	"context"
	"testing"
)

func TestALogStopsAPanicButNotAnAbort(t *testing.T) {
	var log Log
	if log.Run(func() { panic("a bug") }) {
		t.Error("the work was reported to have returned normally")
	}
	if Catch(func() { log.Run(func() { Abort(context.Canceled) }) }) == nil {
		t.Error("the abort did not reach the top")
	}
	if logged := log.All(); len(logged) != 1 || logged[0].Cause != "a bug" {
		t.Errorf("logged %v, want only the bug", logged)
	}
}
