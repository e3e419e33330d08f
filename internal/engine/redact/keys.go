package redact

import (
	"slices"
	"strings"

	"helm-validate/internal/base/fieldpath"
)

// This file decides from the name of a key whether its value is secret.

var (
	passwordEndings = []string{
		"password", "passwd", "passphrase", "token", "secret", "credential", "credentials",
		"apikey", "accesskey", "privatekey", "secretkey",
	}
	// groupEndings are the endings of keys that hold a map or a list of secrets.
	groupEndings = []string{"passwords", "tokens", "secrets", "credentials"}
	nameEndings  = []string{"user", "name", "namespace", "database", "db", "host", "type", "provider", "override"}
	separators   = strings.NewReplacer("_", "", "-", "", ".", "")
)

func endsWithAny(key string, endings []string) bool {
	key = strings.ToLower(separators.Replace(key))
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

// isPasswordKey reports whether a key is named like adminPassword or API_KEY.
func isPasswordKey(key string) bool {
	return endsWithAny(key, passwordEndings) && !isReferenceKey(key) && key != "automountServiceAccountToken"
}

// isReferenceKey reports whether a key holds the name of a Secret, like existingSecret or imagePullSecrets.
func isReferenceKey(key string) bool {
	return strings.HasPrefix(key, "existing") || strings.Contains(key, "Pull") || strings.HasPrefix(key, "pull")
}

// isNameKey reports whether a key is named like username or fullnameOverride.
func isNameKey(key string) bool { return endsWithAny(key, nameEndings) }

// isOrdinarySetting reports whether a value is one that many charts use to build an address or a
// configuration file in a Secret, or to find the installed Secret. Hiding these would make most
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

// isNamedLikePassword reports whether a key is named like a password. If the key is "value", as in an env
// entry, it checks the entry's "name" instead.
func isNamedLikePassword(key fieldpath.Path, values map[string]any) bool {
	if key.Field() != "value" {
		return isPasswordKey(key.Field())
	}
	return isPasswordKey(fieldpath.As[string](key.Parent().Child("name").At(values)))
}

// isInPasswordGroup reports whether a key is inside a group of secrets, like credentials.first.
func isInPasswordGroup(key fieldpath.Path) bool {
	isGroup := func(step fieldpath.Step) bool {
		return endsWithAny(step.Key, groupEndings) && !isReferenceKey(step.Key)
	}
	return !isNameKey(key.Field()) && slices.ContainsFunc(key, isGroup)
}

// valueInKey returns the value inside a key such as password:text, which YAML reads as one
// word because the space is missing.
func valueInKey(key string) string {
	if at := strings.IndexAny(key, ":="); at > 0 {
		return strings.TrimSpace(key[at+1:])
	}
	return ""
}
