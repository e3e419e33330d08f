replicaCount: 1
storage: 8Gi
