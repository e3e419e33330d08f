package e2e

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/rule"
)

// released returns the lines of a file in testdata/released. Those files list what users may rely on, and each release
// of helm-validate adds to them. Removing a line is a breaking change, so CHANGELOG.md must then tell users what to do.
// testdata/script/released.txtar checks that files saved for an earlier release, such as baselines, still work.

func released(t *testing.T, name string) []string {
	return strings.Split(strings.TrimSpace(read(t, "testdata/released/"+name)), "\n")
}

func TestReleasedFlagsAreAccepted(t *testing.T) {
	// With --help the flags are parsed but not acted on. That matters because some flags cannot be combined.
	flags := append(released(t, "flags.txt"), "--help")
	if output, status := run(t, ".", flags...); status != 0 {
		t.Errorf("exit status %d: %s", status, output)
	}
	if _, status := run(t, ".", append(flags, "--never-released")...); status == 0 {
		t.Error("an unknown flag is accepted too, so this test shows nothing")
	}
}

func TestReleasedRulesExist(t *testing.T) {
	for _, id := range released(t, "rules.txt") {
		if _, found := rule.Find(id); !found {
			t.Errorf("the rule %s is gone", id)
		}
	}
}

func TestReleasedGoAPIExists(t *testing.T) {
	var declared []string
	// The two internal packages count too, because the public ones have aliases for their types.
	for _, folder := range []string{"renderer", "validate", "internal/base/fieldpath", "internal/base/textfile"} {
		declared = append(declared, exportsOf(t, folder)...)
	}
	for _, declaration := range released(t, "api.txt") {
		if !slices.Contains(declared, declaration) {
			t.Errorf("gone or changed: %s", declaration)
		}
	}
}

// exportsOf lists the functions, methods, types, fields and constants that a package exports.
func exportsOf(t *testing.T, folder string) (exports []string) {
	files, _ := filepath.Glob(folder + "/*.go")
	isTest := func(name string) bool { return strings.HasSuffix(name, "_test.go") }
	for _, name := range slices.DeleteFunc(files, isTest) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		must(t, err)
		ast.FileExports(file)
		add := func(words ...any) {
			exports = append(exports, strings.TrimSpace(file.Name.Name+" "+fmt.Sprintln(words...)))
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if receiver := typesOf(node.Recv); node.Recv == nil || ast.IsExported(strings.Trim(receiver, "(*)")) {
					add("func", receiver, node.Name, typesOf(node.Type.Params), typesOf(node.Type.Results))
				}
				return false
			case *ast.ValueSpec:
				for _, name := range node.Names {
					add("const", name)
				}
			case *ast.TypeSpec:
				structure, isStruct := node.Type.(*ast.StructType)
				if !isStruct {
					add("type", node.Name, types.ExprString(node.Type))
					break
				}
				add("type", node.Name, "struct")
				for _, field := range structure.Fields.List {
					if field.Names == nil {
						add("embedded", node.Name, types.ExprString(field.Type))
					}
					for _, name := range field.Names {
						add("field", node.Name, name, types.ExprString(field.Type))
					}
				}
			}
			return true
		})
	}
	return exports
}

// typesOf prints the types in a parameter list. It omits the names, which callers do not depend on.
func typesOf(fields *ast.FieldList) string {
	var list []string
	for i := 0; fields != nil && i < len(fields.List); i++ {
		field := fields.List[i]
		list = append(list, slices.Repeat([]string{types.ExprString(field.Type)}, max(len(field.Names), 1))...)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// includes is the script command "includes NEW OLD". It fails unless the JSON file NEW has all the fields of OLD.
func includes(ts *testscript.TestScript, _ bool, arguments []string) {
	var now, before any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(arguments[0])), &now))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(arguments[1])), &before))
	for path, value := range fieldpath.Walk(before) {
		if got, _ := path.Get(now); reflect.TypeOf(got) != reflect.TypeOf(value) {
			ts.Fatalf("%s is %v, and was %v", path, got, value)
		}
	}
}
