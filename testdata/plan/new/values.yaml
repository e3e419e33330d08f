image:
  tag: 1.9.0
logLevel: debug
cache:
  enabled: false
