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
}

func (e *Error) Error() string { return "internal error: " + e.Cause }

// Catch runs the work, and returns its panic or nil. A panic with an [*Error], as when one
// is passed on from another goroutine, keeps the stack that it has.
func Catch(work func()) (caught *Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			caught = cause
		default:
			caught = &Error{fmt.Sprint(cause), string(debug.Stack())}
		}
	}()
	work()
	return nil
}

// A Log keeps the panics of work that a run can do without. It is safe for concurrent use,
// and a nil Log forgets them.
type Log struct {
	mutex  sync.Mutex
	caught []*Error
}

// Survive runs the work, and reports whether it came to its end.
func (l *Log) Survive(work func()) bool {
	caught := Catch(work)
	if caught != nil && l != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.caught = append(l.caught, caught)
	}
	return caught == nil
}

// All returns the panics so far.
func (l *Log) All() []*Error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.caught)
}
