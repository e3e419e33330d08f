package validate

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm-validate/internal/base/apistatus"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Explain converts a real server's response to a request into problems at the fields of the manifest. status is nil
// if the server accepted the request. A mistake that CheckRequest also finds gets the same rule, path and message
// from both.
func (v *Validator) Explain(r Request, status *metav1.Status, warnings []string) []Problem {
	refused := status != nil && status.Status != metav1.StatusSuccess
	if !refused && len(warnings) == 0 {
		return nil
	}
	r = v.asSent(r)
	a := answer{manifest: newManifest(r.Object), validator: v, request: r, hide: secretHider(r)}
	// CheckRequest's problems only add detail here, so its error is ignored. Callers get that error when
	// they call CheckRequest.
	a.known, _ = v.CheckRequest(r)
	var problems []Problem
	if refused {
		if problems = a.explainStatus(status); len(problems) == 0 {
			problems = []Problem{a.clusterRefusal(status)}
		}
	}
	for _, warning := range warnings {
		problems = append(problems, a.explainServerWarning(warning)...)
	}
	return withoutConsequences(a.manifest, sortAndMerge(problems))
}

// An answer holds what is needed to explain one response from the server.
type answer struct {
	manifest
	validator *Validator
	request   Request
	// known holds the problems that CheckRequest finds offline.
	known []Problem
	// hide removes a Secret's data from the server's text.
	hide func(string) string
}

// explainStatus explains a refusal by the server's built-in validation. It returns nil for any other refusal, such
// as one by a webhook.
func (a answer) explainStatus(status *metav1.Status) (problems []Problem) {
	var causes []metav1.StatusCause
	if status.Details != nil {
		causes = status.Details.Causes
	}
	isConflict := func(c metav1.StatusCause) bool { return c.Type == metav1.CauseTypeFieldManagerConflict }
	words, denied := apistatus.Denial(status.Message)
	switch {
	case denied:
	case slices.ContainsFunc(causes, isConflict):
		for _, cause := range causes {
			problems = append(problems, a.conflict(cause))
		}
	case strings.Contains(words, "failed to create typed patch object"):
		return a.explainApplyError(words, a.known)
	case strings.Contains(words, "strict decoding error: "):
		return a.unknownFields(words[strings.LastIndex(words, "strict decoding error: "):])
	case undecodable.MatchString(words) || len(causes) == 1 && causes[0].Field == "patch":
		return a.explainUndecodable(words)
	case patchFailure.MatchString(words):
		return a.validator.simulate(a.request).explainPatch(words)
	case strings.Contains(words, "managedFields must be nil"):
		return []Problem{a.serverSetField(managedFieldsPath)}
	case status.Reason == metav1.StatusReasonConflict:
		return a.explainPrecondition(words)
	case status.Reason == metav1.StatusReasonInvalid && len(causes) > 0:
		sim := a.validator.simulate(a.request)
		for _, cause := range causes {
			problems = append(problems, a.explainCause(sim, cause)...)
		}
	}
	return problems
}

// explainPrecondition explains a conflict caused by a uid or resourceVersion in the manifest.
func (a answer) explainPrecondition(words string) []Problem {
	path := resourceVersionPath
	if strings.Contains(words, "uid mismatch") || strings.Contains(words, "UID in precondition") {
		path = uidPath
	}
	if a.get(path) == nil {
		return nil
	}
	return []Problem{a.serverSetField(path)}
}

var (
	unknownField = regexp.MustCompile(`unknown field ("(?:[^"\\]|\\.)*")`)
	undecodable  = regexp.MustCompile(`cannot be handled as a |json: cannot unmarshal `)
	// wrongGoType captures the field's path, without list indexes, and the expected type.
	wrongGoType = regexp.MustCompile(`cannot unmarshal .*?into Go struct field \w*\.(\S+) of type (\S+)`)
)

func (a answer) unknownFields(words string) (problems []Problem) {
	for _, parts := range unknownField.FindAllStringSubmatch(words, -1) {
		if name, err := strconv.Unquote(parts[1]); err == nil {
			problems = append(problems, asKnown(a.unknown(a.resolve(name, nil)), a.known))
		}
	}
	return problems
}

// explainUndecodable explains a value that the server cannot decode. It prefers the offline schema's problems,
// because the server names only the first such field, omits list indexes, and for a patch quotes the whole object.
func (a answer) explainUndecodable(words string) []Problem {
	misfits := slices.DeleteFunc(a.validator.simulate(a.request).draft.problems, hasRule(UnknownField))
	if len(misfits) > 0 {
		return misfits
	}
	if parts := wrongGoType.FindStringSubmatch(words); parts != nil {
		return []Problem{a.wrongType(a.resolve(parts[1], nil), cmp.Or(typeNames[parts[2]], "another type"))}
	}
	return []Problem{a.problem(WrongType, kindPath, "undecodable field", "the server cannot read one of the values")}
}

// forbidsChange matches the server's messages for a field that an update may not change.
var forbidsChange = regexp.MustCompile(
	`(?i)immutable|updates to .* are forbidden|(may not|can ?not) (be )?change|can ?not be less than`)

// explainCause explains one field error of the server. It first looks for the same error in the offline simulation
// of the request, because the simulation knows the bad value and the change that caused it.
func (a answer) explainCause(sim *simulation, cause metav1.StatusCause) []Problem {
	err := parseCause(cause)
	same := func(other *field.Error) bool {
		return other.Field == err.Field && other.Type == err.Type && strings.HasSuffix(cause.Message, other.Detail)
	}
	var problems []Problem
	for _, r := range sim.refusals {
		if same(r.err) {
			problems = append(problems, r.problems...)
		}
	}
	if problems == nil {
		differs := func(other *field.Error) bool { return !same(other) }
		problems = sim.explainErrors(slices.DeleteFunc(slices.Clone(sim.invalid), differs)...)
	}
	err.Detail = a.hide(err.Detail)
	switch {
	case problems != nil:
	case err.Field == uidPath.String() || err.Field == resourceVersionPath.String():
		problems = []Problem{a.serverSetField(a.resolve(err.Field, nil))}
	case !a.request.creates() && forbidsChange.MatchString(err.Detail):
		problems = a.explainUnsimulatedChange(sim, err)
	default:
		problems = sim.explainErrors(err)
	}
	for i := range problems {
		problems[i].Warning = false
	}
	return problems
}

// explainUnsimulatedChange finds the field behind a refused change that the simulation did not reproduce exactly.
// That happens when the server's version words the error differently, or when the object's CRD is not known.
func (a answer) explainUnsimulatedChange(sim *simulation, err *field.Error) (problems []Problem) {
	blamed := a.resolve(a.rename(err.Field), sim.schema)
	for _, p := range a.known {
		if p.Rule == ImmutableField && p.Path.Overlaps(blamed) {
			problems = append(problems, p)
		}
	}
	if problems != nil {
		return problems
	}
	before := a.request.previous()
	// Name a changed field only if it is the only one. Otherwise it is unknown which change the server refused.
	changed := slices.DeleteFunc(changedPaths(before, a.object), func(path Path) bool {
		_, wasWritten := path.Get(a.request.Installed)
		return !path.Within(blamed) || !a.has(path) && !wasWritten
	})
	if len(changed) == 1 {
		blamed = changed[0]
	}
	return []Problem{a.immutable(blamed, newManifest(before).state(blamed), a.state(blamed), err)}
}

// parseCause parses the text made by field.Error.ErrorBody: "type: value: detail", where value and detail are optional.
func parseCause(cause metav1.StatusCause) *field.Error {
	err := &field.Error{Type: field.ErrorType(cause.Type), Field: cause.Field}
	label, rest, _ := strings.Cut(cause.Message, ": ")
	switch label {
	case "Required value", "Forbidden", "Too long", "Too short", "Internal error":
		err.Detail = rest
		return err
	case "Invalid value", "Unsupported value", "Duplicate value", "Not found", "Too many", "Too few":
	default:
		err.Detail = cause.Message
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(rest))
	decoder.UseNumber()
	if decoder.Decode(&err.BadValue) == nil {
		rest = strings.TrimPrefix(rest[decoder.InputOffset():], ": ")
	} else if value := goValue.FindString(rest); value != "" {
		rest = rest[len(value):]
	}
	err.Detail = rest
	return err
}

// goValue matches how servers before 1.34 print a map, a list or a struct.
var goValue = regexp.MustCompile(`^(?:\S+( \{\})?\{.*\}|\S+\(nil\)|0x[0-9a-f]+)(?:: |$)`)

// explainServerWarning explains a warning from a real server, with the message of the matching problem from
// CheckRequest if there is one.
func (a answer) explainServerWarning(warning string) []Problem {
	if strings.HasPrefix(warning, "unknown field ") {
		return a.unknownFields(warning)
	}
	if strings.HasPrefix(warning, a.fullKind()+" is deprecated") {
		p := Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath, Message: warning}
		return []Problem{asKnown(p, a.known)}
	}
	p := a.explainWarning(a.hide(warning), a.api.Schema(a.validator.minor))
	same := func(other Problem) bool { return other.Rule == DuplicateEntry && slices.Equal(other.Path, p.Path) }
	if i := slices.IndexFunc(a.known, same); i >= 0 {
		p = a.known[i].asWarning()
	}
	return []Problem{p}
}
