name: validate
version: 0.1.0
usage: find what Kubernetes will refuse in an install or upgrade
description: |-
  Checks a chart, an upgrade or a GitOps repository, and names the template line
  or the value to edit. Also a post-renderer: helm-validate.
command: $HELM_PLUGIN_DIR/bin/helm-validate
hooks:
  install: sh "$HELM_PLUGIN_DIR/scripts/install"
  update: sh "$HELM_PLUGIN_DIR/scripts/install"
  # Helm removes the plugin's folder first, so this cannot be a script. It takes away the
  # links that scripts/install made.
  delete: |-
    rm -f "$(dirname "$HELM_PLUGIN_DIR")/helm-validate-postrenderer"
    for link in "$HOME/.local/bin/helm-validate" "$HOME/bin/helm-validate"; do
      if [ "$(readlink "$link")" = "$HELM_PLUGIN_DIR/bin/helm-validate" ]; then rm "$link"; fi
    done
