// Package revision shows a git checkout as it was at an earlier revision.
package revision

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm-validate/internal/base/vfs"
)

// A Revision is an earlier state of a checkout.
type Revision struct {
	// Files is the disk, with each changed file replaced by its earlier content. Files that git ignores, such as
	// a chart's dependencies, keep their current content.
	Files fs.FS
	// changed has the real paths of the files that differ, and of the folders above them.
	changed map[string]bool
}

// Open compares the checkout that contains a folder, including uncommitted changes, with a git revision.
func Open(files fs.FS, folder, reference string) (*Revision, error) {
	top, err := git(folder, "", "rev-parse", "--show-toplevel")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("git is not installed")
	} else if err != nil {
		return nil, fmt.Errorf("%s is not in a git checkout that can be read: %w", folder, err)
	}
	top = strings.TrimSuffix(top, "\n")
	commit, err := git(top, "", "rev-parse", "--verify", "--quiet", "--end-of-options", reference+"^{commit}")
	if err != nil {
		return nil, notFound(top, reference)
	}
	commit = strings.TrimSpace(commit)
	differing, errDiff := git(top, "", "diff", "--name-only", "--no-renames", "--no-relative", "-z", commit, "--")
	untracked, errList := git(top, "", "ls-files", "--others", "--exclude-standard", "-z")
	if err := errors.Join(errDiff, errList); err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(strings.Split(differing+untracked, "\x00"), func(name string) bool {
		return name == "" || strings.Contains(name, "\n") // cat-file takes one name per line
	})
	return load(files, top, commit, names)
}

func load(files fs.FS, top, commit string, names []string) (*Revision, error) {
	var request strings.Builder
	for _, name := range names {
		request.WriteString(commit + ":" + name + "\n")
	}
	answer, err := git(top, request.String(), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	past, blobs := &vfs.Overlay{Base: files}, bufio.NewReader(strings.NewReader(answer))
	r := &Revision{Files: byRealPath{past}, changed: map[string]bool{}}
	for _, name := range names {
		content, existed, err := nextBlob(blobs)
		if err != nil {
			return nil, fmt.Errorf("git cat-file: %w", err)
		}
		file := path.Join(filepath.ToSlash(top), name)
		// Links and submodules are assumed to be unchanged.
		if info, err := fs.Lstat(files, file); err == nil && !info.Mode().IsRegular() {
			if vfs.CheckLinks(file) != nil {
				past.Remove(file) // otherwise both states would fail alike, and seem unchanged
			}
		} else if existed {
			past.Put(file, content)
		} else {
			past.Remove(file)
		}
		r.markChanged(file)
	}
	return r, nil
}

func (r *Revision) markChanged(file string) {
	for ; !r.changed[file]; file = path.Dir(file) {
		r.changed[file] = true
	}
}

// nextBlob reads one answer of git cat-file --batch.
func nextBlob(answers *bufio.Reader) (content []byte, isFile bool, err error) {
	header, err := answers.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") || strings.HasSuffix(header, " submodule\n") {
		return nil, false, err
	}
	var id, kind string
	var size int
	if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
		return nil, false, err
	}
	content = make([]byte, size+len("\n"))
	_, err = io.ReadFull(answers, content)
	return content[:size], kind == "blob", err
}

// Changed reports whether a file, or anything under a folder, differs from the revision. It follows links.
func (r *Revision) Changed(name string) bool {
	changed := r.changed[realPath(name)] || r.changed[linkPath(name)]
	_ = filepath.WalkDir(name, func(inner string, entry fs.DirEntry, err error) error {
		if changed {
			return fs.SkipAll
		}
		changed = err == nil && entry.Type() == fs.ModeSymlink && r.changed[realPath(inner)]
		return nil
	})
	return changed
}

// notFound returns the error for an unknown revision. In a shallow clone, as CI usually has, it says what to fetch.
func notFound(top, reference string) error {
	shallow, _ := git(top, "", "rev-parse", "--is-shallow-repository")
	remote, branch, isRemote := strings.Cut(reference, "/")
	remotes, _ := git(top, "", "remote")
	fetch := "git fetch --depth=1 origin " + reference + ":" + reference
	switch {
	case strings.ContainsAny(reference, "~^"):
		fetch = "git fetch --unshallow"
	case isRemote && slices.Contains(strings.Fields(remotes), remote):
		fetch = fmt.Sprintf("git fetch --depth=1 %s %s:refs/remotes/%s", remote, branch, reference)
	case strings.Trim(reference, "0123456789abcdef") == "":
		fetch = "git fetch --depth=1 origin " + reference
	}
	if strings.TrimSpace(shallow) == "true" {
		return fmt.Errorf("this clone is shallow, and lacks %s; run %s, or check out with fetch-depth: 0", reference,
			fetch)
	}
	return fmt.Errorf("git knows no revision %s", reference)
}

func git(folder, input string, arguments ...string) (string, error) {
	command := exec.Command("git", arguments...)
	command.Dir = folder
	command.Stdin = strings.NewReader(input)
	command.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
	output, err := command.Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		reason, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		return "", fmt.Errorf("git %s: %s", arguments[0], reason)
	}
	return string(output), err
}
