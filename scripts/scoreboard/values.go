package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"helm-validate/internal/base/fieldpath"
	"helm-validate/internal/base/yamldoc"
)

const (
	brokenKeysPerChart = 12
	triesPerChart      = 30 // many keys repeat a default, or keep an effect when they are broken
)

// brokenFile is where the edited values are written. It is outside the chart, so that .Files does not include it.
const brokenFile = "../broken-values.yaml"

const (
	misspelt row = "Misspelt keys reported at the edited line"
	moved    row = "Moved keys reported at the edited line"
)

var valuesRows = []row{misspelt, moved}

// A brokenKey is an edit of a values file that puts the value of one key under another.
type brokenKey struct {
	row      row
	file     string
	values   any
	from, to fieldpath.Path
}

// valuesFiles lists the values files that a chart's maintainers test it with.
func valuesFiles(chart fs.FS) []string {
	files, _ := fs.Glob(chart, "ci/*.yaml") // only fails for an invalid pattern
	return files
}

// tryBrokenValues scores helm-validate on random edits that make a value lose its effect.
func (c *chart) tryBrokenValues() error {
	var edits []brokenKey
	for _, file := range valuesFiles(c.files.FS()) {
		content, err := c.files.ReadFile(file)
		if err != nil {
			return err
		}
		var values any
		if err := yaml.Unmarshal(content, &values); err != nil {
			return fmt.Errorf("%s: %s: %w", c.name, file, err)
		}
		edits = append(edits, breakKeys(file, values, c.random)...)
	}
	shuffle(c.random, edits)
	for _, edit := range edits[:min(len(edits), triesPerChart)] {
		if err := c.tryBrokenKey(edit); err != nil || len(c.marks) == brokenKeysPerChart {
			return err
		}
	}
	return nil
}

// breakKeys returns up to two edits for each key: one misspells it, and one moves it up or down by a level.
func breakKeys(file string, values any, random *rand.Rand) (edits []brokenKey) {
	for from := range fieldpath.Walk(values) {
		if len(from) == 0 || from[len(from)-1].InList {
			continue
		}
		key, parent := from.Field(), from.Parent()
		var typos, moves []fieldpath.Path
		for _, typo := range misspellings(key) {
			typos = append(typos, parent.Child(typo))
		}
		if len(parent) > 0 && !parent[len(parent)-1].InList {
			moves = append(moves, parent.Parent().Child(key))
		}
		for sibling, value := range fieldpath.Children(parent.At(values)) {
			if _, isMap := value.(map[string]any); isMap && sibling.Key != key {
				moves = append(moves, parent.Child(sibling.Key, key))
			}
		}
		choose := func(row row, paths []fieldpath.Path) {
			paths = slices.DeleteFunc(paths, func(path fieldpath.Path) bool {
				_, taken := path.Get(values)
				return taken
			})
			if len(paths) > 0 {
				edits = append(edits, brokenKey{row, file, values, slices.Clone(from), paths[random.IntN(len(paths))]})
			}
		}
		choose(misspelt, typos)
		choose(moved, moves)
	}
	return edits
}

// misspellings returns a key in lower case, in the plural, and with an inner letter dropped, doubled or swapped.
func misspellings(key string) []string {
	typos := []string{strings.ToLower(key), key + "s"}
	letters := []rune(key)
	for i := 1; i < len(letters)-1; i++ {
		before, letter, next := string(letters[:i]), string(letters[i]), string(letters[i+1])
		after := string(letters[i+2:])
		typos = append(typos, before+next+after, before+letter+letter+next+after, before+next+letter+after)
	}
	return typos
}

// tryBrokenKey scores helm-validate on one edit. The edit counts only if the key had an effect before, and the chart
// now renders as if the key were not set.
func (c *chart) tryBrokenKey(edit brokenKey) error {
	without := edit.from.Without(edit.values)
	unset, err := newBaseline(func() (output, error) { return c.renderWith(without) })
	if err != nil || unset.status != 0 {
		return err
	}
	if intact, err := c.renderWith(edit.values); err != nil || intact.status != 0 || unset.matches(intact) {
		return err
	}
	values := edit.to.With(without, edit.from.At(edit.values))
	if broken, err := c.renderWith(values); err != nil || !unset.matches(broken) {
		return err
	}

	// brokenFile still holds the values of the last render.
	content, err := os.ReadFile(filepath.Join(c.files.Name(), brokenFile))
	if err != nil {
		return err
	}
	tree, err := yamldoc.Parse(string(content))
	if err != nil {
		return err
	}
	line := 1 + strings.Count(string(content[:tree.Find(edit.to).Key.Start]), "\n")
	r, err := c.validate("--values", brokenFile)
	found := slices.ContainsFunc(r.Findings, func(f reported) bool {
		return f.Value.File == brokenFile && f.Value.Line == line
	})
	subject := fmt.Sprintf("%s, %s, %s written as %s in line %d: %s", c.name, edit.file, edit.from, edit.to, line, r)
	c.marks = append(c.marks, mark{edit.row, ours, found, subject})
	return err
}

// renderWith writes values to brokenFile, and runs helm template with that file.
func (c *chart) renderWith(values any) (output, error) {
	content, err := yaml.Marshal(values)
	if err != nil {
		return output{}, err
	}
	if err := os.WriteFile(filepath.Join(c.files.Name(), brokenFile), content, 0o644); err != nil {
		return output{}, err
	}
	return c.judge.template(c.files.Name(), "--values", brokenFile)
}
