package cli

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"
)

type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// synonyms are what other validators, or Helm 3, call the same flags.
var synonyms = map[string]string{
	"kubernetes-version": "kube-version", "skip-kinds": "skip", "reject-kinds": "reject",
	"additional-schema-locations": "schema-location", "colour": "color", "force": "force-replace",
}

func newOptions() *options {
	o := &options{flags: pflag.NewFlagSet("", pflag.ContinueOnError), origins: map[string]origin{}}
	o.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(synonyms[name], name))
	})
	for _, group := range []struct {
		title  string
		define func(*pflag.FlagSet)
	}{
		{"Rendering, as in helm template", o.renderFlags}, {"Checking", o.checkFlags},
		{"The install or upgrade", o.operationFlags}, {"More than the default values", o.matrixFlags},
		{"Reporting", o.reportFlags}, {"Post-renderer", o.postRenderFlags}, {"", o.unlistedFlags},
	} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SortFlags = false
		group.define(flags)
		o.flags.AddFlagSet(flags)
		o.groups = append(o.groups, flagGroup{group.title, flags})
	}
	return o
}

func (o *options) renderFlags(f *pflag.FlagSet) {
	f.StringSliceVarP(&o.values.Files, "values", "f", nil, "values `FILE` or URL")
	f.StringArrayVar(&o.values.Set, "set", nil, "`KEY=VALUE`; also --set-string, -json, -file, -literal")
	f.StringVar(&o.operation.Release, "name", "", "release `NAME` (default release-name)")
	f.StringVarP(&o.operation.Namespace, "namespace", "n", "", "`NAME` of the release's namespace")
	f.StringVar(&o.kubeVersion, "kube-version", "", "Kubernetes `VERSION` (default the newest embedded)")
	f.StringSliceVarP(&o.apiVersions, "api-versions", "a", nil, "further `APIS` that the cluster serves")
	f.StringVar(&o.remote.Version, "version", "", "`VERSION` of a remote chart; also --repo and its flags")
	f.BoolVar(&o.dependencyUpdate, "dependency-update", false, "download missing dependencies")
	f.BoolVar(&o.fetchCharts, "fetch-charts", false, "download the charts that Flux or Argo CD would")
	f.BoolVar(&o.checks.SkipValuesSchema, "skip-schema-validation", false, "leave values.schema.json aside")
	f.BoolVar(&o.checks.FetchSchemas, "fetch-schemas", false, "follow remote $refs of values.schema.json")
	f.IntVar(&o.helmVersion, "helm-version", 0, "render as Helm `N`, 3 or 4 (default the caller, or 3)")
	f.StringVar(&o.chart, "chart", "", "`CHART` that piped manifests were rendered from")
}

func (o *options) checkFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&o.crds, "crds", nil, "`PATH` or URL of CRDs: a file, a folder or a chart")
	f.StringVar((*string)(&o.checks.Catalog), "catalog", "warning", "`LEVEL` for built-in CRDs: warning, error or off")
	f.StringArrayVar(&o.schemaLocations, "schema-location", nil, "`PATH` or URL of schemas, as in kubeconform")
	f.BoolVar(&o.checks.RequireSchemas, "require-schemas", false, "fail on a resource that has no schema")
	f.BoolVar(&o.filter.QuietUnchecked, "ignore-missing-schemas", false, "count such resources, and do not warn")
	f.StringVar(&o.podSecurity, "pod-security", "", "hold all pods to `LEVEL`: baseline or restricted[:VERSION]")
	f.StringSliceVar(&o.checks.Skip, "skip", nil, "`KINDS` to leave unchecked")
	f.StringSliceVar(&o.checks.Reject, "reject", nil, "`KINDS` to refuse")
}

func (o *options) operationFlags(f *pflag.FlagSet) {
	op := &o.operation
	f.StringVar(&o.upgradeFrom, "upgrade-from", "", "`PATH` of the installed manifests, or the earlier chart")
	f.StringVar(&o.since, "since", "", "check what changed since a git `REF`, as an upgrade")
	f.BoolVar(&o.cluster, "cluster", false, "ask the kube context, as a post-renderer does unless =false")
	f.BoolVar(&op.NoDryRun, "no-dry-run", false, "only read from the cluster")
	f.StringArrayVar(&o.clusterFiles, "cluster-file", nil, "`PATH` of policies and other objects that the cluster has")
	f.StringVar(&o.saveCluster, "save-cluster", "", "write such a `FILE` from the kube context")
	f.BoolVar(&op.ReuseValues, "reuse-values", false, "as in Helm; also --reset-values, --reset-then-reuse-values")
	f.BoolVar(&op.TakeOwnership, "take-ownership", false, "as in Helm; also --force-conflicts, --force-replace")
	f.BoolVar(&op.NoHooks, "no-hooks", false, "as in Helm; also --skip-crds, --create-namespace")
	f.StringVar(&op.ServerSide, "server-side", "auto", "`WHEN` Helm 4 applies: true, false or auto")
	f.Lookup("server-side").NoOptDefVal = "true"
}

func (o *options) matrixFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&o.eachValues, "each-values", nil, "validate once for each file of a `GLOB`")
	f.StringSliceVar(&o.kubeVersions, "kube-versions", nil, "validate once for each of the `VERSIONS`")
	f.BoolVar(&o.checks.Explore, "explore", false, "find and check the values that reach other branches")
	f.IntVar(&o.checks.ExploreBudget, "explore-budget", 600, "at most `N` renders for each chart")
	f.BoolVar(&o.checks.Coverage, "coverage", false, "list the branches that were never rendered")
}

func (o *options) reportFlags(f *pflag.FlagSet) {
	f.StringArrayVarP(&o.outputs, "output", "o", nil, "`FORMAT[=FILE]`: text short json sarif junit tap github gitlab")
	f.BoolVar(&o.fix, "fix", false, "apply the fixes, and report the rest")
	f.BoolVar(&o.diff, "diff", false, "print the fixes as a unified diff, and write nothing")
	f.BoolVar(&o.lsp, "lsp", false, "serve an editor, as a language server on stdin and stdout")
	f.BoolVar(&o.strict, "strict", false, "fail on warnings too")
	f.BoolVarP(&o.quiet, "quiet", "q", false, "print only errors")
	f.BoolVar(&o.verbose, "verbose", false, "print a line for each resource")
	f.BoolVar(&o.summary, "summary", false, "print the closing line with --quiet or short")
	f.BoolVar(&o.filter.WithSubcharts, "with-subcharts", false, "show the warnings of subcharts' own templates")
	f.StringVar(&o.baseline, "baseline", "", "fail only on what is not in `FILE`; records it if absent")
	f.BoolVar(&o.updateBaseline, "update-baseline", false, "record the baseline anew")
	f.StringVar(&o.config, "config", "", "`FILE` to read instead of .helm-validate.yaml")
	f.StringVar(&o.color, "color", "auto", "`WHEN`: auto, always or never")
	f.DurationVar(&o.timeout, "timeout", time.Minute, "give up on a render, or on --after, after this `TIME`")
}

func (o *options) postRenderFlags(f *pflag.FlagSet) {
	f.StringSliceVar((*[]string)(&o.filter.Allow), "allow", nil, "let `RULE[:KIND/NAME]` through, as a warning")
	f.BoolVar(&o.warnOnly, "warn-only", false, "report, and pass everything on")
	f.StringVar(&o.after, "after", "", "run the post-renderer `COMMAND` first")
	f.StringVar(&o.reportFile, "report-file", "", "also write the report to `FILE`")
}

func (o *options) unlistedFlags(f *pflag.FlagSet) {
	f.BoolVarP(&o.help, "help", "h", false, "")
	f.Bool("stdio", false, "") // which some editors add to a language server's command
	f.StringArrayVar(&o.values.SetString, "set-string", nil, "")
	f.StringArrayVar(&o.values.SetJSON, "set-json", nil, "")
	f.StringArrayVar(&o.values.SetFile, "set-file", nil, "")
	f.StringArrayVar(&o.values.SetLiteral, "set-literal", nil, "")
	f.BoolVar(&o.operation.ResetValues, "reset-values", false, "")
	f.BoolVar(&o.operation.ResetThenReuseValues, "reset-then-reuse-values", false, "")
	f.BoolVar(&o.operation.ForceConflicts, "force-conflicts", false, "")
	f.BoolVar(&o.operation.ForceReplace, "force-replace", false, "")
	f.BoolVar(&o.operation.SkipCRDs, "skip-crds", false, "")
	f.BoolVar(&o.operation.CreateNamespace, "create-namespace", false, "")
	f.StringVar(&o.remote.Repo, "repo", "", "")
	f.StringVar(&o.remote.Username, "username", "", "")
	f.StringVar(&o.remote.Password, "password", "", "")
	f.StringVar(&o.remote.CertFile, "cert-file", "", "")
	f.StringVar(&o.remote.KeyFile, "key-file", "", "")
	f.StringVar(&o.remote.CAFile, "ca-file", "", "")
	f.BoolVar(&o.remote.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "")
	f.BoolVar(&o.remote.PlainHTTP, "plain-http", false, "")
	f.BoolVar(&o.remote.PassCredentials, "pass-credentials", false, "")
	for _, name := range helmFlagNames {
		f.StringArray(name, nil, "")
	}
	f.Lookup("debug").NoOptDefVal, f.Lookup("kube-insecure-skip-tls-verify").NoOptDefVal = "true", "true"
}
