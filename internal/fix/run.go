package fix

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"helm-validate/internal/finding"
)

// maxRounds stops the run if each fix keeps leading to another.
const maxRounds = 200

// A Result describes what [Draft.Fix] did.
type Result struct {
	// Before and After hold the report of each job, without and with the edits.
	Before, After []finding.Report
	// Fixed lists the findings whose fixes were applied.
	Fixed []finding.Finding
	// Skipped has a sentence for each fix that was not applied, with the reason.
	Skipped []string
}

type run struct {
	Result
	draft   *Draft
	check   func() ([]finding.Report, error)
	refused map[proposalID]bool
	// seen holds a digest of each accepted draft, so that two fixes cannot undo each other forever.
	seen map[[sha256.Size]byte]bool
}

// Fix edits the draft until no fix is left. check must run the same jobs in the same order each time, and must
// read their files from the draft again.
func (d *Draft) Fix(check func() ([]finding.Report, error)) (Result, error) {
	reports, err := check()
	if err != nil {
		return Result{}, err
	}
	r := &run{
		Result: Result{Before: reports, After: reports}, draft: d, check: check,
		refused: map[proposalID]bool{}, seen: map[[sha256.Size]byte]bool{d.digest(): true},
	}
	// If a batch is rejected, halve it and try again, until the single fix that causes the rejection is found.
	for round, size := 0, math.MaxInt; ; round++ {
		b := newBatch(r.proposals(), size)
		if len(b.proposals) == 0 {
			return r.Result, nil
		} else if round == maxRounds {
			r.skip(fmt.Sprintf("fixing stopped after %d rounds; run it again for the rest", maxRounds))
			return r.Result, nil
		}
		rejection, err := r.try(b)
		switch first := b.proposals[0]; {
		case err != nil:
			return Result{}, err
		case rejection == "":
			size = max(size, 2*len(b.proposals))
		case len(b.proposals) > 1:
			size = len(b.proposals) / 2
		default:
			r.refused[first.id] = true
			fix := first.finding.Fix.InLines()
			r.skip(fmt.Sprintf("%s:%d is not fixed: %s", fix.File, fix.Line, rejection))
		}
	}
}

// try applies a batch and checks again. If the result is no better, it undoes the edits and returns the reason.
func (r *run) try(b batch) (rejection string, err error) {
	earlier := map[*file][]byte{}
	defer func() {
		if rejection != "" || err != nil {
			for f, content := range earlier {
				f.current = content
			}
		}
	}()
	for f, edits := range b.edits {
		earlier[f] = f.current
		if f.current, err = f.edited(edits); err != nil {
			return "", err
		}
	}
	digest := r.draft.digest()
	if r.seen[digest] {
		return "that would undo another fix", nil
	}
	after, err := r.check()
	if err != nil {
		return "", err
	} else if !b.removesFindings(r.After, after) {
		return "the edit would not remove the finding", nil
	} else if f, found := b.newFinding(r.After, after); found {
		reason := fmt.Sprintf("that would cause a new %s (%s)", f.Severity, f.Rule)
		return strings.Join(append([]string{reason}, f.Combinations...), " with "), nil
	}
	r.After, r.seen[digest] = after, true
	for _, p := range b.proposals {
		r.Fixed = append(r.Fixed, p.finding)
	}
	return "", nil
}

func (r *run) skip(reason string) {
	if !slices.Contains(r.Skipped, reason) {
		r.Skipped = append(r.Skipped, reason)
	}
}

func (d *Draft) digest() [sha256.Size]byte {
	hash := sha256.New()
	for _, f := range d.changed() {
		fmt.Fprintf(hash, "%q %x\n", f.path, sha256.Sum256(f.current))
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

func (d *Draft) changed() (files []*file) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, f := range d.files {
		if !bytes.Equal(f.original, f.current) {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	return files
}
