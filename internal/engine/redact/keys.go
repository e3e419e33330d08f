package redact

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// This file judges a value by the name of its key.

var (
	passwordEndings = []string{
		"password", "passwd", "passphrase", "token", "secret", "credential", "credentials",
		"apikey", "accesskey", "privatekey", "secretkey",
	}
	// groupEndings name a map or a list of secrets, as opposed to the settings of one.
	groupEndings = []string{"passwords", "tokens", "secrets", "credentials"}
	nameEndings  = []string{"user", "name", "namespace", "database", "db", "host", "type", "provider", "override"}
	separators   = strings.NewReplacer("_", "", "-", "", ".", "")
)

func endsWithAny(key string, endings []string) bool {
	key = strings.ToLower(separators.Replace(key))
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

// isPasswordKey is true for keys such as adminPassword and API_KEY.
func isPasswordKey(key string) bool {
	return endsWithAny(key, passwordEndings) && !isReferenceKey(key) && key != "automountServiceAccountToken"
}

// isReferenceKey is true for a key that names a Secret, such as existingSecret and imagePullSecrets.
func isReferenceKey(key string) bool {
	return strings.HasPrefix(key, "existing") || strings.Contains(key, "Pull") || strings.HasPrefix(key, "pull")
}

// isNameKey is true for keys such as username and fullnameOverride.
func isNameKey(key string) bool { return endsWithAny(key, nameEndings) }

// isOrdinarySetting is true for the values that many charts use to build an address or a
// configuration file in a Secret, or to find the installed Secret. Hiding them would make most
// findings about ports, replicas and resources unreadable.
func isOrdinarySetting(key fieldpath.Path, text string) bool {
	if isReferenceKey(key.Field()) || endsWithAny(key.Field(), []string{"override", "clusterdomain"}) {
		return true
	}
	return slices.ContainsFunc(key, func(step fieldpath.Step) bool {
		isCount := isNumber(text) && endsWithAny(step.Key, []string{"port", "ports", "replicas", "count"})
		return isCount || step.Key == "resources"
	})
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// isNamedLikePassword goes by a value's key or, in a list of environment variables, by its name.
func isNamedLikePassword(key fieldpath.Path, values map[string]any) bool {
	if key.Field() != "value" {
		return isPasswordKey(key.Field())
	}
	name, _ := key.Parent().Child("name").Get(values)
	return isPasswordKey(fieldpath.As[string](name))
}

// isInPasswordGroup is true for a key such as credentials.first.
func isInPasswordGroup(key fieldpath.Path) bool {
	isGroup := func(step fieldpath.Step) bool {
		return endsWithAny(step.Key, groupEndings) && !isReferenceKey(step.Key)
	}
	return !isNameKey(key.Field()) && slices.ContainsFunc(key, isGroup)
}

// valueInKey returns the value of a pair that became a key, as password:text does for want of a space.
func valueInKey(key string) string {
	if at := strings.IndexAny(key, ":="); at > 0 {
		return strings.TrimSpace(key[at+1:])
	}
	return ""
}
