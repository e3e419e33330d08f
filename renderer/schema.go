package renderer

import (
	"fmt"
	"strings"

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
		for _, reference := range schema.Skipped {
			failures = append(failures, uncheckedReference(file, reference))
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
				Message: fmt.Sprintf("%s does not fit %s: %s",
					strings.TrimSpace("value "+key.String()), file.Path, broken.Message),
			})
		}
	}
	return failures
}

func uncheckedReference(file *File, reference string) *Failure {
	start := max(strings.Index(file.Text, reference), 0)
	return &Failure{
		Rule: UncheckedValues, Origin: Origin{Place: file.Range(start, start)},
		Message: "the values were not checked against " + reference,
		Hint:    "pass --fetch-schemas to download it, as Helm does",
	}
}
