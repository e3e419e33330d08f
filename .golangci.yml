version: "2"
run:
  timeout: 45m
linters:
  default: standard
  enable: [depguard, errorlint, lll, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  disable: [govet] # .ci/run runs go vet itself
  exclusions:
    presets: [std-error-handling]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    # The layers of docs/architecture.md. Each rule denies the module, and then allows the layers below.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["**/internal/base/**", "!$test"]
          deny: &module
            - pkg: helm-validate/
              desc: a package may import only the layers below it; see docs/architecture.md
          allow: [helm-validate/internal/base/]
        renderer:
          list-mode: lax
          files: ["**/renderer/**", "**/internal/chartindex/**", "**/internal/helmsdk/**", "!$test"]
          deny: *module
          allow: [helm-validate/internal/base/, helm-validate/internal/chartindex, helm-validate/internal/helmsdk]
        validate:
          list-mode: lax
          files: ["**/validate/**", "!$test"]
          deny: *module
          allow: [helm-validate/internal/base/, helm-validate/validate]
        shared-types:
          list-mode: lax
          files: ["**/internal/applier/**", "**/internal/cluster/**", "**/internal/finding/**", "!$test"]
          deny: *module
          allow: [helm-validate/internal/base/, helm-validate/renderer, helm-validate/validate]
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - { pkg: helm-validate/internal/source, desc: the engine does not know where a job came from }
            - { pkg: helm-validate/internal/config, desc: the engine reads no settings }
            - { pkg: helm-validate/internal/jobs, desc: the engine checks one job }
            - { pkg: helm-validate/internal/report, desc: the engine prints nothing }
            - { pkg: helm-validate/internal/fix, desc: the engine writes no files }
        source:
          list-mode: lax
          files: ["**/internal/source/**", "!$test"]
          deny:
            - { pkg: helm-validate/internal/config, desc: a source reads no settings }
            - { pkg: helm-validate/internal/jobs, desc: the planner calls the sources }
            - { pkg: helm-validate/internal/report, desc: a source prints nothing }
        front-ends:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/lsp/**", "!$test"]
          deny:
            - { pkg: helm-validate/internal/cli, desc: nothing imports a front end }
            - { pkg: helm-validate/internal/lsp, desc: nothing imports a front end }
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
