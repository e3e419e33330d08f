package fix

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"helm-validate/internal/finding"
)

// mostRounds ends fixes that would each call for another without end.
const mostRounds = 200

// A Result says what became of a draft.
type Result struct {
	// Before and After have the report of each job, without and with the edits.
	Before, After []finding.Report
	// Fixed are the findings whose fixes the draft has.
	Fixed []finding.Finding
	// Left says, in sentences, which fixes it does not have and why.
	Left []string
}

type run struct {
	Result
	draft   *Draft
	check   func() ([]finding.Report, error)
	refused map[proposalID]bool
	// seen has the drafts that were kept, so that two fixes cannot undo each other for ever.
	seen map[[sha256.Size]byte]bool
}

// Fix edits the draft until no fix is left. The function must check the same jobs in the
// same order each time, and read their files anew from the draft.
func (d *Draft) Fix(check func() ([]finding.Report, error)) (Result, error) {
	reports, err := check()
	if err != nil {
		return Result{}, err
	}
	r := &run{Result{Before: reports, After: reports}, d, check, map[proposalID]bool{}, map[[sha256.Size]byte]bool{d.digest(): true}}
	// A batch that does harm is halved, until the fix that is to blame stands alone.
	for round, size := 0, math.MaxInt; ; round++ {
		b := newBatch(r.proposals(), size)
		if len(b.proposals) == 0 {
			return r.Result, nil
		} else if round == mostRounds {
			r.leave(fmt.Sprintf("fixing stopped after %d rounds; run it again for the rest", mostRounds))
			return r.Result, nil
		}
		objection, err := r.try(b)
		switch first := b.proposals[0]; {
		case err != nil:
			return Result{}, err
		case objection == "":
			size = max(size, 2*len(b.proposals))
		case len(b.proposals) > 1:
			size = len(b.proposals) / 2
		default:
			r.refused[first.id] = true
			r.leave(fmt.Sprintf("%s:%d is not fixed: %s", first.finding.Fix.File, first.finding.Fix.InLines().Line, objection))
		}
	}
}

// try keeps the edits of a batch, or else takes them back and says why.
func (r *run) try(b batch) (objection string, err error) {
	earlier := map[*file][]byte{}
	defer func() {
		if objection != "" || err != nil {
			for f, content := range earlier {
				f.current = content
			}
		}
	}()
	for f, edits := range b.edits {
		earlier[f] = f.current
		if f.current, err = edited(f.current, edits); err != nil {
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
	} else if !b.mends(r.After, after) {
		return "the finding would stay", nil
	} else if f, harms := b.harm(r.After, after); harms {
		return strings.Join(append([]string{fmt.Sprintf("that would cause a new %s (%s)", f.Severity, f.Rule)}, f.Combinations...), " with "), nil
	}
	r.After, r.seen[digest] = after, true
	for _, p := range b.proposals {
		r.Fixed = append(r.Fixed, p.finding)
	}
	return "", nil
}

func (r *run) leave(reason string) {
	if !slices.Contains(r.Left, reason) {
		r.Left = append(r.Left, reason)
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
		if f.changed() {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	return files
}
