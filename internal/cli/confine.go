package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"helm.sh/helm/v3/pkg/strvals"

	"helm-validate/internal/base/download"
	"helm-validate/internal/base/vfs"
	"helm-validate/internal/source"
)

// This file keeps a configuration file that was found, and so may be a stranger's, inside its
// checkout. One that the user names with --config may set anything.

// harmlessHelmFlags are those of Helm's global flags that a found file may set. The others can
// make Helm's libraries run a program, write anywhere, or send the user's credentials elsewhere.
var harmlessHelmFlags = []string{"kube-context", "debug", "burst-limit", "qps"}

// connectionSettings decide which server gets the user's credentials for a chart, and how.
var connectionSettings = []string{"repo", "pass-credentials", "plain-http", "insecure-skip-tls-verify", "ca-file"}

// checkFoundSetting says why a found file may not give a setting this text, in which any relative
// path already starts from the working folder.
func (o *options) checkFoundSetting(checkout vfs.Checkout, setting, text string) error {
	isDownload := namesDownload(setting, text)
	namesHost := isDownload && strings.Contains(text, "://")
	switch {
	case setting == "after" && text != "" && o.mayPostRender():
		return errors.New("may not run a program")
	case o.lsp && strings.HasPrefix(setting, "kube"): // an editor asks no cluster
		return nil
	case slices.Contains(helmFlagNames, setting) && !slices.Contains(harmlessHelmFlags, setting):
		return errors.New("may not change how Helm connects")
	case o.userGaveCredentials() && (namesHost || slices.Contains(connectionSettings, setting) && text != "false"):
		return errors.New("may not choose where the credentials of a flag or a variable are sent")
	case isDownload:
		return nil
	}
	for _, name := range filesNamedBy(setting, text) {
		if setting == "schema-location" {
			name, _, _ = strings.Cut(strings.TrimPrefix(name, "file://"), "{{")
		}
		if strings.Contains(name, "://") {
			return errors.New("may not read from a URL")
		}
		if err := checkInside(checkout, name); err != nil {
			return err
		}
	}
	return nil
}

func checkInside(checkout vfs.Checkout, name string) error {
	if err := vfs.CheckLinks(name); err != nil {
		return fmt.Errorf("may not name %s: %w", name, err)
	}
	if !checkout.Contains(name) {
		return fmt.Errorf("may only name files inside %s, and none in .git", checkout)
	}
	return nil
}

// checkEachValuesFile looks at a match of a pattern, which the pattern alone does not show.
func (o *options) checkEachValuesFile(name string) error {
	if !o.isFromFoundFile("each-values") {
		return nil
	}
	if err := checkInside(vfs.CheckoutOf(filepath.Dir(o.configFile)), name); err != nil {
		return fmt.Errorf("%s: each-values: a file that was found, and not named with --config, %w", o.configFile, err)
	}
	return nil
}

// mayPostRender is false for the command and for the language server, which never run --after.
func (o *options) mayPostRender() bool { return len(o.inputs) == 0 && !o.lsp && o.saveCluster == "" }

func (o *options) userGaveCredentials() bool {
	return o.origins["password"] > fromFile || o.origins["key-file"] > fromFile
}

// namesDownload recognises a chart, CRDs or schemas on a server. Other schemes than these would
// run one of Helm's downloader plugins.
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

// filesNamedBy returns the files in one value of a setting, to be read or written.
func filesNamedBy(setting, text string) (names []string) {
	switch setting {
	case "values":
		names, _ = csv.NewReader(strings.NewReader(text)).Read() // as the flag does, which refuses a bad list
	case "set-file":
		// The files after a mistake in the text are never read.
		_ = strvals.ParseIntoFile(text, map[string]any{}, func(name []rune) (any, error) {
			names = append(names, string(name))
			return "", nil
		})
	case "output":
		for entry := range strings.SplitSeq(text, ",") {
			_, file, _ := strings.Cut(entry, "=")
			names = append(names, file)
		}
	case "cert-file", "key-file", "ca-file", "config", "save-cluster":
		names = []string{text}
	default:
		if slices.Contains(pathSettings, setting) {
			names = []string{text}
		}
	}
	isWritten := setting == "output" || setting == "report-file"
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || name == "default" && setting == "schema-location" || isWritten && isStandardStream(name)
	})
}

// isFromFoundFile reports whether a setting is from a configuration file that the user has not named.
func (o *options) isFromFoundFile(setting string) bool {
	return o.origins[setting] == fromFile && o.config == ""
}

// notePathsOfUser tells the file system which paths the flags and variables name, and Helm's
// command if it runs us. It is called before a configuration file is read.
func (i invocation) notePathsOfUser(o *options) {
	vfs.Named(".", i.chartOfCaller())
	vfs.Named(o.inputs...)
	if helm := i.command(); helm != nil {
		vfs.Named(helm.List("values")...)
		for _, assignments := range helm.All("set-file") {
			vfs.Named(filesNamedBy("set-file", assignments)...)
		}
	}
	o.flags.Visit(func(flag *pflag.Flag) {
		texts := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			texts = list.GetSlice()
		}
		for _, text := range texts {
			vfs.Named(filesNamedBy(flag.Name, text)...)
		}
	})
}
