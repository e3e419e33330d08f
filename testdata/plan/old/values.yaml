image:
  tag: 1.8.0
logLevel: info
cache:
  enabled: true
