// Package panics turns a panic into an error that keeps its stack.
package panics

import (
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
)

// An Error is a panic that was recovered.
type Error struct {
	Cause string
	Stack string
	// aborted is set if the panic came from Abort.
	aborted bool
}

func (e *Error) Error() string { return "internal error: " + e.Cause }

// Abort unwinds the stack of a job that was cancelled. It is called at the start of a render, where package engine is
// too deep inside its loops to return an error. [Log.Run] does not recover this panic, so the panic reaches the
// [Catch] at the top of the job.
func Abort(cause error) { panic(&Error{Cause: cause.Error(), aborted: true}) }

// Catch calls work, and returns its panic as an error, or nil if there was none. If the panic's value
// is already an [*Error], as when it is passed on from another goroutine, its original stack is kept.
func Catch(work func()) (caught *Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			caught = cause
		default:
			caught = &Error{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
		}
	}()
	work()
	return nil
}

// Try is like [Catch], for work that can also return an error.
func Try(work func() error) (err error) {
	if caught := Catch(func() { err = work() }); caught != nil {
		return caught
	}
	return err
}

// A Log collects the panics of optional work, which a run can continue without. It is safe for
// concurrent use. A nil *Log is valid, and discards the panics.
type Log struct {
	mutex  sync.Mutex
	caught []*Error
}

// Run calls work, logs its panic if there is one, and reports whether it returned normally.
func (l *Log) Run(work func()) bool {
	caught := Catch(work)
	if caught != nil && caught.aborted {
		panic(caught)
	}
	if caught != nil && l != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.caught = append(l.caught, caught)
	}
	return caught == nil
}

// All returns the panics logged so far.
func (l *Log) All() []*Error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.caught)
}
