package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"helm-validate/internal/base/spelling"
	"helm-validate/internal/engine"
	"helm-validate/internal/engine/operation"
	"helm-validate/internal/source/charts"
	"helm-validate/renderer"
	"helm-validate/validate"
)

// options hold the command line, the environment and the configuration file, in that order
// of precedence. Each flag can be given in any of the three.
type options struct {
	flags  *pflag.FlagSet
	groups []flagGroup
	inputs []string
	help   bool
	lsp    bool

	origins map[string]origin
	// chartConfig is the configuration file, if that is inside a chart.
	chartConfig string
	// configFile is the configuration file that was read, if any was.
	configFile string

	// These go into a job as they are.
	operation operation.Operation
	checks    engine.Checks
	filter    engine.Filter

	values                renderer.ValueFlags
	remote                charts.Settings
	chart, kubeVersion    string
	apiVersions           []string
	helmVersion           int
	dependencyUpdate      bool
	crds, schemaLocations []string
	fetchCharts           bool
	upgradeFrom, since    string
	cluster               bool
	clusterFiles          []string
	saveCluster           string
	podSecurity           string

	eachValues, kubeVersions []string

	outputs                         []string
	reportFile, color               string
	strict, verbose, quiet, summary bool
	config, baseline                string
	updateBaseline                  bool
	fix, diff                       bool

	warnOnly bool
	after    string
	// lacksAfter is set if a configuration file asks for another post-renderer, and may not.
	lacksAfter bool
	timeout    time.Duration
}

// parseFlags reads the command line alone. Beside an error it returns the flags before the mistake.
func parseFlags(arguments []string) (*options, error) {
	o := newOptions()
	err := o.flags.Parse(joinServerSide(arguments))
	o.inputs = o.flags.Args()
	if err != nil && slices.Contains(arguments, "--warn-only") {
		o.warnOnly = true
	}
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		name := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())
		name, _, _ = strings.Cut(name, "=")
		if unknown.GetSpecifiedShortnames() != "" && o.flags.Lookup(name) != nil {
			return o, fmt.Errorf("unknown flag -%s; did you mean --%s?", name, name)
		}
		return o, fmt.Errorf("unknown flag --%s%s", name, o.didYouMean("--", name))
	}
	return o, err
}

// joinServerSide allows both of Helm's spellings: the flag stands alone for helm install,
// and takes the next word for helm upgrade.
func joinServerSide(arguments []string) (joined []string) {
	for _, word := range arguments {
		if last := len(joined) - 1; last >= 0 && joined[last] == "--server-side" && slices.Contains(serverSideChoices, word) {
			joined[last] += "=" + word
		} else {
			joined = append(joined, word)
		}
	}
	return joined
}

var serverSideChoices = []string{"true", "false", "auto"}

func (o *options) names() (names []string) {
	o.flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

func (o *options) didYouMean(prefix, name string) string {
	if meant := spelling.Nearest(name, slices.Values(append(o.names(), "ignore", "rules", "exclude"))); meant != "" {
		return "; did you mean " + prefix + meant + "?"
	}
	return "; --help lists the flags"
}

// settle fills in what the environment implies, and refuses what cannot be meant.
func (o *options) settle() error {
	o.operation.Namespace = cmp.Or(o.operation.Namespace, os.Getenv("HELM_NAMESPACE"))
	// Only Helm 4 tells its plugins of a content cache.
	if o.helmVersion == 0 && (isHelm4PostRenderer() || isPlugin() && os.Getenv("HELM_CONTENT_CACHE") != "") {
		o.helmVersion = 4
	}
	if o.checks.Catalog == "false" { // which is how YAML reads off
		o.checks.Catalog = validate.CatalogOff
	}
	switch {
	case o.helmVersion != 0 && o.helmVersion != 3 && o.helmVersion != 4:
		return errors.New("--helm-version must be 3 or 4")
	case !slices.Contains([]string{"auto", "always", "never"}, o.color):
		return errors.New("--color must be auto, always or never")
	case !slices.Contains(serverSideChoices, o.operation.ServerSide):
		return errors.New("--server-side must be true, false or auto")
	case !slices.Contains([]validate.CatalogUse{validate.CatalogWarning, validate.CatalogError, validate.CatalogOff}, o.checks.Catalog):
		return errors.New("--catalog must be warning, error or off")
	case o.updateBaseline && o.baseline == "":
		return errors.New("--update-baseline needs --baseline FILE")
	}
	if err := o.filter.Allow.Check(); err != nil {
		return fmt.Errorf("--allow: %w", err)
	}
	_, err := o.destinations()
	return cmp.Or(err, o.checkFixFlags())
}
