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

// synonyms maps the flag names of other validators, and of Helm 3, to ours.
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

// commandLineOnly are the flags that change files, or the meaning of stdout. No variable and no
// configuration file may set them.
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
	add("Rendering, as in helm template", s.renderFlags)
	add("Checking", s.checkFlags)
	add("The install or upgrade", s.operationFlags)
	add("More than the default values", s.matrixFlags)
	add("Reporting", s.reportFlags)
	add("Post-renderer", s.postRenderFlags)
	add("", s.unlistedFlags)
	return s
}

func (s *Settings) renderFlags(f *pflag.FlagSet) {
	f.StringSliceVarP(&s.Values.Files, "values", "f", nil, "values `FILE` or URL")
	f.StringArrayVar(&s.Values.Set, "set", nil, "`KEY=VALUE`; also --set-string, -json, -file, -literal")
	f.StringVar(&s.Operation.Release, "name", "", "release `NAME` (default release-name)")
	f.StringVarP(&s.Operation.Namespace, "namespace", "n", "", "`NAME` of the release's namespace")
	f.StringVar(&s.kubeVersion, "kube-version", "", "Kubernetes `VERSION` (default the newest built in)")
	f.StringSliceVar(&s.featureGates, "feature-gates", nil, "the API server's `GATES`, as A=true,B=false")
	f.StringSliceVarP(&s.APIVersions, "api-versions", "a", nil, "extra `APIS` that the cluster serves")
	f.StringVar(&s.Remote.Version, "version", "", "`VERSION` of a remote chart; also --repo and its flags")
	f.BoolVar(&s.dependencyUpdate, "dependency-update", false, "download missing dependencies")
	f.BoolVar(&s.FetchCharts, "fetch-charts", false, "download the charts that a repository installs")
	f.StringVar(&s.Environment, "environment", "", "helmfile environment `NAME` (default all)")
	f.StringArrayVar(&s.Sources.Checkouts, "source", nil, "`URL=DIR`: a checkout of another git repository")
	f.BoolVar(&s.Sources.Fetch, "fetch-sources", false, "clone the other git repositories that are deployed")
	f.BoolVar(&s.Checks.SkipValuesSchema, "skip-schema-validation", false, "ignore values.schema.json")
	f.BoolVar(&s.Checks.Images, "check-images", false, "ask the registries whether the images exist")
	f.BoolVar(&s.Checks.FetchSchemas, "fetch-schemas", false, "follow remote $refs of values.schema.json")
	f.IntVar(&s.HelmVersion, "helm-version", 0, "render as Helm `N`, 3 or 4 (default the caller, or 3)")
	f.StringVar(&s.Chart, "chart", "", "`CHART` that piped manifests were rendered from")
}

func (s *Settings) checkFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&s.CRDs, "crds", nil, "`PATH` or URL of CRDs: a file, a folder or a chart")
	f.StringVar((*string)(&s.Checks.Catalog), "catalog", "warning", "`LEVEL` for built-in CRDs: warning, error or off")
	f.StringArrayVar(&s.SchemaLocations, "schema-location", nil, "`PATH` or URL of schemas, as in kubeconform")
	f.BoolVar(&s.Checks.RequireSchemas, "require-schemas", false, "fail on a resource that has no schema")
	f.BoolVar(&s.Filter.QuietUnchecked, "ignore-missing-schemas", false, "do not warn about such resources")
	f.StringVar(&s.PodSecurity, "pod-security", "", "`LEVEL` for all pods: baseline or restricted[:VERSION]")
	f.StringSliceVar(&s.Checks.Skip, "skip", nil, "`KINDS` to leave unchecked")
	f.StringSliceVar(&s.Checks.Reject, "reject", nil, "`KINDS` to refuse")
}

func (s *Settings) operationFlags(f *pflag.FlagSet) {
	op := &s.Operation
	f.StringVar(&s.UpgradeFrom, "upgrade-from", "", "`PATH` of the installed manifests, or the earlier chart")
	f.StringVar(&s.Since, "since", "", "check what changed since a git `REF`, as an upgrade")
	f.BoolVar(&s.Cluster, "cluster", false, "ask the kube context's cluster; a post-renderer's default")
	f.BoolVar(&s.Checks.Plan, "plan", false, "also show what changes, why, and what restarts")
	f.BoolVar(&s.ExitCode, "exit-code", false, "with --plan, exit with status 3 if something changes")
	f.BoolVar(&op.NoDryRun, "no-dry-run", false, "read from the cluster, but send no dry runs")
	f.StringArrayVar(&s.ClusterFiles, "cluster-file", nil, "`PATH` of policies and other objects that the cluster has")
	f.StringVar(&s.SaveCluster, "save-cluster", "", "save the kube context's cluster to `FILE`")
	f.BoolVar(&op.ReuseValues, "reuse-values", false, "as in Helm; also --reset-values, --reset-then-reuse-values")
	f.BoolVar(&op.TakeOwnership, "take-ownership", false, "as in Helm; also --force-conflicts, --force-replace")
	f.BoolVar(&op.NoHooks, "no-hooks", false, "as in Helm; also --skip-crds, --create-namespace")
	f.StringVar(&op.ServerSide, "server-side", "auto", "`WHEN` Helm 4 uses server-side apply: true, false, auto")
	f.Lookup("server-side").NoOptDefVal = "true"
	f.StringVar(&op.Wait, "wait", "false", "Helm's `WAY` to wait; also --wait-for-jobs, --atomic")
	f.Lookup("wait").NoOptDefVal = "true"
}

func (s *Settings) matrixFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&s.EachValues, "each-values", nil, "validate once for each file of a `GLOB`")
	f.StringSliceVar(&s.kubeVersions, "kube-versions", nil, "validate once for each of the `VERSIONS`")
	f.BoolVar(&s.Checks.Explore, "explore", false, "also check the branches that the values turn off")
	f.IntVar(&s.Checks.ExploreBudget, "explore-budget", 600, "at most `N` renders for each chart")
	f.BoolVar(&s.Checks.Coverage, "coverage", false, "list the branches that were never rendered")
}

func (s *Settings) reportFlags(f *pflag.FlagSet) {
	f.StringArrayVarP(&s.outputs, "output", "o", nil, "`FORMAT[=FILE]`: text, json, markdown, sarif, github and more")
	f.BoolVar(&s.Fix, "fix", false, "apply the fixes, and report the rest")
	f.BoolVar(&s.Diff, "diff", false, "print the fixes as a unified diff, and write nothing")
	f.BoolVar(&s.LSP, "lsp", false, "run as a language server on stdin and stdout")
	f.BoolVar(&s.Strict, "strict", false, "fail on warnings too")
	f.BoolVarP(&s.Quiet, "quiet", "q", false, "print only errors")
	f.BoolVar(&s.Verbose, "verbose", false, "print a line for each resource")
	f.BoolVar(&s.Summary, "summary", false, "print the summary line with --quiet or short")
	f.BoolVar(&s.Filter.WithSubcharts, "with-subcharts", false, "show the warnings of subcharts' own templates")
	f.StringVar(&s.Baseline, "baseline", "", "fail only on what is not in `FILE`; records it if absent")
	f.BoolVar(&s.UpdateBaseline, "update-baseline", false, "record the baseline again")
	f.StringVar(&s.config, "config", "", "`FILE` to read instead of .helm-validate.yaml")
	f.StringVar(&s.Color, "color", "auto", "`WHEN`: auto, always or never")
	f.DurationVar(&s.Timeout, "timeout", time.Minute, "`TIME` limit for each render, and for --after")
}

func (s *Settings) postRenderFlags(f *pflag.FlagSet) {
	f.StringSliceVar((*[]string)(&s.Filter.Allow), "allow", nil, "let `RULE[:KIND/NAME]` through, as a warning")
	f.BoolVar(&s.WarnOnly, "warn-only", false, "report, but never block")
	f.StringVar(&s.After, "after", "", "run the post-renderer `COMMAND` first")
	f.StringVar(&s.reportFile, "report-file", "", "also write the report to `FILE`")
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

// describeType says what values a flag takes, for a message.
func describeType(flag *pflag.Flag) string {
	types := map[string]string{
		"bool": "true or false", "int": "a number", "duration": "a time such as 90s", "string": "a string",
	}
	return cmp.Or(types[flag.Value.Type()], "a string or a list of strings")
}
