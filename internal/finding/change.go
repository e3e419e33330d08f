package finding

// A Change is what an operation does to one object.
type Change struct {
	Resource Resource `json:"resource"`
	// In names the release or the values file, if a run has several.
	In     string `json:"in,omitempty"`
	Action Action `json:"action"`
	// Restarts is set for a workload that replaces its pods. Pods is their number, or 0 if that is not known.
	Restarts bool `json:"restarts,omitempty"`
	Pods     int  `json:"pods,omitempty"`
	// Effects describe the consequences of the change, each as a phrase for the report.
	Effects []string `json:"effects,omitempty"`
	// Causes lists the edits to the inputs that led to the change, including those listed under Fields. It is empty
	// if none is known.
	Causes []Edit        `json:"causes,omitempty"`
	Fields []FieldChange `json:"fields,omitempty"`
}

// An Action is the kind of a change.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// A FieldChange is one field that an update adds, removes or changes.
type FieldChange struct {
	Path string `json:"path"`
	// Name is the path with list items named by their keys, as in containers[app].image.
	Name string `json:"name"`
	// Before and After are nil if the field is absent, or if it is Random.
	Before any `json:"before,omitempty"`
	After  any `json:"after,omitempty"`
	// Random is set if each upgrade gives the field another value, such as random text or the time.
	Random bool `json:"random,omitempty"`
	// Routine is set for a change that is seldom worth reading, and names its category, such as "version labels".
	Routine string `json:"routine,omitempty"`
	Causes  []Edit `json:"causes,omitempty"`
}

// An Edit is a difference between the inputs of the installed release and those of the new one.
type Edit struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Text describes the edit, as in "image.tag: 1.8.0 -> 1.9.0".
	Text string `json:"text,omitempty"`
}

// An Effect is something that an operation does besides its changes, such as running a hook or leaving an object
// behind.
type Effect struct {
	Resource Resource `json:"resource"`
	In       string   `json:"in,omitempty"`
	Text     string   `json:"text"`
}
