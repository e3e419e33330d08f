package probe

// A Session serves the probes of one render.
type Session struct {
	set *Set
	see Observer
	// pending holds the arguments so far of the calls whose last is still to come. Calls nest,
	// so the innermost has its arguments at the end.
	pending []any
}

// Start begins a render.
func (s *Set) Start(see Observer) *Session { return &Session{set: s, see: see} }

// Answer returns what lookup must return to a probe, or nil if the question is the chart's.
func (s *Session) Answer(apiVersion string) map[string]any {
	if apiVersion != probeAPI {
		return nil
	}
	return map[string]any{"session": s}
}

// See is called by a probe, with one argument of a point.
func (s *Session) See(point, index int, value any) any {
	at := s.set.points[point]
	if s.pending = append(s.pending, value); index < len(at.Arguments)-1 {
		return value
	}
	first := len(s.pending) - len(at.Arguments)
	value, s.pending = s.see(at, s.pending[first:]), s.pending[:first]
	return value
}
