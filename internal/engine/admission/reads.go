package admission

import (
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"helm-validate/internal/base/fieldpath"
)

// A read is a path that an expression looks at. It starts at a variable of the policy, such
// as object or request.
type read fieldpath.Path

// anyItem is the step to each item of a list, or each entry of a map.
var anyItem = fieldpath.Step{InList: true, Index: -1}

func (r read) overlaps(keys ...string) bool {
	return fieldpath.Path(r).Overlaps(fieldpath.New(keys...))
}

func (r read) needsRequester() bool {
	return r.overlaps("authorizer") || r.overlaps("request", "userInfo")
}

// A reader follows paths through the syntax of a policy's expressions.
type reader struct {
	env       *cel.Env
	variables map[string]flow
}

// A flow is what is known of an expression: the paths that its value may be, and the others
// that it has looked at to get there.
type flow struct{ values, consulted []read }

func (f flow) all() []read { return slices.Concat(f.consulted, f.values) }

// mostReads bounds the paths of one expression, which variables that use each other can multiply.
const mostReads = 200

func distinct(reads []read) (kept []read) {
	for _, r := range reads {
		if !slices.ContainsFunc(kept, func(other read) bool { return slices.Equal(other, r) }) && (len(kept) < mostReads || r.needsRequester()) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (f flow) join(other flow) flow {
	return flow{distinct(slices.Concat(f.values, other.values)), distinct(slices.Concat(f.consulted, other.consulted))}
}

// into goes one step further from each value.
func (f flow) into(step fieldpath.Step) flow {
	next := flow{consulted: f.consulted}
	for _, value := range f.values {
		next.values = append(next.values, append(slices.Clip(value), step))
	}
	return next
}

// spent is for a value that is computed from paths, and is none of them.
func (f flow) spent() flow { return flow{consulted: f.all()} }

func newReader(env *cel.Env) reader { return reader{env, map[string]flow{}} }

func (r reader) define(variable, expression string) { r.variables[variable] = r.parse(expression) }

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
		} else if f = r.follow(operand, locals).into(fieldpath.Step{Key: selection.FieldName()}); selection.IsTestOnly() {
			return f.spent()
		}
	case ast.CallKind:
		return r.followCall(e.AsCall(), locals)
	case ast.ComprehensionKind:
		return r.followLoop(e.AsComprehension(), locals)
	case ast.ListKind:
		for _, element := range e.AsList().Elements() {
			f = f.join(r.follow(element, locals).spent())
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			f = f.join(r.follow(entry.AsMapEntry().Key(), locals).spent()).join(r.follow(entry.AsMapEntry().Value(), locals).spent())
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
		return r.follow(operands[0], locals).into(stepOf(operands[1])).join(r.follow(operands[1], locals).spent())
	case operators.In:
		if step := stepOf(operands[0]); step != anyItem {
			return r.follow(operands[1], locals).into(step).spent()
		}
	case operators.Conditional:
		return r.follow(operands[0], locals).spent().join(r.follow(operands[1], locals)).join(r.follow(operands[2], locals))
	}
	for _, operand := range operands {
		f = f.join(r.follow(operand, locals))
	}
	if slices.Contains([]string{operators.Add, "orValue", "or", "value", "dyn"}, call.FunctionName()) {
		return f // these hand their operands on
	}
	return f.spent()
}

// followLoop is for macros such as all, exists and filter, which the parser has expanded.
func (r reader) followLoop(loop ast.ComprehensionExpr, locals map[string]flow) flow {
	over, start := r.follow(loop.IterRange(), locals), r.follow(loop.AccuInit(), locals)
	inner := maps.Clone(locals)
	inner[loop.AccuVar()], inner[loop.IterVar()] = start, flow{values: over.into(anyItem).values}
	if loop.HasIterVar2() {
		inner[loop.IterVar2()], inner[loop.IterVar()] = inner[loop.IterVar()], flow{}
	}
	f := over.spent().join(r.follow(loop.LoopStep(), inner).spent()).join(r.follow(loop.Result(), inner))
	if loop.AccuInit().Kind() == ast.ListKind {
		f.values = distinct(slices.Concat(f.values, over.values)) // the items of a filtered list are the list's
	}
	return f
}

// stepOf returns the step that an index stands for.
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
