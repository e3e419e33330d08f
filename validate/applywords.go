package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"helm-validate/internal/base/fieldpath"
)

// A server-side apply names an item of a list by its keys, as in
// .spec.containers[name="app"].ports[containerPort=80,protocol="TCP"].

var (
	itemSelector = regexp.MustCompile(`^\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]`)
	selectorKey  = regexp.MustCompile(`([^=,]*)=("(?:[^"\\]|\\.)*"|[^,]*)`)
)

// resolveKeyed follows such a path through the object. It ends at a list that lacks the item.
func (s manifest) resolveKeyed(name string) (path Path) {
	for name != "" {
		value, _ := path.Get(s.object)
		if selector := itemSelector.FindStringSubmatch(name); selector != nil {
			selected := selectItems(fieldpath.As[[]any](value), selector[1])
			if len(selected) == 0 {
				return path
			}
			path, name = path.Item(selected[len(selected)-1]), name[len(selector[0]):]
		} else if key, rest := longestKey(name, fieldpath.As[map[string]any](value)); key != "" {
			path, name = path.Child(key), rest
		} else {
			parts := nextName.FindStringSubmatch(name)
			path, name = path.Child(parts[2]), name[max(len(parts[0]), 1):]
		}
	}
	return path
}

// selectItems takes an index, keys such as name="app", or a value such as ="a".
func selectItems(items []any, selector string) (selected []int) {
	if index, err := strconv.Atoi(selector); err == nil && index >= 0 {
		return []int{index}
	}
	keys := selectorKey.FindAllStringSubmatch(selector, -1)
	for i, item := range items {
		matched := 0
		differs := slices.ContainsFunc(keys, func(key []string) bool {
			value, wanted := item, key[2]
			if key[1] != "" {
				value = fieldpath.As[any](item, key[1])
			}
			if unquoted, err := strconv.Unquote(wanted); err == nil {
				wanted = unquoted
			}
			text, isWritten := fieldpath.Text(value) // a key that is not written has its default
			if isWritten {
				matched++
			}
			return isWritten && text != wanted
		})
		if !differs && matched > 0 {
			selected = append(selected, i)
		}
	}
	return selected
}

var typedError = regexp.MustCompile(`(?m)(?:^\s*|\): )(\.\S.*?): (?:(field not declared in schema)|duplicate entries for key (\[.*\])|element (\d+): |expected (\w+))`)

// explainTyped speaks of a manifest that does not fit the schema of an apply. It uses the
// words of a known problem where there is one. The server's own would quote values.
func (s manifest) explainTyped(words string, known []Problem) (problems []Problem) {
	for _, parts := range typedError.FindAllStringSubmatch(words, -1) {
		path := s.resolveKeyed(parts[1] + parts[3])
		var p Problem
		switch {
		case parts[2] != "":
			p = s.unknown(path)
		case parts[3] != "":
			p = s.problem(DuplicateEntry, path, "duplicate entry of "+path.Field(), "Helm 4's server-side apply refuses it")
		case parts[4] != "":
			index, _ := strconv.Atoi(parts[4])
			p = s.problem(UnmergeableList, path.Item(index), "cannot merge "+path.Field(), "a server-side apply cannot identify an item that is empty or lacks its key").
				hinting("remove the item, or fill it in")
		default:
			p = s.wrongType(path, cmp.Or(typeNames[parts[5]], map[string]string{"numeric": "a number"}[parts[5]], "a "+parts[5]))
		}
		problems = append(problems, asKnown(p, known))
	}
	return problems
}

// asKnown returns the problem that was found offline for the same mistake, if there is one.
func asKnown(p Problem, known []Problem) Problem {
	i := slices.IndexFunc(known, func(other Problem) bool {
		return other.Path.Within(p.Path) && (other.Rule == p.Rule || !other.Warning && slices.Equal(other.Path, p.Path))
	})
	if i < 0 {
		return p
	}
	found := known[i]
	found.Warning = p.Warning
	return found
}

var otherManager = regexp.MustCompile(`conflict with ("(?:[^"\\]|\\.)*")`)

func (s manifest) conflict(cause metav1.StatusCause) Problem {
	path, manager := s.resolveKeyed(cause.Field), "another manager"
	if s.api.Kind == "Secret" && strings.HasPrefix(cause.Field, ".data.") {
		if key := strings.TrimPrefix(cause.Field, ".data."); fieldpath.As[any](s.object, "stringData", key) != nil {
			path = fieldpath.New("stringData", key)
		}
	}
	if named := otherManager.FindStringSubmatch(cause.Message); named != nil {
		manager = named[1]
	}
	return s.fieldProblem(FieldConflict, path, "conflict over", path.String(), manager+" has set it to another value").
		hinting("pass --force-conflicts to overwrite it, or leave the field out of the chart")
}
