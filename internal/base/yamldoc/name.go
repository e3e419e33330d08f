package yamldoc

import (
	"path"
	"slices"
	"strings"
)

// IsFileName reports whether Helm and kubectl take a file of that name for YAML.
func IsFileName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}
