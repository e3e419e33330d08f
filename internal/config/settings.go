// Package config reads the settings of a run from flags, environment variables and the
// configuration file, in that order of precedence. A post-renderer also takes settings from the
// Helm command that runs it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	helm "helm.sh/helm/v3/pkg/cli"

	"helm-validate/internal/base/vfs"
	"helm-validate/internal/cluster"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/ignore"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/finding"
	"helm-validate/internal/helmcall"
	"helm-validate/internal/report"
	"helm-validate/internal/source/charts"
	"helm-validate/internal/source/clones"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// Settings holds the settings that apply to one input. Most fields are the value of the flag of
// the same name; flags.go describes them.
type Settings struct {
	// Inputs are the arguments that are not flags.
	Inputs    []string
	Help, LSP bool
	// File is the configuration file that was read, if any. FileInChart is set if that file is inside the chart.
	File        string
	FileInChart bool
	// Notes tell the user about settings that were not used.
	Notes []finding.Note

	// These four fields are copied into each job.
	Operation operation.Operation
	Checks    engine.Checks
	Filter    engine.Filter
	Timeout   time.Duration

	Values                              renderer.ValueFlags
	Remote                              charts.Settings
	Sources                             clones.Settings
	Chart, UpgradeFrom, Since           string
	Environment                         string
	HelmVersion                         int
	FeatureGates                        validate.FeatureGates
	APIVersions, EachValues             []string
	CRDs, SchemaLocations, ClusterFiles []string
	FetchCharts, Cluster                bool
	PodSecurity, SaveCluster, After     string

	// Destinations are where the report goes. The last one is the screen.
	Destinations                              []Destination
	Color, Baseline                           string
	Strict, WarnOnly, Verbose, Quiet, Summary bool
	UpdateBaseline, Fix, Diff, ExitCode       bool

	kubeVersion, reportFile, config string
	kubeVersions, outputs           []string
	featureGates                    []string
	dependencyUpdate                bool
	releases                        []Release
	// afterRefused is set if a configuration file sets "after", but is not trusted to run a program.
	afterRefused bool

	flags   *pflag.FlagSet
	groups  []flagGroup
	origins map[string]Origin
}

// An Origin is where a setting was given. A greater Origin takes precedence.
type Origin int

// The origins, from the lowest precedence to the highest.
const (
	Unset Origin = iota
	FromFile
	FromVariable
	FromFlag
)

// Origin returns where the flag of that name was set.
func (s *Settings) Origin(name string) Origin { return s.origins[name] }

// IsFromFoundFile reports whether a setting comes from a configuration file that the user did not
// name with --config.
func (s *Settings) IsFromFoundFile(name string) bool {
	return s.origins[name] == FromFile && s.config == ""
}

// Fixing reports whether --fix or --diff is set.
func (s *Settings) Fixing() bool { return s.Fix || s.Diff }

// KubeVersions returns the Kubernetes versions to check against, or one empty string for the
// default. If both --kube-version and --kube-versions are set, the greater [Origin] wins.
func (s *Settings) KubeVersions() ([]string, cluster.Source) {
	versions, from := s.kubeVersions, s.origins["kube-versions"]
	if single := s.origins["kube-version"]; len(versions) == 0 || single > from {
		versions, from = []string{s.kubeVersion}, single
	}
	if from == FromFlag {
		return versions, cluster.Flag
	}
	return versions, cluster.Settings
}

// EachValuesFiles returns the files that a pattern of --each-values matches. It looks in the
// chart's folder first, and then in the working folder.
func EachValuesFiles(in engine.Input, pattern string, glob func(string) ([]string, error)) ([]string, error) {
	if len(in.Manifests) > 0 {
		return nil, nil // manifests are already rendered
	}
	if files, _ := glob(filepath.Join(in.Chart, pattern)); len(files) > 0 {
		return files, nil
	}
	return glob(pattern)
}

// ReadBaseline reads the file that --baseline names. It returns nil if the flag is not set.
func (s *Settings) ReadBaseline() (*ignore.Baseline, error) {
	if s.Baseline == "" {
		return nil, nil
	}
	baseline, err := ignore.ReadBaseline(vfs.Host{}, s.Baseline)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	return baseline, nil
}

// finish fills in the defaults that Helm's environment implies, and rejects invalid settings.
func (s *Settings) finish() error {
	s.Operation.Namespace = cmp.Or(s.Operation.Namespace, os.Getenv("HELM_NAMESPACE"))
	if s.HelmVersion == 0 && helmcall.IsHelm4() {
		s.HelmVersion = 4
	}
	if s.Checks.Images {
		s.Checks.Registries.HelmLogins = cmp.Or(s.HelmFlag("registry-config"), helm.New().RegistryConfig)
		s.Checks.Registries.PlainHTTP = s.Remote.PlainHTTP
	}
	if s.Checks.Catalog == "false" { // YAML reads off as false
		s.Checks.Catalog = validate.CatalogOff
	}
	return cmp.Or(s.checkChoices(), s.checkCombinations(), s.parseLists())
}

// checkChoices returns an error if a flag has a value that is not among its [Choices].
func (s *Settings) checkChoices() error {
	for _, name := range slices.Sorted(maps.Keys(Choices)) {
		allowed, value := Choices[name], s.flags.Lookup(name).Value.String()
		if !slices.Contains(allowed, value) && (name != "helm-version" || s.HelmVersion != 0) {
			last := len(allowed) - 1
			return fmt.Errorf("--%s must be %s or %s", name, strings.Join(allowed[:last], ", "), allowed[last])
		}
	}
	return nil
}

// checkCombinations returns an error if a flag lacks another that it needs, or conflicts with one.
func (s *Settings) checkCombinations() error {
	switch {
	case s.UpdateBaseline && s.Baseline == "":
		return errors.New("--update-baseline needs --baseline FILE")
	case s.ExitCode && !s.Checks.Plan:
		return errors.New("--exit-code needs --plan")
	case s.Fixing() && s.Origin("plan") == FromFlag:
		return errors.New("--plan cannot be combined with --fix or --diff; use two separate runs")
	case s.Fixing() && len(s.Inputs) == 0:
		return errors.New("--fix and --diff need a chart or a file argument; a post-renderer never edits files")
	case s.Fixing() && s.Chart != "":
		return errors.New("--fix and --diff do not work with --chart; pass the chart instead of its manifests")
	}
	return nil
}

// parseLists parses and checks the flags whose entries have a syntax of their own.
func (s *Settings) parseLists() (err error) {
	if err := s.Sources.Check(); err != nil {
		return err
	}
	if err := s.Filter.Allow.Check(); err != nil {
		return fmt.Errorf("--allow: %w", err)
	}
	if s.FeatureGates, err = parseFeatureGates(s.featureGates); err != nil {
		return fmt.Errorf("--feature-gates: %w", err)
	}
	return s.parseOutputs()
}

// parseFeatureGates reads settings such as "HostnameOverride=true". If a gate is set twice, the later setting wins.
func parseFeatureGates(settings []string) (validate.FeatureGates, error) {
	gates := validate.FeatureGates{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		enabled, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return nil, fmt.Errorf("%q must be %s=true or %[2]s=false", setting, name)
		}
		gates[name] = enabled
	}
	return gates, gates.CheckNames()
}

// A Destination is one place that the report is written to.
type Destination struct {
	Format report.Format
	// File is empty for the screen. Setting is the flag that named the file.
	File, Setting string
}

func (s *Settings) parseOutputs() error {
	onScreen, _ := report.Named("text")
	for _, output := range s.outputs {
		for entry := range strings.SplitSeq(output, ",") {
			name, file, _ := strings.Cut(entry, "=")
			format, err := report.Named(name)
			if err != nil {
				return fmt.Errorf("--output: %w", err)
			}
			if file == "" {
				onScreen = format // the last one wins, as with any flag
			} else {
				s.Destinations = append(s.Destinations, Destination{format, file, "output"})
			}
		}
	}
	if s.reportFile != "" {
		s.Destinations = append(s.Destinations, Destination{onScreen, s.reportFile, "report-file"})
	}
	s.Destinations = append(s.Destinations, Destination{Format: onScreen})
	return nil
}
