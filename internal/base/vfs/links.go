package vfs

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A LinkError reports a symbolic link that leads out of its checkout, or into the checkout's .git.
type LinkError struct {
	// Link is the name of the link, and Checkout is the checkout that contains it.
	Link     string
	Checkout Checkout
	// IntoGit is set if the link leads into .git, where CI systems keep their credentials.
	IntoGit bool
}

func (e *LinkError) Error() string {
	where := "out of " + e.Checkout.String()
	if e.IntoGit {
		where = "into .git"
	}
	return fmt.Sprintf("%s is a symbolic link that leads %s, and such links are not followed", e.Link, where)
}

// CheckLinks returns a [*LinkError] if a file's path goes through a symbolic link that leads out of its checkout.
// The file need not exist.
func CheckLinks(name string) error {
	if isLinkFree(name) {
		return nil
	}
	r := resolver{}
	r.resolve(".", name)
	return r.refusal
}

// RealPath returns the absolute path of a file, with no link in it. The file need not exist.
func RealPath(name string) string { return absolute(new(resolver).resolve(".", name)) }

// maxLinks stops a loop of links. Every operating system gives up after fewer links, so it cannot open a name
// that reaches this limit.
const maxLinks = 255

// A resolver follows the links in one name, as the system would.
type resolver struct {
	// links are the real paths of the links followed so far.
	links []string
	// intoGit is the error to report if the path enters .git. It is set once a link in a checkout has been followed.
	intoGit *LinkError
	refusal error
}

// resolve returns the path that a name leads to from a folder. Neither the folder nor the result
// has a link in it.
func (r *resolver) resolve(folder, name string) string {
	if volume := filepath.VolumeName(name); volume != "" || strings.HasPrefix(filepath.ToSlash(name), "/") {
		folder, name = volume+string(filepath.Separator), name[len(volume):]
	}
	for element := range strings.SplitSeq(filepath.ToSlash(name), "/") {
		if element == "" || element == "." {
			continue
		}
		if r.intoGit != nil && r.refusal == nil && isGitFolder(element) {
			r.refusal = r.intoGit
		}
		folder = filepath.Join(folder, element)
		if info, err := os.Lstat(folder); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			folder = r.follow(folder)
		}
	}
	return folder
}

func (r *resolver) follow(link string) string {
	target, err := os.Readlink(link)
	if err != nil || len(r.links) >= maxLinks {
		return link
	}
	path := absolute(link)
	r.links = append(r.links, path)
	checkout, isConfined := checkoutOfLink(path)
	if isConfined {
		r.intoGit = &LinkError{Link: filepath.ToSlash(link), Checkout: checkout, IntoGit: true}
	}
	target = r.resolve(filepath.Dir(link), target)
	if isConfined && !Within(absolute(target), checkout.Top) {
		r.refusal = cmp.Or[error](r.refusal, &LinkError{Link: filepath.ToSlash(link), Checkout: checkout})
	}
	return target
}

// absolute makes a path absolute. The path must not contain links.
func absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	folder, _ := os.Getwd() // if this fails, so does opening any relative name
	return filepath.Join(realFolder(folder), path)
}

// realFolder resolves the links in the name of one of the user's own folders.
func realFolder(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	return resolved
}
