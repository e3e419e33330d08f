package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"helm-validate/internal/base/spelling"
)

// A flagGroup is a section of --help. A group without a title is not listed.
type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// synonyms maps the flag names of other validators, and of Helm 3, to the names that this program uses.
var synonyms = map[string]string{
	"kubernetes-version": "kube-version", "skip-kinds": "skip", "reject-kinds": "reject",
	"additional-schema-locations": "schema-location", "colour": "color", "force": "force-replace",
	"atomic": "rollback-on-failure",
}

// Choices lists the valid values of the flags that have only a few.
var Choices = map[string][]string{
	"helm-version": {"3", "4"},
	"color":        {"auto", "always", "never"},
	"server-side":  {"true", "false", "auto"},
	"wait":         {"true", "false", "watcher", "legacy", "hookOnly"},
	"catalog":      {"warning", "error", "off"},
}

// commandLineOnly lists the flags that edit files or change what stdout is used for. They cannot be set by an
// environment variable or a configuration file.
var commandLineOnly = []string{"fix", "diff", "save-cluster", "lsp"}

func newSettings() *Settings {
	s := &Settings{flags: pflag.NewFlagSet("", pflag.ContinueOnError), origins: map[string]Origin{}}
	s.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(synonyms[name], name))
	})
	add := func(title string, define func(*pflag.FlagSet)) {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SortFlags = false
		define(flags)
		s.flags.AddFlagSet(flags)
		s.groups = append(s.groups, flagGroup{title, flags})
	}
	add("Most used flags", s.commonFlags)
	add("Rendering a chart", s.renderFlags)
	add("Checking a repository", s.repositoryFlags)
	add("Schemas and policies", s.checkFlags)
	add("Predicting an install or upgrade", s.operationFlags)
	add("Checking several configurations", s.matrixFlags)
	add("Reporting", s.reportFlags)
	add("Running as a post-renderer", s.postRenderFlags)
	add("Other flags", s.otherFlags)
	add("", s.unlistedFlags)
	return s
}

func (s *Settings) commonFlags(f *pflag.FlagSet) {
	f.StringSliceVarP(&s.Values.Files, "values", "f", nil, "values `FILE` or URL, as in Helm")
	f.StringArrayVar(&s.Values.Set, "set", nil, "set `KEY=VALUE`; also --set-string, -json, -file and -literal")
	f.StringVarP(&s.Operation.Namespace, "namespace", "n", "", "`NAME` of the release's namespace")
	f.StringVar(&s.kubeVersion, "kube-version", "", "Kubernetes `VERSION` to check for (default the newest supported)")
	f.StringArrayVar(&s.CRDs, "crds", nil, "`PATH` or URL of CRDs for custom resources: a file, folder or chart")
	f.BoolVar(&s.Cluster, "cluster", false, "also check against the kube context's cluster, without changing it")
	f.StringVar(&s.Since, "since", "", "check only what changed since a git `REF`, as an upgrade")
	f.BoolVar(&s.Checks.Plan, "plan", false, "also show what an upgrade changes, why, and which pods restart")
	f.BoolVar(&s.Fix, "fix", false, "apply the safe fixes to your files, and report what is left")
	f.StringArrayVarP(&s.outputs, "output", "o", nil, "report as `FORMAT[=FILE]`: text, json, markdown, sarif and more")
}

func (s *Settings) renderFlags(f *pflag.FlagSet) {
	f.StringVar(&s.Operation.Release, "name", "", "release `NAME` (default release-name)")
	f.StringSliceVarP(&s.APIVersions, "api-versions", "a", nil, "extra `APIS` that the cluster serves")
	f.StringVar(&s.Remote.Version, "version", "", "`VERSION` of a remote chart; Helm's --repo flags work too")
	f.BoolVar(&s.dependencyUpdate, "dependency-update", false, "download missing dependencies")
	f.BoolVar(&s.Checks.SkipValuesSchema, "skip-schema-validation", false, "ignore values.schema.json")
	f.BoolVar(&s.Checks.FetchSchemas, "fetch-schemas", false, "download the remote $refs of values.schema.json")
	f.IntVar(&s.HelmVersion, "helm-version", 0, "render with Helm `N`: 3 or 4 (default the calling Helm, or 3)")
	f.StringVar(&s.Chart, "chart", "", "`CHART` that piped manifests were rendered from")
}

func (s *Settings) repositoryFlags(f *pflag.FlagSet) {
	f.BoolVar(&s.FetchCharts, "fetch-charts", false, "download the remote charts that the repository installs")
	f.BoolVar(&s.Sources.Fetch, "fetch-sources", false, "clone the other git repositories that it deploys from")
	f.StringArrayVar(&s.Sources.Checkouts, "source", nil, "use a local checkout of such a repository, as `URL=DIR`")
	f.StringVar(&s.Environment, "environment", "", "`NAME` of the helmfile environment to check (default all)")
}

func (s *Settings) checkFlags(f *pflag.FlagSet) {
	f.StringVar((*string)(&s.Checks.Catalog), "catalog", "warning",
		"`SEVERITY` of findings from the built-in CRDs: warning, error or off")
	f.StringArrayVar(&s.SchemaLocations, "schema-location", nil, "`PATH` or URL of JSON schemas, as in kubeconform")
	f.BoolVar(&s.Checks.RequireSchemas, "require-schemas", false, "fail on a resource that has no schema")
	f.BoolVar(&s.Filter.QuietUnchecked, "ignore-missing-schemas", false, "do not warn if a resource has no schema")
	f.StringSliceVar(&s.featureGates, "feature-gates", nil, "the API server's feature `GATES`, as A=true,B=false")
	f.StringVar(&s.PodSecurity, "pod-security", "", "Pod Security `LEVEL`: baseline or restricted[:VERSION]")
	f.BoolVar(&s.Checks.Images, "check-images", false, "ask the registries whether the images exist")
	f.StringSliceVar(&s.Checks.Skip, "skip", nil, "do not check resources of these `KINDS`")
	f.StringSliceVar(&s.Checks.Reject, "reject", nil, "fail on resources of these `KINDS`")
}

func (s *Settings) operationFlags(f *pflag.FlagSet) {
	op := &s.Operation
	f.StringVar(&s.UpgradeFrom, "upgrade-from", "", "check an upgrade from the manifests or the chart at `PATH`")
	f.BoolVar(&s.ExitCode, "exit-code", false, "with --plan, exit with status 3 if something changes")
	f.BoolVar(&op.NoDryRun, "no-dry-run", false, "read from the cluster, but send no dry-run requests")
	f.StringVar(&s.SaveCluster, "save-cluster", "", "save a description of the kube context's cluster to `FILE`")
	f.StringArrayVar(&s.ClusterFiles, "cluster-file", nil, "check offline against the cluster described at `PATH`")
	f.BoolVar(&op.ReuseValues, "reuse-values", false, "as in Helm; also --reset-values, --reset-then-reuse-values")
	f.BoolVar(&op.TakeOwnership, "take-ownership", false, "as in Helm; also --force-conflicts, --force-replace")
	f.BoolVar(&op.NoHooks, "no-hooks", false, "as in Helm; also --skip-crds, --create-namespace")
	f.StringVar(&op.ServerSide, "server-side", "auto", "`WHEN` Helm 4 uses server-side apply: true, false or auto")
	f.Lookup("server-side").NoOptDefVal = "true"
	f.StringVar(&op.Wait, "wait", "false", "wait `MODE`, as in Helm; also --wait-for-jobs, --atomic")
	f.Lookup("wait").NoOptDefVal = "true"
}

func (s *Settings) matrixFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&s.EachValues, "each-values", nil, "check once with each values file that matches `GLOB`")
	f.StringSliceVar(&s.kubeVersions, "kube-versions", nil, "check once for each of these Kubernetes `VERSIONS`")
	f.BoolVar(&s.Checks.Explore, "explore", false, "also check the template branches that the values turn off")
	f.IntVar(&s.Checks.ExploreBudget, "explore-budget", 600, "with --explore, render each chart at most `N` times")
	f.BoolVar(&s.Checks.Coverage, "coverage", false, "list the template branches that were never rendered")
}

func (s *Settings) reportFlags(f *pflag.FlagSet) {
	f.BoolVar(&s.Diff, "diff", false, "print what --fix would change as a diff, and edit nothing")
	f.BoolVar(&s.Strict, "strict", false, "fail on warnings too")
	f.BoolVarP(&s.Quiet, "quiet", "q", false, "print only errors")
	f.BoolVar(&s.Verbose, "verbose", false, "print a line for each resource")
	f.BoolVar(&s.Summary, "summary", false, "print the summary line even with --quiet or -o short")
	f.BoolVar(&s.Filter.WithSubcharts, "with-subcharts", false, "also show warnings about the templates of subcharts")
	f.StringVar(&s.Baseline, "baseline", "", "ignore the findings recorded in `FILE`; create it if it is missing")
	f.BoolVar(&s.UpdateBaseline, "update-baseline", false, "record the current findings in the baseline")
	f.StringVar(&s.Color, "color", "auto", "`WHEN` to use color: auto, always or never")
}

func (s *Settings) postRenderFlags(f *pflag.FlagSet) {
	f.StringSliceVar((*[]string)(&s.Filter.Allow), "allow", nil, "report `RULE[:KIND/NAME]` as a warning, and go ahead")
	f.BoolVar(&s.WarnOnly, "warn-only", false, "report findings, but never block the release")
	f.StringVar(&s.After, "after", "", "run another post-renderer, `COMMAND`, and check its output")
	f.StringVar(&s.reportFile, "report-file", "", "also write the report to `FILE`")
}

func (s *Settings) otherFlags(f *pflag.FlagSet) {
	f.StringVar(&s.config, "config", "", "configuration `FILE` to read instead of .helm-validate.yaml")
	f.DurationVar(&s.Timeout, "timeout", time.Minute, "`TIME` limit for each render, and for --after")
	f.BoolVar(&s.LSP, "lsp", false, "run as a language server on stdin and stdout")
}

func (s *Settings) unlistedFlags(f *pflag.FlagSet) {
	f.BoolVarP(&s.Help, "help", "h", false, "")
	f.Bool("stdio", false, "") // some editors add it to a language server's command
	f.StringArrayVar(&s.Values.SetString, "set-string", nil, "")
	f.StringArrayVar(&s.Values.SetJSON, "set-json", nil, "")
	f.StringArrayVar(&s.Values.SetFile, "set-file", nil, "")
	f.StringArrayVar(&s.Values.SetLiteral, "set-literal", nil, "")
	f.BoolVar(&s.Operation.ResetValues, "reset-values", false, "")
	f.BoolVar(&s.Operation.ResetThenReuseValues, "reset-then-reuse-values", false, "")
	f.BoolVar(&s.Operation.ForceConflicts, "force-conflicts", false, "")
	f.BoolVar(&s.Operation.ForceReplace, "force-replace", false, "")
	f.BoolVar(&s.Operation.SkipCRDs, "skip-crds", false, "")
	f.BoolVar(&s.Operation.CreateNamespace, "create-namespace", false, "")
	f.BoolVar(&s.Operation.WaitForJobs, "wait-for-jobs", false, "")
	f.BoolVar(&s.Operation.RollbackOnFailure, "rollback-on-failure", false, "")
	f.StringVar(&s.Remote.Repo, "repo", "", "")
	f.StringVar(&s.Remote.Username, "username", "", "")
	f.StringVar(&s.Remote.Password, "password", "", "")
	f.StringVar(&s.Remote.CertFile, "cert-file", "", "")
	f.StringVar(&s.Remote.KeyFile, "key-file", "", "")
	f.StringVar(&s.Remote.CAFile, "ca-file", "", "")
	f.BoolVar(&s.Remote.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "")
	f.BoolVar(&s.Remote.PlainHTTP, "plain-http", false, "")
	f.BoolVar(&s.Remote.PassCredentials, "pass-credentials", false, "")
	for _, name := range helmFlagNames {
		f.StringArray(name, nil, "")
	}
	f.Lookup("debug").NoOptDefVal = "true"
	f.Lookup("kube-insecure-skip-tls-verify").NoOptDefVal = "true"
}

// ParseFlags reads only the command line. If it fails, it still returns the flags before the mistake.
func ParseFlags(arguments []string) (*Settings, error) {
	s := newSettings()
	err := s.flags.Parse(joinServerSide(arguments))
	s.Inputs = s.flags.Args()
	s.recordOrigins(FromFlag)
	if err != nil && slices.Contains(arguments, "--warn-only") {
		s.WarnOnly = true
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
		if unknown.GetSpecifiedShortnames() != "" && s.flags.Lookup(name) != nil {
			return s, fmt.Errorf("unknown flag -%s; did you mean --%s?", name, name)
		}
		return s, fmt.Errorf("unknown flag --%s%s", name, didYouMean("--", name))
	}
	return s, err
}

// joinServerSide turns "--server-side VALUE" into "--server-side=VALUE". The flag takes no value in
// helm install and takes the next argument in helm upgrade, and both spellings must work here.
func joinServerSide(arguments []string) (joined []string) {
	for _, word := range arguments {
		last := len(joined) - 1
		if last >= 0 && joined[last] == "--server-side" && slices.Contains(Choices["server-side"], word) {
			joined[last] += "=" + word
		} else {
			joined = append(joined, word)
		}
	}
	return joined
}

// FlagNames returns the names of all flags, sorted.
func FlagNames() (names []string) {
	newSettings().flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

// FlagUsage returns the list of flags for --help.
func FlagUsage() (usage string) {
	for _, group := range newSettings().groups {
		if group.title != "" {
			usage += "\n" + group.title + ":\n" + group.flags.FlagUsages()
		}
	}
	return usage
}

// didYouMean returns the end of the message for an unknown flag or key.
func didYouMean(prefix, name string) string {
	known := append(FlagNames(), "ignore", "rules", "exclude")
	if meant := spelling.Nearest(name, slices.Values(known)); meant != "" {
		return "; did you mean " + prefix + meant + "?"
	}
	return "; --help lists the flags"
}

// describeType returns the words for a flag's type in a message, such as "true or false".
func describeType(flag *pflag.Flag) string {
	types := map[string]string{
		"bool": "true or false", "int": "a number", "duration": "a time such as 90s", "string": "a string",
	}
	return cmp.Or(types[flag.Value.Type()], "a string or a list of strings")
}
