package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"helm.sh/helm/v3/pkg/strvals"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/finding"
	"helm-validate/internal/helmcall"
	"helm-validate/internal/source"
	"helm-validate/internal/source/clones"
)

// A trust is how far a configuration file is trusted, which decides the settings that the file may have.
type trust int

const (
	// foundInChart is for a file inside a chart. It may have come with a stranger's chart, so it may not name anything
	// outside that chart.
	foundInChart trust = iota
	// foundInCheckout is for any other file that the search found. It may have come with a pull request, so it may not
	// name files outside the checkout.
	foundInCheckout
	// namedByUser is for a file named with --config, which may set anything.
	namedByUser
)

// chartSettings are the only flags that a file inside a chart may set. None of them runs a program
// or downloads anything.
var chartSettings = strings.Fields(`ignore skip reject strict quiet verbose summary color with-subcharts
	require-schemas catalog ignore-missing-schemas kube-version kube-versions api-versions helm-version name
	namespace set set-string set-json set-literal skip-schema-validation explore coverage values each-values crds
	schema-location baseline warn-only output pod-security cluster-file feature-gates`)

// harmlessHelmFlags are those of Helm's global flags that a configuration file may set without being named with
// --config. The others can make Helm's libraries run a program, write anywhere, or send the user's credentials
// elsewhere.
var harmlessHelmFlags = []string{"kube-context", "debug", "burst-limit", "qps"}

// connectionSettings decide which server gets the user's credentials for a chart, and how.
var connectionSettings = []string{"repo", "pass-credentials", "plain-http", "insecure-skip-tls-verify", "ca-file"}

// credentialSwitches are the boolean flags that make the program use the user's credentials: for a cluster, for git
// repositories or for image registries.
var credentialSwitches = []string{"cluster", "fetch-sources", "check-images"}

// skipsFoundSetting reports whether a configuration file that was not named with --config tries to turn on one of
// credentialSwitches, and adds a note if so. It is not an error, so that such a file does not block an upgrade.
func (s *Settings) skipsFoundSetting(setting, text string) bool {
	if isOn, _ := strconv.ParseBool(text); !isOn || !slices.Contains(credentialSwitches, setting) {
		return false
	}
	note := fmt.Sprintf("%s in %s was not used, because a pull request can edit that file; "+
		"pass --%[1]s, or name the file with --config", setting, s.File)
	s.Notes = append(s.Notes, finding.Note{Text: note, Urgent: true})
	return true
}

// chartMaySet reports whether a file inside a chart may set a setting to text.
func chartMaySet(chart, setting, text string) bool {
	switch {
	case !slices.Contains(chartSettings, setting):
		return false
	case setting == "crds" && source.IsRemote(filepath.Join(chart, text)):
		return false
	case slices.Contains(pathSettings, setting):
		return filepath.IsLocal(text) && !strings.ContainsAny(text, ":,") && !linksOut(chart, text)
	}
	return setting != "output" || !strings.Contains(text, "=")
}

// linksOut reports whether a symbolic link on the way to a path, or under it, leads out of the
// chart. For a glob or a template it checks the whole folder.
func linksOut(chart, path string) bool {
	root, err := os.OpenRoot(chart)
	if err != nil {
		return true
	}
	defer root.Close()
	if wildcard := strings.IndexAny(path, "*?[{"); wildcard >= 0 {
		path, _ = filepath.Split(path[:wildcard])
	}
	// Do not clean the path first: that would remove a link that is followed by "..".
	if _, err := root.Stat("./" + path); err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	start := filepath.ToSlash(filepath.Clean(path))
	return fs.WalkDir(root.FS(), start, func(inner string, _ fs.DirEntry, _ error) error {
		_, err := root.Stat(inner)
		return err
	}) != nil
}

// checkFoundSetting returns an error if a configuration file that was not named with --config may not set a setting to
// text. Any relative path in text must already be relative to the working folder.
func (s *Settings) checkFoundSetting(checkout vfs.Checkout, setting, text string) error {
	isDownload := namesDownload(setting, text)
	choosesServer := isDownload && strings.Contains(text, "://") ||
		slices.Contains(connectionSettings, setting) && text != "false"
	isPostRenderer := len(s.Inputs) == 0 && !s.LSP && s.SaveCluster == "" // nothing else runs --after
	switch {
	case setting == "after" && text != "" && isPostRenderer:
		s.afterRefused = true
		return needsTrust("run a program")
	case s.LSP && strings.HasPrefix(setting, "kube"): // an editor never contacts a cluster
		return nil
	case slices.Contains(helmFlagNames, setting) && !slices.Contains(harmlessHelmFlags, setting):
		return needsTrust("change how Helm connects")
	case choosesServer && max(s.origins["password"], s.origins["key-file"]) > FromFile:
		return needsTrust("choose where the credentials from a flag or a variable are sent")
	case isDownload:
		return nil
	}
	for _, name := range filesNamedBy(setting, text) {
		if setting == "schema-location" {
			name, _, _ = strings.Cut(strings.TrimPrefix(name, "file://"), "{{")
		}
		if strings.Contains(name, "://") {
			return needsTrust("read from a URL")
		}
		if err := checkInside(checkout, name); err != nil {
			return err
		}
	}
	return nil
}

// needsTrust returns the error for an action that only a file named with --config may take.
func needsTrust(action string) error {
	return fmt.Errorf("a configuration file may not %s, unless you pass that file with --config", action)
}

// checkInside returns an error if a path in a configuration file leads out of the checkout.
func checkInside(checkout vfs.Checkout, name string) error {
	if err := vfs.CheckLinks(name); err != nil {
		return fmt.Errorf("cannot use %s: %w", name, err)
	}
	if !checkout.Contains(name) {
		return needsTrust(fmt.Sprintf("refer to files outside %s or in .git", checkout))
	}
	return nil
}

// CheckEachValuesFile returns an error if an each-values pattern matched a file outside the checkout, and the pattern
// comes from a configuration file that was not named with --config. Each matched file must be checked, because the
// pattern alone does not show where its matches lead.
func (s *Settings) CheckEachValuesFile(name string) error {
	if !s.IsFromFoundFile("each-values") {
		return nil
	}
	if err := checkInside(vfs.CheckoutOf(filepath.Dir(s.File)), name); err != nil {
		return fmt.Errorf("%s: each-values: %w", s.File, err)
	}
	return nil
}

// namesDownload reports whether a value names a chart, CRDs or schemas on a server. It accepts
// only three URL schemes, because any other would run one of Helm's downloader plugins.
func namesDownload(setting, text string) bool {
	switch setting {
	case "schema-location":
		return download.IsURL(text)
	case "crds", "upgrade-from", "chart":
		scheme, _, isURL := strings.Cut(text, "://")
		return source.IsRemote(text) && (!isURL || slices.Contains([]string{"http", "https", "oci"}, scheme))
	}
	return false
}

// filesNamedBy returns the files that one value of a setting would read or write.
func filesNamedBy(setting, text string) (names []string) {
	switch {
	case setting == "values":
		names, _ = csv.NewReader(strings.NewReader(text)).Read() // the flag itself rejects a bad list
	case setting == "set-file":
		// The error does not matter: Helm reads no file after a mistake in the text.
		_ = strvals.ParseIntoFile(text, map[string]any{}, func(name []rune) (any, error) {
			names = append(names, string(name))
			return "", nil
		})
	case setting == "source":
		_, folder := clones.Split(text)
		names = []string{folder}
	case setting == "output":
		for entry := range strings.SplitSeq(text, ",") {
			_, file, _ := strings.Cut(entry, "=")
			names = append(names, file)
		}
	case slices.Contains(pathSettings, setting),
		slices.Contains([]string{"cert-file", "key-file", "ca-file", "config", "save-cluster"}, setting):
		names = []string{text}
	}
	isReport := setting == "output" || setting == "report-file"
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || name == "default" && setting == "schema-location" || isReport && IsStandardStream(name)
	})
}

// IsStandardStream reports whether a file name is that of stdout, stderr or the null device.
func IsStandardStream(name string) bool {
	return name == "/dev/stdout" || name == "/dev/stderr" || name == os.DevNull
}

// registerUserPaths tells package vfs which paths the user named in flags, variables and Helm's command line. helm may
// be nil. The method must be called before a configuration file is read.
func (s *Settings) registerUserPaths(helm *helmcall.Command) {
	vfs.Named(".")
	vfs.Named(s.Inputs...)
	if helm != nil {
		vfs.Named(helm.Chart)
		vfs.Named(helm.List("values")...)
		for _, assignments := range helm.All("set-file") {
			vfs.Named(filesNamedBy("set-file", assignments)...)
		}
	}
	s.flags.Visit(func(flag *pflag.Flag) {
		texts := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			texts = list.GetSlice()
		}
		for _, text := range texts {
			vfs.Named(filesNamedBy(flag.Name, text)...)
		}
	})
}
