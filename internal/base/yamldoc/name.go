package yamldoc

import (
	"path"
	"slices"
	"strings"
)

// IsFileName reports whether Helm and kubectl read a file with that name as YAML.
func IsFileName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}
