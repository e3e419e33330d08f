# Helm 4 takes only a plugin of this type as a post-renderer, and a plugin has one type.
# scripts/install links this folder beside the main plugin.
apiVersion: v1
type: postrenderer/v1
name: helm-validate
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/helm-validate
