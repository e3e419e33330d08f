package config

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"helm-validate/internal/helmcall"
	"helm-validate/internal/source"
)

// FileName is the name of the configuration file.
const FileName = ".helm-validate.yaml"

// A Loader reads the settings for any folder. They differ between folders because each uses the
// nearest configuration file.
type Loader struct {
	// Arguments are the command line, without the program's name.
	Arguments []string
	// Files holds the configuration files. In an editor it includes unsaved text.
	Files fs.FS
	// Caller is the Helm process that runs this program as its post-renderer, or nil.
	Caller *helmcall.Caller
	// SkipChartFile makes the search skip a configuration file inside a chart.
	SkipChartFile bool
}

// Load returns the settings for an input in a folder. After a mistake it keeps reading, and
// returns the settings along with the first error: a post-renderer must still find warn-only.
func (l Loader) Load(folder string) (*Settings, error) {
	s, err := ParseFlags(l.Arguments)
	err = cmp.Or(err, s.readVariables())
	s.recordOrigins(FromVariable)
	s.registerUserPaths(l.Caller.Helm())
	trust := namedByUser
	if s.File = s.config; s.File == "" {
		s.File, trust = l.find(folder)
	}
	if s.File != "" {
		s.FileInChart = trust == foundInChart
		err = cmp.Or(err, s.readFile(l.Files, s.File, trust))
		s.recordOrigins(FromFile)
	}
	// If the post-renderer named by "after" was refused, the manifests are not what the user wants installed, so
	// warn-only must not let them through.
	s.WarnOnly = s.WarnOnly && !s.afterRefused
	err = cmp.Or(err, s.finish())
	if s.LSP {
		s.restrictToEditor(l.Files)
	}
	return s, err
}

// recordOrigins records from as the origin of each flag that is set and has no origin yet.
func (s *Settings) recordOrigins(from Origin) {
	s.flags.Visit(func(f *pflag.Flag) { s.origins[f.Name] = cmp.Or(s.origins[f.Name], from) })
}

func (s *Settings) readVariables() (err error) {
	s.flags.VisitAll(func(f *pflag.Flag) {
		// Scripts that install this program often set HELM_VALIDATE_VERSION to the version that they install.
		if f.Changed || f.Name == "version" || slices.Contains(commandLineOnly, f.Name) {
			return
		}
		variable := "HELM_VALIDATE_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && s.flags.Set(f.Name, value) != nil {
			err = cmp.Or(err, fmt.Errorf("%s must be %s", variable, describeType(f)))
		}
	})
	return err
}

// Find returns the configuration file in a folder or in the nearest folder above it, or "". The search stops at the
// top of the git checkout.
func (l Loader) Find(folder string) string {
	file, _ := l.find(folder)
	return file
}

func (l Loader) find(folder string) (string, trust) {
	for {
		file := filepath.Join(folder, FileName)
		if _, err := fs.Stat(l.Files, file); err == nil && !source.IsChartFolder(folder) {
			return file, foundInCheckout
		} else if err == nil && !l.SkipChartFile {
			return file, foundInChart
		}
		absolute, err := filepath.Abs(folder)
		if err != nil || absolute == filepath.Dir(absolute) || IsCheckout(folder) {
			return "", foundInCheckout
		}
		folder = filepath.Join(folder, "..")
	}
}

// IsCheckout reports whether a folder is the top of a git checkout.
func IsCheckout(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, ".git"))
	return err == nil
}
