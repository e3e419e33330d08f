port: 8443
nodeSelector:
  env: prod
