# Each object of TestAdmissionAgainstServer is one of these with a few of its changes. A change
# sets the field at a JSON pointer, and null removes it. Each Pod is tried in a Deployment too.
- resource: pods
  weight: 12
  object:
    apiVersion: v1
    kind: Pod
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      initContainers:
        - {name: init, image: "registry.example/init:1", securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
      containers:
        - name: app
          image: registry.example/app:1
          resources: {limits: {memory: 128Mi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  changes:
    - /metadata/labels/team: pay
    - /metadata/annotations/container.apparmor.security.beta.kubernetes.io~1app: unconfined
    - /spec/hostNetwork: true
    - /spec/hostPID: true
    - /spec/hostIPC: false
    - /spec/priorityClassName: high
    - /spec/priorityClassName: system-node-critical
    - /spec/priorityClassName: low
    - /spec/runtimeClassName: sandbox
    - /spec/securityContext: null
    - /spec/securityContext/runAsNonRoot: false
    - /spec/securityContext/runAsUser: 0
    - /spec/securityContext/runAsUser: 1000
    - /spec/securityContext/seccompProfile: {type: Unconfined}
    - /spec/securityContext/seLinuxOptions: {type: container_engine_t}
    - /spec/securityContext/seLinuxOptions: {user: root}
    - /spec/securityContext/sysctls: [{name: net.ipv4.tcp_rmem, value: "1"}]
    - /spec/securityContext/sysctls: [{name: net.core.somaxconn, value: "1"}]
    - /spec/volumes: [{name: data}]
    - /spec/volumes: [{name: data, hostPath: {path: /data}}]
    - /spec/volumes: [{name: data, nfs: {server: files, path: /data}}]
    - /spec/initContainers: null
    - /spec/initContainers: [{name: init, image: "mirror.example/init:1"}]
    - /spec/containers/0/image: registry.example/app:latest
    - /spec/containers/0/image: other.example/app:1
    - /spec/containers/0/ports: [{containerPort: 80}]
    - /spec/containers/0/ports: [{containerPort: 80, hostPort: 80}]
    - /spec/containers/0/livenessProbe: {tcpSocket: {host: db, port: 80}}
    - /spec/containers/0/securityContext: null
    - /spec/containers/0/securityContext: {privileged: true}
    - /spec/containers/0/securityContext/allowPrivilegeEscalation: true
    - /spec/containers/0/securityContext/runAsNonRoot: true
    - /spec/containers/0/securityContext/capabilities: {drop: [NET_RAW]}
    - /spec/containers/0/securityContext/capabilities/add: [NET_BIND_SERVICE]
    - /spec/containers/0/securityContext/capabilities/add: [CHOWN]
    - /spec/containers/0/securityContext/capabilities/add: [NET_ADMIN]
    - /spec/containers/0/resources: null
    - /spec/containers/0/resources: {limits: {memory: 512Mi}}
    - /spec/containers/0/resources: {limits: {memory: 2Gi}}
    - /spec/containers/0/resources: {requests: {memory: 8Mi}}
    - /spec/containers/0/resources: {requests: {cpu: "1"}}
    - /spec/containers/0/resources: {requests: {cpu: 100m}, limits: {cpu: "1"}}
    - /spec/containers/0/resources: {requests: {cpu: "1"}, limits: {cpu: "2", memory: 1Gi}}
    - /spec/containers: [{name: app, image: "registry.example/app:1", resources: {limits: {memory: 1Gi}}}, {name: side, image: "registry.example/side:1"}]
- resource: deployments
  weight: 4
  updates: true
  object:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      replicas: 2
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers:
            - name: app
              image: registry.example/app:1
              resources: {limits: {memory: 128Mi}}
              securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
  changes:
    - /metadata/labels/team: web
    - /metadata/labels/exempt: "yes"
    - /spec/replicas: null
    - /spec/replicas: 6
    - /spec/replicas: 7
    - /spec/template/metadata/labels/tier: front
- resource: persistentvolumeclaims
  weight: 2
  object: {apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  changes:
    - /metadata/labels/team: web
    - /spec/resources/requests/storage: 10Mi
    - /spec/resources/requests/storage: 8Gi
    - /spec/resources/requests/storage: 1Ti
- resource: services
  weight: 2
  updates: true
  object: {apiVersion: v1, kind: Service, spec: {ports: [{name: web, port: 80}]}}
  changes:
    - /metadata/labels/team: nobody
    - /spec/type: NodePort
    - /spec/ports: [{name: dns, port: 53, protocol: UDP}]
- resource: horizontalpodautoscalers
  weight: 1
  object: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}}
  changes:
    - /spec/metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
    - /spec/metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 90}}}]
    - /spec/metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}]
- resource: shelves
  weight: 1
  updates: true
  object: {apiVersion: shop.example/v1, kind: Shelf, spec: {size: 2}}
  changes:
    - /spec/size: 7
    - /spec/size: null
    - /spec/depth: 1
