package validate_test

import (
	"fmt"
	"log"

	"helm-validate/validate"
)

func Example() {
	validator, err := validate.New(validate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	problems, err := validator.Check(map[string]any{
		"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": "shop"},
		"spec": map[string]any{"ports": []any{map[string]any{"port": int64(80), "protocol": "tcp"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range problems {
		fmt.Println(p.Rule, p.Path, p.Suggestion)
	}
	// Output: invalid-value spec.ports[0].protocol TCP
}
