package clones

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"helm-validate/internal/base/download"

	"github.com/Masterminds/semver/v3"
)

// A URL and a revision come from the repository that is checked, which may be a stranger's pull request. They must
// never be read as an option of git or ssh, or choose a transport that runs a command, such as ext::.

var (
	networkURL = regexp.MustCompile(
		`^(?:(?:https?|ssh|git)://(?:\w[^/@\s]*@)?\w[\w.-]*(?::\d+)?/|\w[\w.-]*@\w[\w.-]*:/?)[\w~.][^\s\x00-\x1f]*$`)
	localURL  = regexp.MustCompile(`^file:///[^\x00-\x1f]+$`)
	reference = regexp.MustCompile(`^\w[\w./@+-]*$`)
	commitID  = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)
	// versionRange matches the syntax that occurs in a version range, but not in the name of a branch or a tag.
	versionRange = regexp.MustCompile(`[*^~<>= |]|\.x$`)
)

// timeout limits each git command.
const timeout = 5 * time.Minute

func isPlainURL(url string) bool { return networkURL.MatchString(url) || localURL.MatchString(url) }

func isCommit(revision string) bool { return commitID.MatchString(revision) }

// clone writes the files of one revision into an empty folder, and returns the commit.
func clone(folder, url, revision string) (commit string, err error) {
	git := func(arguments ...string) (output string) {
		if err == nil {
			output, err = run(folder, arguments)
		}
		return output
	}
	git("init", "--quiet", "--template=")
	if versionRange.MatchString(revision) {
		if tags := git("ls-remote", "--tags", "--refs", "--", url); err == nil {
			revision, err = newestTag(tags, revision)
		}
	}
	if revision = cmp.Or(revision, "HEAD"); err == nil && !reference.MatchString(revision) {
		return "", fmt.Errorf("%q is not the name of a branch, a tag or a commit", revision)
	}
	git("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, revision)
	// A filter, such as that of Git LFS, would run a program and contact the hosts that the fetched files name.
	attributes := filepath.Join(folder, ".git", "info", "attributes")
	err = cmp.Or(err, os.MkdirAll(filepath.Dir(attributes), 0o700))
	err = cmp.Or(err, os.WriteFile(attributes, []byte("* -filter\n"), 0o600))
	git("-c", "core.hooksPath="+os.DevNull, "checkout", "--quiet", "--no-recurse-submodules", "FETCH_HEAD")
	commit = strings.TrimSpace(git("rev-parse", "HEAD"))
	// Leave an empty .git folder, because it marks the top of a checkout, which no symbolic link may leave.
	store := filepath.Join(folder, ".git")
	return commit, cmp.Or(err, os.RemoveAll(store), os.Mkdir(store, 0o700))
}

// newestTag returns the highest tag in a range of versions, from the output of git ls-remote.
func newestTag(listing, wanted string) (tag string, _ error) {
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", fmt.Errorf("%q is not the name of a branch, a tag or a commit", wanted)
	}
	var highest *semver.Version
	for _, name := range strings.Fields(listing) {
		short, isTag := strings.CutPrefix(name, "refs/tags/")
		version, err := semver.NewVersion(short)
		if isTag && err == nil && constraint.Check(version) && (highest == nil || version.GreaterThan(highest)) {
			tag, highest = name, version
		}
	}
	if tag == "" {
		return "", fmt.Errorf("it has no tag in the range %s", wanted)
	}
	return tag, nil
}

// hookVariables are the environment variables that git sets when it runs a hook. They would make git write to the
// repository that is being checked.
var hookVariables = strings.Fields("GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY")

func run(folder string, arguments []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, "git", arguments...)
	command.Dir = folder
	command.WaitDelay = time.Second
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(hookVariables, name)
	})
	command.Env = append(command.Env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
	output, err := command.Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran && len(exit.Stderr) > 0 {
		reason, _, _ := strings.Cut(strings.TrimPrefix(string(exit.Stderr), "fatal: "), "\n")
		return "", errors.New(download.WithShownURLs(reason))
	}
	return string(output), err
}
