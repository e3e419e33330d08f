package revision

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"helm-validate/internal/base/vfs"
)

// The modes that git gives to the entries of a tree, other than files.
const (
	absentMode    = "000000"
	linkMode      = "120000"
	submoduleMode = "160000"
)

// A checkout is a git checkout or a submodule, compared with one commit. Its paths are absolute.
type checkout struct {
	top, commit string
	// note says why the commit is not the one that the user named.
	note         string
	hasMergeBase bool
	// changes holds the earlier state of each path that differs.
	changes map[string]*entry
	// differing marks the paths in changes, and the folders above them.
	differing map[string]bool
	// moved maps the path of each file that was moved to its earlier path.
	moved map[string]string
	// ignored marks the files and folders that git ignores.
	ignored map[string]bool
}

// An entry holds the git mode, the object ID and the content that a path had at the commit. The content of a link is
// its target.
type entry struct{ mode, id, content string }

// compare finds the files that differ from the commit, and writes their earlier state to the overlay.
func (c *checkout) compare(earlier *vfs.Overlay) error {
	diff, errDiff := git(c.top, "", "diff", "--raw", "--no-abbrev", "--find-renames", "--no-relative",
		"--ignore-submodules=none", "-z", c.commit, "--")
	untracked, errUntracked := c.list("ls-files", "-z", "--others", "--exclude-standard")
	ignored, errIgnored := c.list("ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory")
	folders, errFolders := c.list("ls-tree", "-z", "-r", "-d", "--name-only", c.commit)
	if err := errors.Join(errDiff, errUntracked, errIgnored, errFolders); err != nil {
		return err
	}
	c.ignored, c.differing = ignored, map[string]bool{}
	c.readDiff(diff)
	if err := c.readContents(); err != nil {
		return err
	}
	c.addUntracked(untracked, earlier.Base)
	for file, was := range c.changes {
		if was.mode == absentMode {
			earlier.Remove(file)
		} else if was.mode != submoduleMode {
			earlier.Put(file, []byte(was.content))
		}
		for ; !c.differing[file] && file != c.top; file = path.Dir(file) {
			if c.differing[file] = true; c.changes[file] == nil && !folders[file] {
				earlier.Remove(file) // the whole folder is new
			}
		}
		c.differing[c.top] = true
	}
	return nil
}

// list returns the set of paths that a git command prints.
func (c *checkout) list(arguments ...string) (map[string]bool, error) {
	output, err := git(c.top, "", arguments...)
	paths := map[string]bool{}
	for name := range strings.SplitSeq(output, "\x00") {
		if name != "" {
			paths[path.Join(c.top, name)] = true
		}
	}
	return paths, err
}

// readDiff reads the output of git diff --raw -z. Each record is ":MODE MODE ID ID STATUS" and a path, and a rename
// has a second path.
func (c *checkout) readDiff(diff string) {
	c.changes, c.moved = map[string]*entry{}, map[string]string{}
	for fields := strings.Split(diff, "\x00"); len(fields) > 2; fields = fields[2:] {
		header, file := strings.Fields(strings.TrimPrefix(fields[0], ":")), path.Join(c.top, fields[1])
		c.changes[file] = &entry{mode: header[0], id: header[2]}
		if strings.HasPrefix(header[4], "R") {
			to := path.Join(c.top, fields[2])
			c.changes[to], c.moved[to] = &entry{mode: absentMode}, file
			fields = fields[1:]
		}
	}
}

// readContents fills in the earlier content of the files and links that differ.
func (c *checkout) readContents() error {
	var request strings.Builder
	var wanted []*entry
	for _, was := range c.changes {
		if was.mode != absentMode && was.mode != submoduleMode {
			request.WriteString(was.id + "\n")
			wanted = append(wanted, was)
		}
	}
	output, err := git(c.top, request.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return err
	}
	answers := bufio.NewReader(strings.NewReader(output))
	for _, was := range wanted {
		var size int
		if _, err := fmt.Fscanln(answers, &size); err != nil {
			return fmt.Errorf("git cannot show the object %s: %w", was.id, err)
		}
		content := make([]byte, size+len("\n"))
		if _, err := io.ReadFull(answers, content); err != nil {
			return fmt.Errorf("git cannot show the object %s: %w", was.id, err)
		}
		was.content = string(content[:size])
	}
	return nil
}

// addUntracked adds the files that are not in git's index yet. git detects no renames among them, so an untracked file
// with the same content as a deleted file counts as that file, moved.
func (c *checkout) addUntracked(untracked map[string]bool, disk fs.FS) {
	deleted := map[string][]string{}
	for _, file := range slices.Sorted(maps.Keys(c.changes)) {
		if _, err := fs.Lstat(disk, file); err != nil {
			deleted[c.changes[file].content] = append(deleted[c.changes[file].content], file)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(untracked)) {
		info, err := fs.Lstat(disk, file)
		if err != nil || info.IsDir() || c.changes[file] != nil { // git lists a folder if it is another checkout
			continue
		}
		c.changes[file] = &entry{mode: absentMode}
		if len(deleted) == 0 || !info.Mode().IsRegular() {
			continue
		}
		content, _ := vfs.ReadFile(disk, file, vfs.MaxConfig) // a larger file counts as new
		if same := deleted[string(content)]; len(content) > 0 && len(same) > 0 {
			c.moved[file], deleted[string(content)] = same[0], same[1:]
		}
	}
}

func (c *checkout) ignores(file string) bool {
	for ; len(file) > len(c.top); file = path.Dir(file) {
		if c.ignored[file] {
			return true
		}
	}
	return false
}

// submoduleCommit returns the commit that the checkout recorded for a submodule, or "" if it had no such submodule.
func (c *checkout) submoduleCommit(folder string) string {
	listing, _ := git(c.top, "", "ls-tree", c.commit, "--", "./"+strings.TrimPrefix(folder, c.top+"/"))
	if fields := strings.Fields(listing); len(fields) > 2 && fields[0] == submoduleMode {
		return fields[2]
	}
	return ""
}
