storage: 20Gi
