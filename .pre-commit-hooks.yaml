# One changed helper can break any template, so the hooks check whole charts: those that
# args names.
- id: helm-validate
  name: helm validate
  description: Builds helm-validate, which takes minutes the first time.
  language: golang
  entry: helm-validate
  args: [.]
  pass_filenames: false
  files: \.(ya?ml|tpl|json)$
- id: helm-validate-plugin
  name: helm validate
  description: Uses the installed Helm plugin.
  language: system
  entry: helm validate
  args: [.]
  pass_filenames: false
  files: \.(ya?ml|tpl|json)$
