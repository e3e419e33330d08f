package e2e

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

var reportSchema = sync.OnceValue(func() *jsonschema.Schema { return jsonschema.MustCompile("docs/report.schema.json") })

func checkAgainstSchema(t *testing.T, report string) {
	t.Helper()
	var document any
	must(t, json.NewDecoder(strings.NewReader(report)).Decode(&document))
	must(t, reportSchema().Validate(document))
}
