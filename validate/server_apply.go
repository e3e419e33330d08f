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

// The errors of a server-side apply identify a list item by its keys, as in
// .spec.containers[name="app"].ports[containerPort=80,protocol="TCP"].

var (
	itemSelector = regexp.MustCompile(`^\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]`)
	selectorKey  = regexp.MustCompile(`([^=,]*)=("(?:[^"\\]|\\.)*"|[^,]*)`)
)

// resolveKeyed converts a path in an error of a server-side apply to a path in the object. If a list has no matching
// item, the result ends at that list.
func (m manifest) resolveKeyed(name string) (path Path) {
	for name != "" {
		value := m.get(path)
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

// selectItems returns the indexes of the items that match a selector. The selector is an index, keys such as
// name="app", or a value such as ="a".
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
			text, isWritten := fieldpath.Text(value) // an absent key has a default, so it matches anything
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

var typedError = regexp.MustCompile(`(?m)(?:^\s*|\): )(\.\S.*?): ` +
	`(?:(field not declared in schema)|duplicate entries for key (\[.*\])|element (\d+): |expected (\w+))`)

// explainApplyError explains a server-side apply's complaint that the manifest does not fit the schema. It never
// repeats the server's text, which quotes values.
func (m manifest) explainApplyError(message string, known []Problem) (problems []Problem) {
	for _, parts := range typedError.FindAllStringSubmatch(message, -1) {
		path := m.resolveKeyed(parts[1] + parts[3])
		var p Problem
		switch {
		case parts[2] != "":
			p = m.unknown(path)
		case parts[3] != "":
			p = m.problem(DuplicateEntry, path, "duplicate entry of "+path.Field(), refusedByApply)
		case parts[4] != "":
			index, _ := strconv.Atoi(parts[4])
			const reason = "a server-side apply cannot identify an item that is empty or lacks its key"
			p = m.problem(UnmergeableList, path.Item(index), "cannot merge "+path.Field(), reason).
				withHint("remove the item, or fill it in")
		default:
			p = m.wrongType(path, cmp.Or(typeNames[parts[5]], "a "+parts[5]))
		}
		problems = append(problems, preferKnown(p, known))
	}
	return problems
}

// preferKnown returns the known problem that describes the same mistake as p, or p if there is none.
func preferKnown(p Problem, known []Problem) Problem {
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

// conflict returns the problem for a field that another field manager owns.
func (m manifest) conflict(cause metav1.StatusCause) Problem {
	path, manager := m.resolveKeyed(cause.Field), "another manager"
	if key, inData := strings.CutPrefix(cause.Field, ".data."); inData && m.inStringData(key) {
		path = fieldpath.New("stringData", key)
	}
	if named := otherManager.FindStringSubmatch(cause.Message); named != nil {
		manager = named[1]
	}
	return m.fieldProblem(FieldConflict, path, "conflict over", path.String(), manager+" has set it to another value").
		withHint("pass --force-conflicts to overwrite it, or leave the field out of the chart")
}
