package trace

import (
	"bytes"
	"slices"
	"sort"
	"text/template/parse"
)

// A Spot is a byte of a step's text.
type Spot struct {
	*Step
	Offset int
}

// Written returns the offset of a literal spot in its text as it is written.
func (s Spot) Written() (offset int) {
	written, left := s.Node.(*parse.TextNode).Text, s.Offset
	if len(written) == len(s.Text) {
		return s.Offset
	}
	for piece := range bytes.SplitSeq(written, []byte(noValue)) {
		if left < len(piece) {
			break
		}
		left, offset = left-len(piece), offset+len(piece)+len(noValue)
	}
	return offset + left
}

// In reports whether the spot is in a frame's own output.
func (s Spot) In(frame *Frame) bool { return s.frame == frame }

// Route follows a byte of the frame's output to where it was made: from the frame's own
// step, through each action that passed it on, to a text or the action that first printed it.
func (f *Frame) Route(offset int) []Spot {
	i := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].Start+len(f.steps[i].Text) > offset })
	if i == len(f.steps) {
		return nil
	}
	spot := Spot{f.steps[i], offset - f.steps[i].Start}
	var best Match
	var source *Frame
	for _, candidate := range spot.Sources() {
		if match := spot.Align(candidate.Output()); match.Score > best.Score {
			best, source = match, candidate
		}
	}
	if source == nil {
		return []Spot{spot}
	}
	return append([]Spot{spot}, source.Route(best.Offset)...)
}

// Between returns, in order, the steps of the frame that touch a range of its output,
// those that printed nothing too.
func (f *Frame) Between(start, end int) []*Step {
	from := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].Start+len(f.steps[i].Text) >= start })
	to := sort.Search(len(f.steps), func(i int) bool { return f.steps[i].Start > end })
	return f.steps[from:max(from, to)]
}

// Around returns the steps of the spot's frame that touch the bytes before and after it.
func (s Spot) Around(before, after int) []*Step {
	at := s.Start + s.Offset
	return s.frame.Between(at-before, at+after)
}

// Sources returns the frames whose output a step may have printed, likeliest first: those
// it called, then those that reached it through variables, the dot and arguments.
func (s *Step) Sources() []*Frame {
	var frames []*Frame
	for step, calls := range s.feeders {
		frames = append(frames, step.calls[:calls]...)
		slices.Reverse(frames[len(frames)-calls:])
	}
	return frames
}

// feeders yields the step and those whose results it can see, each with the number of its
// calls that had ended by then.
func (s *Step) feeders(yield func(step *Step, calls int) bool) {
	for calls := len(s.calls); yield(s, calls); {
		needed := namesRead(s.Node)
		for _, earlier := range slices.Backward(s.frame.writers()) {
			if earlier.index < s.index && slices.ContainsFunc(namesWritten(earlier.Node), func(name string) bool { return needed[name] }) {
				if !yield(earlier, len(earlier.calls)) {
					return
				}
				for name := range namesRead(earlier.Node) {
					needed[name] = true
				}
			}
		}
		caller := s.frame.caller
		if caller == nil || !needed["."] && !needed["$"] {
			return
		}
		if calls = slices.Index(caller.calls, s.frame); calls < 0 {
			calls = len(caller.calls)
		}
		s = caller
	}
}

// writers returns the few steps that give a name a value.
func (f *Frame) writers() []*Step {
	f.sifting.Do(func() {
		f.writing = slices.DeleteFunc(slices.Clone(f.steps), func(s *Step) bool { return len(namesWritten(s.Node)) == 0 })
	})
	return f.writing
}

// UsesFiles reports whether the step may have printed something from .Files.
func (s *Step) UsesFiles() bool {
	for step := range s.feeders {
		if namesRead(step.Node)["Files"] {
			return true
		}
	}
	return false
}
