package e2e

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"helm-validate/internal/finding"
	"helm-validate/internal/lab"
)

// TestOperations compares our predictions with real installs and upgrades. It runs the cases in
// testdata/operations, whose README explains them, and the scripts in testdata/script/cluster. It then
// checks in the server's audit log that we sent only reads and dry runs.
func TestOperations(t *testing.T) {
	flags, requests := lab.Audit(t)
	cluster := lab.RequireCluster(t, lab.ServerVersions[34], flags...)
	tools := lab.Kubernetes(lab.ServerVersions[34]).Require(t)
	files, _ := filepath.Glob("testdata/operations/*.txtar")
	for _, helm := range helms {
		programs := helm.Require(t)
		t.Run(helm.Name, func(t *testing.T) {
			for _, file := range files {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
					t.Parallel()
					newSandbox(t, helm, cluster.Kubeconfig).runOperation(file)
				})
			}
			testscript.Run(t, helmParams("testdata/script/cluster", helm, func(env *testscript.Env) error {
				addToPath(env, tools)
				addToPath(env, programs)
				env.Setenv("KUBECONFIG", cluster.Kubeconfig)
				env.Setenv("HELM_NAMESPACE", strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")+"-"+helm.Name)
				return installPlugin(env, filepath.Join(programs, "helm"))
			}))
		})
	}
	tried := 0
	for _, r := range requests() {
		if r.UserAgent != "helm-validate" || r.Verb == "get" || r.Verb == "list" {
			continue
		} else if address, _ := url.Parse(r.RequestURI); address.Query().Get("dryRun") != "All" {
			t.Errorf("we sent %s %s", r.Verb, r.RequestURI)
		}
		tried++
	}
	if tried == 0 {
		t.Error("the audit log has none of our dry runs")
	}
}

// A sandbox is one version of Helm, with a new namespace and a working folder.
type sandbox struct {
	testing.TB
	helm                          lab.Kit
	folder, namespace, kubeconfig string
}

func newSandbox(t testing.TB, helm lab.Kit, kubeconfig string) sandbox {
	d := sandbox{t, helm, t.TempDir(), "t" + strings.ToLower(rand.Text()[:8]), kubeconfig}
	plugin := "{apiVersion: v1, type: postrenderer/v1, name: helm-validate, version: 0.0.0, runtime: subprocess, " +
		"runtimeConfig: {platformCommand: [{command: %q}]}}"
	if helm.Name == lab.Helm4.Name {
		d.write(txtar.File{Name: ".plugins/helm-validate/plugin.yaml", Data: fmt.Appendf(nil, plugin, program)})
	}
	d.must("kubectl", "create", "namespace", d.namespace)
	return d
}

func (d sandbox) write(files ...txtar.File) {
	must(d, txtar.Write(&txtar.Archive{Files: files}, d.folder))
}

// call runs a program in the sandbox's folder and namespace.
func (d sandbox) call(name string, arguments ...string) (stdout, stderr string, status int) {
	path := map[string]string{
		"helm":    filepath.Join(d.helm.Require(d), "helm"),
		"kubectl": filepath.Join(lab.Kubernetes(lab.ServerVersions[34]).Require(d), "kubectl"),
	}
	var output, complaint bytes.Buffer
	command := exec.Command(cmp.Or(path[name], program), append(slices.Clip(arguments), "--namespace", d.namespace)...)
	command.Dir, command.Stdout, command.Stderr = d.folder, &output, &complaint
	command.Env = environment("HOME="+d.folder, "KUBECONFIG="+d.kubeconfig,
		"HELM_PLUGINS="+filepath.Join(d.folder, ".plugins"), "PATH="+filepath.Dir(program))
	if err := command.Run(); command.ProcessState == nil {
		d.Fatal(err)
	}
	return output.String(), coverageClash.ReplaceAllString(complaint.String(), ""), command.ProcessState.ExitCode()
}

// coverageClash matches what Go's runtime prints if two programs that were built with -cover start at the same instant.
// They then pick the same name for a temporary file.
var coverageClash = regexp.MustCompile(`(?m)^error: coverage meta-data emit failed: .*\n`)

func (d sandbox) must(name string, arguments ...string) string {
	d.Helper()
	stdout, stderr, status := d.call(name, arguments...)
	if status != 0 {
		d.Fatalf("%s %v: %s", name, arguments, stderr)
	}
	return stdout
}

// applyAsOther applies a file, if the case has it, as a field manager that is not Helm.
func (d sandbox) applyAsOther(file string) {
	if _, err := os.Stat(filepath.Join(d.folder, file)); err != nil {
		return
	}
	applied := d.must("kubectl", "apply", "--server-side", "--force-conflicts", "--field-manager", "other",
		"--filename", file, "--output", "name")
	for name := range strings.FieldsSeq(applied) {
		if strings.HasPrefix(name, "customresourcedefinition.") {
			d.must("kubectl", "wait", "--for=condition=Established", name)
		}
	}
	if strings.Contains(applied, "validatingadmissionpolicy") {
		d.awaitPolicies()
	}
}

// probePolicy is an admission policy, with its binding, that refuses to create the ConfigMap called NAME.
const probePolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [NAME]}
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}
`

// awaitPolicies waits until the admission policies that exist now are in effect. No status field shows when a policy
// takes effect, but the server loads all policies together, so the existing policies are in effect once a newly created
// one is.
func (d sandbox) awaitPolicies() {
	name := "probe-" + strings.ToLower(rand.Text()[:8])
	d.write(txtar.File{Name: name + ".yaml", Data: []byte(strings.ReplaceAll(probePolicy, "NAME", name))})
	d.must("kubectl", "create", "-f", name+".yaml")
	defer d.must("kubectl", "delete", "-f", name+".yaml")
	if !eventually(func() bool {
		_, stderr, _ := d.call("kubectl", "create", "configmap", name, "--dry-run=server")
		return strings.Contains(stderr, "ValidatingAdmissionPolicy '"+name)
	}) {
		d.Fatal("the admission policies did not take effect")
	}
}

var operationLine = regexp.MustCompile(
	`(?m)^(run|before|verb|helm3|helm4|only|needs|saved|place|warn|says|allow|race): (.*)$`)

func (d sandbox) runOperation(file string) {
	archive, header := txtar.Parse([]byte(strings.ReplaceAll(read(d, file), "$NS", d.namespace))), map[string]string{}
	for _, line := range operationLine.FindAllStringSubmatch(string(archive.Comment), -1) {
		header[line[1]] = line[2]
	}
	if header[d.helm.Name] == "skip" {
		return
	}
	d.write(archive.Files...)
	defer d.call("kubectl", "delete", "services", "--all", "--wait=false") // to free their node ports
	d.applyAsOther("cluster.yaml")
	verb, offline := "install", []string{"--kube-version", lab.ServerVersions[34]}
	if header["before"] != "" {
		d.must("helm", strings.Fields("install shop "+header["before"])...)
		d.write(txtar.File{Name: "installed.yaml", Data: []byte(d.must("helm", "get", "manifest", "shop"))})
		verb, offline = "upgrade", append(offline, "--upgrade-from", "installed.yaml")
	}
	d.applyAsOther("drift.yaml")

	refused := header[d.helm.Name] == "refused"
	if header["only"] != "gate" {
		if header["needs"] != "cluster" {
			d.predict(header["run"], refused, offline...)
		}
		d.expect(d.predict(header["run"], refused, "--cluster"), refused, header)
		if header["saved"] == "same" {
			d.must("helm-validate", "--save-cluster", "saved.yaml")
			report := d.predict(header["run"], refused, append(offline, "--cluster-file", "saved.yaml")...)
			d.expect(report, refused, header)
		}
	}
	command := strings.Fields(cmp.Or(header["verb"], verb) + " shop " + header["run"])
	guarded := append(slices.Clip(command), "--post-renderer", "helm-validate")
	if header["allow"] != "" {
		guarded = append(guarded, d.expectAdvice(guarded, strings.Fields(header["allow"]))...)
	}
	_, said, status := d.call("helm", guarded...)
	if race := header["race"]; race != "" && strings.Contains(said, race) && strings.Contains(said, "no errors in") {
		d.awaitUpgrade(header["run"])
		return
	}
	history, _, _ := d.call("helm", "history", "shop", "--output", "json")
	if strings.Contains(history, `"status":"failed"`) {
		d.Fatalf("the post-renderer let a release fail half way:\n%s", said)
	} else if !refused && status != 0 {
		d.Fatalf("a good operation was stopped:\n%s", said)
	} else if refused {
		if strings.Contains(said, "would not have failed") {
			d.Errorf("the post-renderer says that Helm would accept it:\n%s", said)
		}
		if _, _, status := d.call("helm", command...); status == 0 {
			d.Fatal("the case says that Helm refuses it, and Helm does not")
		}
	}
}

// awaitUpgrade repeats an operation until Helm succeeds. The server's admission plugins read from a cache, so they may
// refuse an object that depends on one that Helm has created a moment before.
func (d sandbox) awaitUpgrade(run string) {
	var said string
	if !eventually(func() bool {
		var status int
		_, said, status = d.call("helm", strings.Fields("upgrade shop "+run)...)
		return status == 0
	}) {
		d.Fatalf("the case says that Helm accepts it, and Helm does not:\n%s", said)
	}
}

// expectAdvice runs a Helm command that the post-renderer must stop, although Helm would accept it. It returns the
// flags that the report advises, which must be exactly the expected values of --allow.
func (d sandbox) expectAdvice(command, allowances []string) []string {
	_, said, status := d.call("helm", command...)
	advice := regexp.MustCompile(`--post-renderer-args --allow=(\S+)`).FindAllStringSubmatch(said, -1)
	var flags, advised []string
	for _, match := range advice {
		flags, advised = append(flags, strings.Fields(match[0])...), append(advised, match[1])
	}
	slices.Sort(advised)
	slices.Sort(allowances)
	if status == 0 || !slices.Equal(advised, allowances) {
		d.Fatalf("want it stopped, with the advice to allow %v:\n%s", allowances, said)
	}
	return flags
}

func (d sandbox) predict(run string, refused bool, flags ...string) (report finding.Report) {
	stdout, stderr, _ := d.call("helm-validate", slices.Concat(strings.Fields(run), flags,
		[]string{"--name", "shop", "--helm-version", strings.TrimPrefix(d.helm.Name, "helm"), "--output", "json"})...)
	if err := json.Unmarshal([]byte(stdout), &report); err != nil || refused != (report.Summary.Errors > 0) {
		d.Errorf("with %v, want refused to be %t:\n%s%s", flags, refused, stdout, stderr)
	}
	return report
}

// expect checks a report against a case's header. A refused operation must have one error, at the given place. An
// accepted operation must have a warning with the given word, if the header has one.
func (d sandbox) expect(report finding.Report, refused bool, header map[string]string) {
	place, warning := header["place"], header["warn"]
	at := func(l finding.Location) bool { return strings.HasSuffix(fmt.Sprintf("%s:%d", l.File, l.Line), place) }
	fits := func(f finding.Finding) bool {
		if refused {
			return f.Severity == finding.Error && (at(f.Location) || at(f.Value.Location)) &&
				strings.Contains(f.Message, header["says"])
		}
		return strings.Contains(strings.ToLower(f.Message), warning)
	}
	if (refused || warning != "") && !slices.ContainsFunc(report.Findings, fits) || report.Summary.Errors > 1 {
		d.Errorf("want %q %q, and one error at most; got %+v", place, warning, report.Findings)
	}
}
