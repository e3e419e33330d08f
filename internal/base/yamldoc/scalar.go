package yamldoc

import (
	"fmt"
	"math"
	"strconv"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"helm-validate/internal/base/fieldpath"
)

// keyOf returns the string that a map key becomes in JSON. It returns false for a node that cannot be a key.
func keyOf(node *yaml.Node) (string, bool) {
	if node = dealias(node); node.Kind != yaml.ScalarNode {
		return "", false
	}
	switch node.Tag {
	case yaml.NodeTagString:
		if _, isBoolean := boolean(node); !isBoolean {
			return node.Value, true
		}
	case yaml.NodeTagFloat:
		if fraction, err := strconv.ParseFloat(node.Value, 64); err == nil {
			return strconv.FormatFloat(fraction, 'g', -1, 32), true
		}
	}
	value, err := scalar(node)
	key, isScalar := fieldpath.Text(value)
	return key, isScalar && err == nil
}

// booleans are the extra booleans of YAML 1.1, which Helm uses. kyaml parses them as strings.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func boolean(node *yaml.Node) (truth, isBoolean bool) {
	if len(node.Value) <= len("yes") && node.Style == 0 {
		truth, isBoolean = booleans[node.Value]
	}
	return truth, isBoolean
}

func scalar(node *yaml.Node) (any, error) {
	switch node.Tag {
	case yaml.NodeTagString:
		if truth, isBoolean := boolean(node); isBoolean {
			return truth, nil
		}
		return node.Value, nil
	case yaml.NodeTagNull:
		return nil, nil
	case yaml.NodeTagInt:
		if number, err := strconv.ParseInt(node.Value, 0, 64); err == nil {
			return number, nil
		}
	case yaml.NodeTagBool, yaml.NodeTagFloat, "!!binary":
	default:
		return node.Value, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, fmt.Errorf("the value does not fit its tag %s", node.Tag)
	}
	return asJSON(value)
}

func asJSON(value any) (any, error) {
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, &Error{Reason: "JSON has no .inf or .nan; quote the value"}
		}
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number), nil
		}
	}
	return value, nil
}
