package revision

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// findMergeBase chooses the commit at which the checkout branched from a reference, which is what a pull request is
// compared with. If there is none, it uses the reference itself.
func (c *checkout) findMergeBase(reference string) error {
	named, err := git(c.top, "", "rev-parse", "--verify", "--quiet", "--end-of-options", reference+"^{commit}")
	if err != nil {
		return notFound(c.top, reference)
	}
	named = strings.TrimSpace(named)
	base, _ := git(c.top, "", "merge-base", named, "HEAD") // it fails if there is none
	c.commit, c.hasMergeBase = cmp.Or(strings.TrimSpace(base), named), base != ""
	switch {
	case c.commit != named:
		c.note = fmt.Sprintf("this branch is behind %s, so it was compared with their merge base, %.7s",
			reference, c.commit)
	case c.hasMergeBase:
	case isShallow(c.top):
		c.note = fmt.Sprintf("this shallow clone has no merge base with %s, so it was compared with %[1]s itself; "+
			"git fetch --unshallow gets the merge base", reference)
	default:
		c.note = fmt.Sprintf("there is no merge base with %s, so the files were compared with %[1]s itself", reference)
	}
	return nil
}

func isShallow(top string) bool {
	answer, _ := git(top, "", "rev-parse", "--is-shallow-repository")
	return strings.TrimSpace(answer) == "true"
}

// notFound returns the error for an unknown revision. In a shallow clone, as CI usually has, it says what to fetch.
func notFound(top, reference string) error {
	if !isShallow(top) {
		return fmt.Errorf("git knows no revision %s", reference)
	}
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
	return fmt.Errorf("this clone is shallow, and lacks %s; run %s, or check out with fetch-depth: 0", reference, fetch)
}

// hookVariables are the environment variables that git sets when it runs a hook. With them, git would treat whichever
// folder it runs in as the top of the hook's checkout.
var hookVariables = []string{"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}

func git(folder, input string, arguments ...string) (string, error) {
	command := exec.Command("git", arguments...)
	command.Dir = folder
	command.Stdin = strings.NewReader(input)
	command.Env = slices.DeleteFunc(append(os.Environ(), "GIT_OPTIONAL_LOCKS=0"), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(hookVariables, name)
	})
	output, err := command.Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		reason, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		return "", fmt.Errorf("git %s: %s", arguments[0], reason)
	}
	return string(output), err
}
