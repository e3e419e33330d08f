package finding

// A PlacedError is a mistake at a known place that keeps a job from being checked, as one
// in the configuration does.
type PlacedError struct {
	Location Location
	Text     string
}

func (e *PlacedError) Error() string { return e.Location.String() + ": " + e.Text }
