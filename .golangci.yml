version: "2"
run:
  timeout: 45m
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  disable: [govet] # .ci/run runs go vet itself
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
