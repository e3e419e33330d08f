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
	resp := response{manifest: newManifest(r.Object), validator: v, request: r, hide: secretHider(r)}
	// CheckRequest's problems only add detail here, so its error is ignored. Callers get that error when
	// they call CheckRequest.
	resp.known, _ = v.CheckRequest(r)
	var problems []Problem
	if refused {
		if problems = resp.explainStatus(status); len(problems) == 0 {
			problems = []Problem{resp.clusterRefusal(status)}
		}
	}
	for _, warning := range warnings {
		problems = append(problems, resp.explainServerWarning(warning)...)
	}
	return withoutConsequences(resp.manifest, sortAndMerge(problems))
}

// A response holds what is needed to explain one response from the server.
type response struct {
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
func (resp response) explainStatus(status *metav1.Status) (problems []Problem) {
	var causes []metav1.StatusCause
	if status.Details != nil {
		causes = status.Details.Causes
	}
	isConflict := func(c metav1.StatusCause) bool { return c.Type == metav1.CauseTypeFieldManagerConflict }
	message, denied := apistatus.Denial(status.Message)
	switch {
	case denied:
	case slices.ContainsFunc(causes, isConflict):
		for _, cause := range causes {
			problems = append(problems, resp.conflict(cause))
		}
	case strings.Contains(message, "failed to create typed patch object"):
		return resp.explainApplyError(message, resp.known)
	case strings.Contains(message, "strict decoding error: "):
		return resp.unknownFields(message[strings.LastIndex(message, "strict decoding error: "):])
	case undecodable.MatchString(message) || len(causes) == 1 && causes[0].Field == "patch":
		return resp.explainUndecodable(message)
	case patchFailure.MatchString(message):
		return resp.validator.simulate(resp.request).explainPatch(message)
	case strings.Contains(message, "managedFields must be nil"):
		return []Problem{resp.serverSetField(managedFieldsPath)}
	case status.Reason == metav1.StatusReasonConflict:
		return resp.explainPrecondition(message)
	case status.Reason == metav1.StatusReasonInvalid && len(causes) > 0:
		sim := resp.validator.simulate(resp.request)
		for _, cause := range causes {
			problems = append(problems, resp.explainCause(sim, cause)...)
		}
	}
	return problems
}

// explainPrecondition explains a conflict caused by a uid or resourceVersion in the manifest.
func (resp response) explainPrecondition(message string) []Problem {
	path := resourceVersionPath
	if strings.Contains(message, "uid mismatch") || strings.Contains(message, "UID in precondition") {
		path = uidPath
	}
	if resp.get(path) == nil {
		return nil
	}
	return []Problem{resp.serverSetField(path)}
}

var (
	unknownField = regexp.MustCompile(`unknown field ("(?:[^"\\]|\\.)*")`)
	undecodable  = regexp.MustCompile(`cannot be handled as a |json: cannot unmarshal `)
	// wrongGoType captures the field's path, without list indexes, and the expected type.
	wrongGoType = regexp.MustCompile(`cannot unmarshal .*?into Go struct field \w*\.(\S+) of type (\S+)`)
)

func (resp response) unknownFields(message string) (problems []Problem) {
	for _, parts := range unknownField.FindAllStringSubmatch(message, -1) {
		if name, err := strconv.Unquote(parts[1]); err == nil {
			problems = append(problems, preferKnown(resp.unknown(resp.resolve(name, nil)), resp.known))
		}
	}
	return problems
}

// explainUndecodable explains a value that the server cannot decode. It prefers the offline schema's problems,
// because the server names only the first such field, omits list indexes, and for a patch quotes the whole object.
func (resp response) explainUndecodable(message string) []Problem {
	misfits := slices.DeleteFunc(resp.validator.simulate(resp.request).draft.problems, hasRule(UnknownField))
	if len(misfits) > 0 {
		return misfits
	}
	if parts := wrongGoType.FindStringSubmatch(message); parts != nil {
		return []Problem{resp.wrongType(resp.resolve(parts[1], nil), cmp.Or(typeNames[parts[2]], "another type"))}
	}
	return []Problem{resp.problem(WrongType, kindPath, "undecodable field", "the server cannot read one of the values")}
}

// forbidsChange matches the server's messages for a field that an update may not change.
var forbidsChange = regexp.MustCompile(
	`(?i)immutable|updates to .* are forbidden|(may not|can ?not) (be )?change|can ?not be less than`)

// explainCause explains one field error of the server. It first looks for the same error in the offline simulation
// of the request, because the simulation knows the bad value and the change that caused it.
func (resp response) explainCause(sim *simulation, cause metav1.StatusCause) []Problem {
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
	err.Detail = resp.hide(err.Detail)
	switch {
	case problems != nil:
	case isPrecondition(err):
		problems = []Problem{resp.serverSetField(resp.resolve(err.Field, nil))}
	case !resp.request.creates() && forbidsChange.MatchString(err.Detail):
		problems = resp.explainUnsimulatedChange(sim, err)
	default:
		problems = sim.explainErrors(err)
	}
	for i := range problems {
		problems[i].Warning = false
	}
	return problems
}

// explainUnsimulatedChange finds the field whose change the server refused, when the offline simulation did not give
// the same error. That happens if the server's version words the error differently, or if the object's CRD is not
// known.
func (resp response) explainUnsimulatedChange(sim *simulation, err *field.Error) (problems []Problem) {
	blamed := resp.resolve(resp.rename(err.Field), sim.schema)
	for _, p := range resp.known {
		if p.Rule == ImmutableField && p.Path.Overlaps(blamed) {
			problems = append(problems, p)
		}
	}
	if problems != nil {
		return problems
	}
	before := resp.request.previous()
	// Name a changed field only if it is the only one. Otherwise it is unknown which change the server refused.
	changed := slices.DeleteFunc(changedPaths(before, resp.object), func(path Path) bool {
		_, wasWritten := path.Get(resp.request.Installed)
		return !path.Within(blamed) || !resp.has(path) && !wasWritten
	})
	if len(changed) == 1 {
		blamed = changed[0]
	}
	return []Problem{resp.immutable(blamed, newManifest(before).valueText(blamed), resp.valueText(blamed), err)}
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
func (resp response) explainServerWarning(warning string) []Problem {
	if strings.HasPrefix(warning, "unknown field ") {
		return resp.unknownFields(warning)
	}
	if strings.HasPrefix(warning, resp.fullKind()+" is deprecated") {
		p := Problem{Rule: DeprecatedAPI, Warning: true, Path: apiVersionPath, Message: warning}
		return []Problem{preferKnown(p, resp.known)}
	}
	p := resp.explainWarning(resp.hide(warning), resp.api.Schema(resp.validator.minor))
	same := func(other Problem) bool { return other.Rule == DuplicateEntry && slices.Equal(other.Path, p.Path) }
	if i := slices.IndexFunc(resp.known, same); i >= 0 {
		p = resp.known[i].asWarning()
	}
	return []Problem{p}
}
