package renderer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"helm-validate/internal/base/violation"
	"helm-validate/internal/chartindex"
)

// checkValues validates the values against each chart's values.schema.json. It replaces Helm's own check,
// which reports no paths and downloads whatever a schema refers to.
func (r *Release) checkValues() []*Failure {
	var failures []*Failure
	for u := range r.Index.Top.All {
		file := u.Files[chartindex.SchemaFile]
		values, present := u.Prefix.Get(r.Values())
		if r.Options.SkipSchema || file == nil || !present || !r.Enabled[u.Path] {
			continue
		}
		schema, err := u.ValuesSchema(r.Options.FetchSchemas)
		if err != nil {
			failures = append(failures, schemaFailure(file, err))
			continue
		}
		if len(schema.Skipped) > 0 {
			failures = append(failures, uncheckedReferences(file, schema.Skipped))
		}
		for _, broken := range violation.List(schema.Validate(values), values) {
			// If part of the schema was skipped, these keywords may fail although the complete schema would pass.
			if len(schema.Skipped) > 0 && (broken.Keyword == "oneOf" || broken.Keyword == "not") {
				continue
			}
			key := u.Prefix.Join(broken.Path)
			hint := ""
			if meant, _ := broken.Suggest(schema.Schema, values); meant != "" {
				hint = fmt.Sprintf("did you mean %q?", meant)
			}
			failures = append(failures, &Failure{
				Rule: ValuesSchema, Key: key, Hint: hint,
				Message: fmt.Sprintf("%s does not match %s: %s",
					strings.TrimSpace("value "+key.String()), file.Path, broken.Message),
			})
		}
	}
	return failures
}

// uncheckedReferences returns one warning for all the remote $refs of a schema, since one flag resolves them all.
func uncheckedReferences(file *File, references []string) *Failure {
	start := max(strings.Index(file.Text, references[0]), 0)
	schemas, pronoun := references[0], "it"
	if len(references) > 1 {
		schemas, pronoun = fmt.Sprintf("%s and %d more", schemas, len(references)-1), "them"
	}
	return &Failure{
		Rule: UncheckedValues, Origin: Origin{Place: file.Range(start, start)},
		Message: "the values were not checked against " + schemas,
		Hint:    "pass --fetch-schemas to download " + pronoun + ", as Helm does",
	}
}

var (
	missingTarget  = regexp.MustCompile(`(#\S*) not found`)
	libraryContext = regexp.MustCompile(
		`jsonschema:? |file:///` + regexp.QuoteMeta(chartindex.SchemaFile) + `|compilation failed: `)
)

// schemaFailure says where and why a values.schema.json does not compile.
func schemaFailure(file *File, err error) *Failure {
	failure := &Failure{Rule: InvalidChart, Origin: Origin{Place: file.Line(1), Approximate: true}}
	reason := strings.TrimSpace(libraryContext.ReplaceAllString(err.Error(), ""))
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		var at int
		at, reason, failure.Hint = jsonDefect(file.Text, syntax)
		failure.Origin = Origin{Place: file.Range(at, at)}
	} else if invalid, is := errors.AsType[*jsonschema.ValidationError](err); is {
		var document any
		_ = json.Unmarshal([]byte(file.Text), &document) // cannot fail: the compiler has already parsed it
		broken := violation.List(invalid, document)[0]
		reason = strings.TrimPrefix(broken.Path.String()+": "+broken.Message, ": ")
		failure.placeAt(file, broken.Path)
		if broken.Path.Field() == "required" {
			failure.Hint = "required must be a list of names, at the same level as properties"
		}
	} else if found := missingTarget.FindStringSubmatch(err.Error()); found != nil {
		reason = fmt.Sprintf("a $ref refers to %s, which does not exist", found[1])
		if at := strings.Index(file.Text, found[1]+`"`); at >= 0 {
			failure.Origin = Origin{Place: file.Range(at, at+len(found[1]))}
		}
	}
	failure.Message = "invalid " + chartindex.SchemaFile + ": " + reason
	return failure
}

// jsonDefect explains a JSON syntax error, from the byte at which the parser stopped and the text before it.
func jsonDefect(text string, err *json.SyntaxError) (offset int, reason, hint string) {
	offset = max(int(err.Offset)-1, 0)
	before := strings.TrimRight(text[:offset], " \t\r\n")
	switch message := err.Error(); {
	case strings.TrimSpace(text) == "":
		return 0, "the file is empty", "write {} in it, or remove it"
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return 0, "Helm cannot read a schema in UTF-16", "save the file as UTF-8"
	case strings.HasPrefix(message, "unexpected end"):
		return len(strings.TrimRight(text, " \t\r\n")), "a {, a [ or a quote is never closed", ""
	case strings.HasSuffix(message, "in string escape code"):
		return offset, "a string has an escape that JSON does not allow", "double the backslash"
	case strings.HasSuffix(message, "in string literal"):
		return offset, "a string contains a line break or a tab", "close its quote"
	case strings.HasSuffix(before, ",") && strings.ContainsRune("}]", rune(text[offset])):
		return len(before) - 1, "JSON allows no comma after the last entry", "remove it"
	case strings.ContainsRune("/#", rune(text[offset])):
		return offset, "JSON has no comments", `use "$comment"`
	case strings.HasSuffix(message, "after top-level value"):
		return offset, "text follows the end of the schema", "look for an extra }"
	case strings.Contains(message, "after object key:value pair") || strings.HasSuffix(message, "after array element"):
		return len(before), "a comma or a closing bracket is missing", ""
	case strings.HasSuffix(message, "after object key"):
		return len(before), "a colon is missing", ""
	}
	return offset, "this is not JSON", "keys and strings need double quotes"
}
