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

// Explain turns a server's answer to a request into problems at the fields as they were
// written. The status is nil if the request was accepted. A mistake that CheckRequest finds
// too has the same rule, path and words here.
func (v *Validator) Explain(r Request, status *metav1.Status, warnings []string) []Problem {
	refused := status != nil && status.Status != metav1.StatusSuccess
	if !refused && len(warnings) == 0 {
		return nil
	}
	r = v.asSent(r)
	a := answer{manifest: newManifest(r.Object), validator: v, request: r, hide: secretHider(r)}
	// A schema location that fails is for CheckRequest to report. It only adds detail here.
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
	return withoutConsequences(a.manifest, tidy(problems))
}

// An answer is a server's reply, being put into our words.
type answer struct {
	manifest
	validator *Validator
	request   Request
	// known are the problems that CheckRequest finds.
	known []Problem
	// hide takes the data of a Secret out of the server's words.
	hide func(string) string
}

// explainStatus returns nothing for a refusal that is not by the server's own rules.
func (a answer) explainStatus(status *metav1.Status) (problems []Problem) {
	var causes []metav1.StatusCause
	if status.Details != nil {
		causes = status.Details.Causes
	}
	words, denied := apistatus.Denial(status.Message)
	switch {
	case denied:
	case slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return c.Type == metav1.CauseTypeFieldManagerConflict }):
		for _, cause := range causes {
			problems = append(problems, a.conflict(cause))
		}
	case strings.Contains(words, "failed to create typed patch object"):
		return a.explainTyped(words, a.known)
	case strings.Contains(words, "strict decoding error: "):
		return a.unknownFields(words[strings.LastIndex(words, "strict decoding error: "):])
	case undecodable.MatchString(words) || len(causes) == 1 && causes[0].Field == "patch":
		return a.explainUndecodable(words)
	case patchFailure.MatchString(words):
		return a.validator.simulate(a.request).explainPatch(words)
	case strings.Contains(words, "managedFields must be nil"):
		return []Problem{a.exported(managedFieldsPath)}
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

func (a answer) explainPrecondition(words string) []Problem {
	path := resourceVersionPath
	if strings.Contains(words, "uid mismatch") || strings.Contains(words, "UID in precondition") {
		path = uidPath
	}
	if value, _ := path.Get(a.object); value == nil {
		return nil
	}
	return []Problem{a.exported(path)}
}

var (
	unknownField = regexp.MustCompile(`unknown field ("(?:[^"\\]|\\.)*")`)
	undecodable  = regexp.MustCompile(`cannot be handled as a |json: cannot unmarshal `)
	// wrongGoType captures the path, which has no indexes, and the type that was wanted.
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

// explainUndecodable prefers what the schema found. The server names only the first such
// field, without its indexes, and for a patch it quotes the whole object.
func (a answer) explainUndecodable(words string) []Problem {
	misfits := slices.DeleteFunc(a.validator.simulate(a.request).draft.problems, func(p Problem) bool { return p.Rule == UnknownField })
	if len(misfits) > 0 {
		return misfits
	}
	if parts := wrongGoType.FindStringSubmatch(words); parts != nil {
		return []Problem{a.wrongType(a.resolve(parts[1], nil), cmp.Or(typeNames[parts[2]], "another type"))}
	}
	return []Problem{a.problem(WrongType, kindPath, "undecodable field", "the server cannot read one of the values")}
}

// forbidsChange matches the server's words for a field that an update may not change.
var forbidsChange = regexp.MustCompile(`(?i)immutable|updates to .* are forbidden|may not (be )?change|can ?not (be )?change|can ?not be less than`)

// explainCause looks for the same error in the simulation, which knows the bad value and
// the change that brought it about.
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
		problems = sim.explainErrors(slices.DeleteFunc(slices.Clone(sim.invalid), func(other *field.Error) bool { return !same(other) })...)
	}
	err.Detail = a.hide(err.Detail)
	switch {
	case problems != nil:
	case err.Field == uidPath.String() || err.Field == resourceVersionPath.String():
		problems = []Problem{a.exported(a.resolve(err.Field, nil))}
	case !a.request.creates() && forbidsChange.MatchString(err.Detail):
		problems = a.explainFixed(sim, err)
	default:
		problems = sim.explainErrors(err)
	}
	for i := range problems {
		problems[i].Warning = false
	}
	return problems
}

// explainFixed narrows down a refused change that the simulation has in other words, as
// another version of the server may, or not at all.
func (a answer) explainFixed(sim *simulation, err *field.Error) (problems []Problem) {
	blamed := a.resolve(a.rename(err.Field), sim.schema)
	for _, p := range a.known {
		if p.Rule == ImmutableField && p.Path.Overlaps(blamed) {
			problems = append(problems, p)
		}
	}
	if problems != nil {
		return problems
	}
	before := a.request.Live
	if before == nil {
		before = a.request.Installed
	}
	// Of several changes under the field, nothing says which is refused.
	changed := slices.DeleteFunc(changedPaths(before, a.object), func(path Path) bool {
		_, isWritten := path.Get(a.object)
		_, wasWritten := path.Get(a.request.Installed)
		return !path.Within(blamed) || !isWritten && !wasWritten
	})
	if len(changed) == 1 {
		blamed = changed[0]
	}
	return []Problem{a.immutable(blamed, newManifest(before).state(blamed), a.state(blamed), err)}
}

// parseCause undoes field.Error's ErrorBody, which reads "type: value: detail" with the
// last two optional.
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

func (a answer) explainServerWarning(warning string) []Problem {
	if strings.HasPrefix(warning, "unknown field ") {
		return a.unknownFields(warning)
	}
	if strings.HasPrefix(warning, a.api.Version+" "+a.api.Kind+" is deprecated") {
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
