package finding

// An Exposure says where the text of a finding came from, so that redaction can tell which
// of it is private.
type Exposure struct {
	// InSecret is set if the lines that the finding shows are those of a Secret.
	InSecret bool
	// Untraced is set if the message may quote any of the values.
	Untraced bool
	// Texts are private in this finding, whatever they are elsewhere.
	Texts  []string
	Inputs []Input
}

// An Input is a value that went into the text of a finding.
type Input struct {
	Value string
	// Forms are what became of it, as by b64enc, and what stood in its place before an upgrade.
	Forms []string
	// Flag is set if it was given with a flag, and AtFault if the message is about it.
	Flag, AtFault bool
}
