port: 8080
nodeSelector: {}
