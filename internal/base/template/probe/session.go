package probe

// A Session receives the calls of the probes during one render.
type Session struct {
	set *Set
	see Observer
	// pending is a stack of the arguments seen so far, for calls whose last argument has not been seen
	// yet. Calls nest, so the innermost call's arguments are at the end.
	pending []any
}

// Start returns the Session for a new render, which reports to see.
func (s *Set) Start(see Observer) *Session { return &Session{set: s, see: see} }

// Answer returns the result of a probe's lookup call, or nil if the lookup is the chart's own.
func (s *Session) Answer(apiVersion string) map[string]any {
	if apiVersion != probeAPI {
		return nil
	}
	return map[string]any{"session": s}
}

// See is called by a probe with one argument of a point. It returns the value to use for that argument.
func (s *Session) See(point, index int, value any) any {
	at := s.set.points[point]
	s.pending = append(s.pending, value)
	if index < len(at.Arguments)-1 {
		return value
	}
	first := len(s.pending) - len(at.Arguments)
	value = s.see(at, s.pending[first:])
	s.pending = s.pending[:first]
	return value
}
