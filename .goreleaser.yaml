version: 2
project_name: helm-validate
builds:
  - binary: bin/helm-validate
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -gcflags=all=-dwarf=false]
    tags: [kustomize_disable_go_plugin_support]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  # Helm installs a plugin from a gzipped tar on every system.
  - formats: [tgz]
    name_template: "helm-validate_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [plugin.yaml, plugin.complete, postrenderer/plugin.yaml, scripts/install, README.md]
checksum:
  name_template: checksums.txt
signs:
  # With no HELM_VALIDATE_SIGNER the script does nothing.
  - cmd: scripts/sign
    args: ["${artifact}"]
    signature: '{{ if isEnvSet "HELM_VALIDATE_SIGNER" }}${artifact}.prov{{ end }}'
    artifacts: archive
