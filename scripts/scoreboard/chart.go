package main

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"slices"

	"helm-validate/internal/finding"
)

// A chart is a copy of a public chart, in which mistakes are made.
type chart struct {
	name   string
	files  *os.Root
	judge  *judge
	random *rand.Rand
	// published is what the chart renders without edits.
	published baseline
	// originals holds the content that each edited file had before its first edit.
	originals map[string][]byte
	marks     []mark
}

// open reads the chart from the folder that it was copied to. It returns an error unless Helm and the server accept the
// chart.
func (c *chart) open(folder string) (err error) {
	if c.files, err = os.OpenRoot(folder); err != nil {
		return err
	}
	c.originals = map[string][]byte{}
	if c.published, err = newBaseline(c.render); err != nil {
		return err
	} else if len(c.published.fields) == 0 {
		return errors.New(cmp.Or(c.published.stderr, "it renders no objects"))
	}
	verdict, err := c.judge.decide(c.published.output, "")
	if verdict.refusal != "" {
		return errors.New(verdict.refusal)
	}
	return err
}

// render runs helm template with the chart's default values.
func (c *chart) render() (output, error) { return c.judge.template(c.files.Name()) }

// apply makes edits in the chart's files. An edit that is listed twice is made once.
func (c *chart) apply(edits ...finding.LineEdit) error {
	lastFirst := func(a, b finding.LineEdit) int {
		return cmp.Or(cmp.Compare(a.File, b.File), b.Line-a.Line, b.Column-a.Column)
	}
	for _, edit := range slices.Compact(slices.SortedFunc(slices.Values(edits), lastFirst)) {
		content, err := c.files.ReadFile(edit.File)
		if err != nil {
			return err
		}
		if _, saved := c.originals[edit.File]; !saved {
			c.originals[edit.File] = content
		}
		if err := c.files.WriteFile(edit.File, []byte(edited(string(content), edit)), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// restore undoes all edits.
func (c *chart) restore() (err error) {
	for file, content := range c.originals {
		err = errors.Join(err, c.files.WriteFile(file, content, 0o644))
	}
	clear(c.originals)
	return err
}

func edited(text string, edit finding.LineEdit) string {
	return text[:offset(text, edit.Line, edit.Column)] + edit.Text + text[offset(text, edit.EndLine, edit.EndColumn):]
}

// offset converts a line and a column, which counts characters, to a byte offset.
func offset(text string, line, column int) int {
	for i, character := range text {
		switch {
		case line == 1 && column == 1:
			return i
		case line == 1:
			column--
		case character == '\n':
			line--
		}
	}
	return len(text)
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
