apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: app
          image: registry.example/shop:{{ .Values.image.tag }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-worker
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - name: worker
          image: registry.example/worker:1
          volumeMounts:
            - {name: settings, mountPath: /etc/shop}
      volumes:
        - name: settings
          configMap: {name: shop}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  shop.ini: |
    [log]
    format = json
    level = {{ .Values.logLevel }}
{{- if .Values.cache.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: shop-cache
spec:
  type: ExternalName
  externalName: cache.example
{{- end }}
