package plan

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// hunksBetween returns the edits that turn one text into another. Adjacent edited lines form one hunk, unless each line
// keeps its YAML key and only changes the value. Each line is then a hunk of its own.
func hunksBetween(from, to string) (hunks []udiff.Edit) {
	var joined []udiff.Edit
	for _, hunk := range udiff.Lines(from, to) {
		if last := len(joined) - 1; last >= 0 && joined[last].End == hunk.Start {
			joined[last].End, joined[last].New = hunk.End, joined[last].New+hunk.New
		} else {
			joined = append(joined, hunk)
		}
	}
	for _, hunk := range joined {
		lines := slices.Collect(strings.Lines(from[hunk.Start:hunk.End]))
		others := slices.Collect(strings.Lines(hunk.New))
		if !slices.EqualFunc(lines, others, haveSameKey) {
			hunks = append(hunks, hunk)
			continue
		}
		for i, line := range lines {
			hunks = append(hunks, udiff.Edit{Start: hunk.Start, End: hunk.Start + len(line), New: others[i]})
			hunk.Start += len(line)
		}
	}
	return hunks
}

func haveSameKey(line, other string) bool {
	key, _, hasKey := strings.Cut(line, ":")
	return hasKey && strings.HasPrefix(other, key+":")
}

// changedLines returns the numbers of the lines of after at which a difference from before starts. They count from 1.
func changedLines(before, after string) (numbers []int) {
	for _, hunk := range hunksBetween(after, before) {
		numbers = append(numbers, 1+strings.Count(after[:hunk.Start], "\n"))
	}
	return numbers
}
