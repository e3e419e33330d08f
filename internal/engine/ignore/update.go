package ignore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/rule"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
)

// WriteBaseline writes a baseline file with the findings that a [Recording] baseline hid in the jobs of a run.
// arguments are the files and folders that the user named. The existing records that the run could not have found
// again are kept. found is the number of distinct mistakes in the run, and kept the number of entries that the file
// has in addition to theirs.
func WriteBaseline(file string, arguments []string, jobs []Coverage) (found, kept int, err error) {
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return 0, 0, err
	}
	b := &Baseline{Version: baselineVersion, Exact: true, folder: folder}
	u := newUpdate(folder, arguments, jobs)
	records, mistakes := tally{}, map[finding.Cause]bool{}
	for _, job := range u.jobs {
		needed := map[record]int{}
		for _, f := range job.Report.Hidden {
			if f.Visibility == finding.InBaseline {
				needed[b.recordOf(f.WithoutRandomNames())]++
				mistakes[f.Cause] = true
			}
		}
		for r, count := range needed {
			records.add(r, job.inputOf(r), count)
		}
	}
	current := len(records.entries())
	if previous, err := ReadBaseline(vfs.Host{}, file); err == nil { // the file may be new, or have a merge conflict
		b.Exact = !u.keep(previous, records) || previous.Exact
	}
	b.Findings = records.entries()
	content, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return 0, 0, err
	}
	return len(mistakes), len(b.Findings) - current, vfs.ReplaceFile(file, append(content, '\n'))
}

// A tally counts how often each input needs each record. The inner maps are indexed by [Input.key]. The zero Input
// stands for the unknown input of an entry that lists none.
type tally map[record]map[string]need

type need struct {
	input Input
	count int
}

// add records that an input needs a record at least count times.
func (t tally) add(r record, in Input, count int) {
	if t[r] == nil {
		t[r] = map[string]need{}
	}
	t[r][in.key()] = need{in, max(count, t[r][in.key()].count)}
}

// entries returns the entries of the file, sorted to keep diffs small. Every job may use every entry, so a record is
// repeated only as often as a single input needs it.
func (t tally) entries() []entry {
	entries := []entry{}
	byText := func(x, y record) int { return cmp.Compare(fmt.Sprintln(x), fmt.Sprintln(y)) }
	for _, r := range slices.SortedFunc(maps.Keys(t), byText) {
		var copies []entry
		for _, key := range slices.Sorted(maps.Keys(t[r])) {
			for i := range t[r][key].count {
				if i == len(copies) {
					copies = append(copies, entry{record: r})
				}
				copies[i].Inputs = append(copies[i].Inputs, t[r][key].input)
			}
		}
		for i := range t[r][Input{}.key()].count {
			copies[i].Inputs = nil // any input may need this entry
		}
		entries = append(entries, copies...)
	}
	return entries
}

// An update decides which records of a baseline a run replaces. Its names are relative to the baseline's folder.
type update struct {
	// folder is the absolute path of the baseline's folder, and named has those of the arguments that are on disk.
	folder string
	named  []string
	jobs   []*coveredJob
	// byInput indexes the jobs by [Input.key].
	byInput map[string][]*coveredJob
}

func newUpdate(folder string, arguments []string, jobs []Coverage) *update {
	u := &update{folder: folder, byInput: map[string][]*coveredJob{}}
	for _, argument := range arguments {
		if name, err := filepath.Abs(argument); err == nil && !isMissing(name) {
			u.named = append(u.named, name)
		}
	}
	for _, c := range jobs {
		job := newCoveredJob(c, func(name string) string { return storedName(folder, name) })
		u.jobs = append(u.jobs, job)
		inputs := []Input{job.Input}
		if job.IsPlain {
			for _, file := range job.Files {
				inputs = append(inputs, Input{Path: file})
			}
		}
		for _, in := range inputs {
			u.byInput[in.key()] = append(u.byInput[in.key()], job)
		}
	}
	return u
}

// keep adds to records those of a baseline that the run does not replace. It reports whether any of them comes from an
// entry that lists no inputs.
func (u *update) keep(previous *Baseline, records tally) (keptUnlisted bool) {
	kept := tally{}
	keepOne := func(r record, in Input) {
		count := kept[r][in.key()].count + 1
		kept.add(r, in, count)
		records.add(r, in, count)
	}
	for _, e := range previous.Findings {
		if len(e.Inputs) == 0 && !u.replacesUnlisted(e.record, previous.Exact) {
			keepOne(e.record, Input{})
			keptUnlisted = true
		}
		for _, in := range e.Inputs {
			if !u.replaces(e.record, in) {
				keepOne(e.record, in)
			}
		}
	}
	return keptUnlisted
}

// replaces reports whether the run could have found a record of an input again, or shows that the input is gone.
func (u *update) replaces(r record, in Input) bool {
	if jobs := u.byInput[in.key()]; jobs != nil {
		return allCouldFind(jobs, r)
	}
	if slices.ContainsFunc(slices.Concat([]string{in.Path}, in.Values, in.Via), u.isDeleted) {
		return true
	}
	// A target that was checked completely has led to every target that it still declares.
	for len(in.Via) > 0 {
		in.Via = in.Via[:len(in.Via)-1]
		if above := u.byInput[in.key()]; above != nil {
			return !slices.ContainsFunc(above, func(j *coveredJob) bool { return j.IsPartial })
		}
	}
	return false
}

// replacesUnlisted reports whether the run clearly covers a record whose input is not known. The run must have read the
// record's file, and it must be unlikely that other inputs use that file too.
func (u *update) replacesUnlisted(r record, isExact bool) bool {
	isWholeRun := u.isNamed(".")
	if r.File == "" || !isExact && r.Rule == rule.Unchecked && !isWholeRun { // see [Baseline.key]
		return false
	}
	readers := slices.DeleteFunc(slices.Clone(u.jobs), func(j *coveredJob) bool { return !j.reads(r.File) })
	if len(readers) == 0 {
		return u.isDeleted(r.File) && !u.isInPackedChart(r.File)
	}
	owns := func(j *coveredJob) bool {
		if slices.Contains(j.Input.Values, r.File) {
			return isWholeRun || j.Chart != "" && vfs.Within(r.File, j.Chart)
		}
		return !j.IsDeployed || u.isNamed(r.File)
	}
	return slices.ContainsFunc(readers, owns) && allCouldFind(readers, r)
}

func allCouldFind(jobs []*coveredJob, r record) bool {
	return !slices.ContainsFunc(jobs, func(j *coveredJob) bool { return !j.couldFind(r) })
}

// isNamed reports whether a file is one of the arguments, or is inside one.
func (u *update) isNamed(file string) bool {
	file = filepath.Join(u.folder, file)
	return slices.ContainsFunc(u.named, func(name string) bool { return vfs.Within(file, name) })
}

// isDeleted reports whether a file is missing from a folder that the user named. Elsewhere a file may only be missing
// from this checkout.
func (u *update) isDeleted(file string) bool {
	isOnDisk := file != "-" && !strings.Contains(file, ":/")
	return isOnDisk && u.isNamed(file) && isMissing(filepath.Join(u.folder, file))
}

// isInPackedChart reports whether a file seems to be in an archive or a remote chart. The first part of a remote
// chart's name is not on disk.
func (u *update) isInPackedChart(file string) bool {
	top, _, isNested := strings.Cut(file, "/")
	return strings.Contains(file, ".tgz/") || isNested && isMissing(filepath.Join(u.folder, top))
}

func isMissing(name string) bool {
	_, err := os.Stat(name)
	return errors.Is(err, fs.ErrNotExist)
}
