package admission

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"helm-validate/internal/base/fieldpath"
)

// A read is a field path that a CEL expression reads. Its first step is a CEL variable, such as object or request.
type read fieldpath.Path

// anyItem is a wildcard step, for every item of a list or entry of a map.
var anyItem = fieldpath.Step{InList: true, Index: -1}

func (r read) overlaps(keys ...string) bool {
	return fieldpath.Path(r).Overlaps(fieldpath.New(keys...))
}

func (r read) needsRequester() bool {
	return r.overlaps("authorizer") || r.overlaps("request", "userInfo")
}

// A reader works out from the syntax of a policy's expressions which paths they read.
type reader struct {
	env       *cel.Env
	variables map[string]flow
}

// A flow lists the paths that an expression reads. values holds the paths whose value the expression may return
// unchanged. consulted holds the other paths that it reads to compute its result.
type flow struct{ values, consulted []read }

func (f flow) all() []read { return slices.Concat(f.consulted, f.values) }

// maxReads limits the paths kept for one expression, because variables that use each other can multiply them.
const maxReads = 200

func distinct(reads []read) (kept []read) {
	for _, r := range reads {
		isNew := !slices.ContainsFunc(kept, func(other read) bool { return slices.Equal(other, r) })
		if isNew && (len(kept) < maxReads || r.needsRequester()) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (f flow) join(other flow) flow {
	return flow{
		values:    distinct(slices.Concat(f.values, other.values)),
		consulted: distinct(slices.Concat(f.consulted, other.consulted)),
	}
}

// into returns the flow of an expression that selects one field or item from f's result.
func (f flow) into(step fieldpath.Step) flow {
	next := flow{consulted: f.consulted}
	for _, value := range f.values {
		next.values = append(next.values, append(slices.Clip(value), step))
	}
	return next
}

// computed returns the flow of a new value that is computed from the expression, such as a comparison or a size. All of
// the expression's paths then count as consulted.
func (f flow) computed() flow { return flow{consulted: f.all()} }

func (r reader) readsOf(expression string) []read { return distinct(r.parse(expression).all()) }

func (r reader) parse(expression string) flow {
	parsed, issues := r.env.Parse(expression)
	if issues.Err() != nil {
		return flow{} // the compiler reports it
	}
	return r.follow(parsed.NativeRep().Expr(), map[string]flow{})
}

func (r reader) follow(e ast.Expr, locals map[string]flow) (f flow) {
	switch e.Kind() {
	case ast.IdentKind:
		if local, isLocal := locals[e.AsIdent()]; isLocal {
			return local
		}
		return flow{values: []read{read(fieldpath.New(e.AsIdent()))}}
	case ast.SelectKind:
		selection := e.AsSelect()
		if operand := selection.Operand(); operand.Kind() == ast.IdentKind && operand.AsIdent() == "variables" {
			return r.variables[selection.FieldName()]
		}
		f = r.follow(selection.Operand(), locals).into(fieldpath.Step{Key: selection.FieldName()})
		if selection.IsTestOnly() {
			return f.computed()
		}
	case ast.CallKind:
		return r.followCall(e.AsCall(), locals)
	case ast.ComprehensionKind:
		return r.followLoop(e.AsComprehension(), locals)
	case ast.ListKind:
		for _, element := range e.AsList().Elements() {
			f = f.join(r.follow(element, locals).computed())
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			f = f.join(r.follow(entry.AsMapEntry().Key(), locals).computed())
			f = f.join(r.follow(entry.AsMapEntry().Value(), locals).computed())
		}
	}
	return f
}

func (r reader) followCall(call ast.CallExpr, locals map[string]flow) (f flow) {
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	switch call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return r.follow(operands[0], locals).into(stepOf(operands[1])).join(r.follow(operands[1], locals).computed())
	case operators.In:
		if step := stepOf(operands[0]); step != anyItem {
			return r.follow(operands[1], locals).into(step).computed()
		}
	case operators.Conditional:
		condition := r.follow(operands[0], locals).computed()
		return condition.join(r.follow(operands[1], locals)).join(r.follow(operands[2], locals))
	}
	for _, operand := range operands {
		f = f.join(r.follow(operand, locals))
	}
	if slices.Contains([]string{operators.Add, "orValue", "or", "value", "dyn"}, call.FunctionName()) {
		return f // these return their operands, or a list made of them
	}
	return f.computed()
}

// followLoop handles macros such as all, exists and filter, which the parser has expanded into loops.
func (r reader) followLoop(loop ast.ComprehensionExpr, locals map[string]flow) flow {
	over, start := r.follow(loop.IterRange(), locals), r.follow(loop.AccuInit(), locals)
	inner := maps.Clone(locals)
	inner[loop.AccuVar()] = start
	inner[loop.IterVar()] = flow{values: over.into(anyItem).values}
	if loop.HasIterVar2() {
		inner[loop.IterVar2()] = inner[loop.IterVar()]
		inner[loop.IterVar()] = flow{}
	}
	f := over.computed().join(r.follow(loop.LoopStep(), inner).computed()).join(r.follow(loop.Result(), inner))
	if loop.AccuInit().Kind() == ast.ListKind {
		f.values = distinct(slices.Concat(f.values, over.values)) // a filtered list has the original's items
	}
	return f
}

// stepOf returns the path step for an index expression, or anyItem if the index is not a literal.
func stepOf(index ast.Expr) fieldpath.Step {
	if index.Kind() == ast.LiteralKind {
		switch value := index.AsLiteral().Value().(type) {
		case string:
			return fieldpath.Step{Key: value}
		case int64:
			return fieldpath.Step{InList: true, Index: max(int(value), -1)}
		}
	}
	return anyItem
}

const unknownNamespace = "the cluster file lacks the namespace "

// whyUnknown returns the reason why an expression with these reads cannot be evaluated offline, or "" if it can. The
// reason is always something that only the real cluster knows.
func (e *evaluation) whyUnknown(reads []read) string {
	readsAny := func(keys ...string) bool {
		return slices.ContainsFunc(reads, func(r read) bool {
			return fieldpath.Path(r).Within(fieldpath.New(keys...))
		})
	}
	switch {
	case slices.ContainsFunc(reads, read.needsRequester):
		return "it depends on who sends the request"
	case readsAny("request", "options"):
		return "it depends on the options of the request"
	case e.Cluster.Complete && (readsAny("params", "metadata", "annotations") || readsAny("params", "status")):
		return "it reads the annotations or the status of its parameter, which are not saved"
	case e.id.Namespace == "":
		return ""
	case readsAny("namespaceObject", "metadata", "labels") && !e.labelsKnown:
		return unknownNamespace + e.id.Namespace
	case readsAny("namespaceObject", "metadata", "annotations") && len(e.objectNamespace.Annotations) == 0:
		return "it reads the annotations of the namespace, which are not saved"
	}
	return ""
}

var (
	// setByPlugins lists, by kind, the fields that built-in admission plugins set before any policy runs.
	setByPlugins = map[string]string{
		"Pod": `spec.serviceAccountName spec.serviceAccount spec.imagePullSecrets spec.volumes
			spec.containers.*.volumeMounts spec.initContainers.*.volumeMounts spec.tolerations
			spec.priority spec.priorityClassName spec.preemptionPolicy spec.overhead`,
		claimKind: "spec.storageClassName metadata.finalizers",
		"Ingress": "spec.ingressClassName",
	}
	// setByControllers lists the fields that a controller adds when it creates a pod from a template.
	setByControllers = `metadata.name metadata.generateName metadata.ownerReferences metadata.labels.pod-template-hash
		metadata.labels.controller-revision-hash metadata.labels.job-name spec.hostname spec.subdomain`
)

// filledInLater checks whether a denial read a field that the cluster may fill in before the policy
// runs. If so, it returns a reason for leaving the policy unchecked, and otherwise "".
func (e *evaluation) filledInLater(object map[string]any, reads []read) string {
	fields := setByPlugins[e.kind.Kind]
	if e.subject.isFromTemplate() {
		fields += " " + setByControllers
	}
	for _, r := range reads {
		if len(r) < 2 || r[0].Key != "object" {
			continue
		}
		path := fieldpath.Path(r[1:])
		if e.submission.AsWritten && !hasAll(object, path) {
			return "it reads a field to which the CRD, which is not known, may give a default"
		}
		for _, field := range strings.Fields(fields) {
			pattern := fieldpath.New(strings.Split(field, ".")...)
			if i := slices.Index(pattern, fieldpath.Step{Key: "*"}); i >= 0 {
				pattern[i] = anyItem
			}
			if path.Within(pattern) && !hasAll(e.request.Object, e.subject.template.Join(pattern)) {
				return "it reads " + pattern.Field() + ", which the cluster fills in"
			}
		}
	}
	return ""
}

// hasAll reports whether path is set in value. Where the path has anyItem, it must be set in every item.
func hasAll(value any, path fieldpath.Path) bool {
	i := slices.Index(path, anyItem)
	if i < 0 {
		found, _ := path.Get(value)
		return found != nil
	}
	items, present := path[:i].Get(value)
	for _, item := range fieldpath.Children(items) {
		present = present && hasAll(item, path[i+1:])
	}
	return present
}
