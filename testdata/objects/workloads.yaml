# Valid objects, which the differential test changes field by field.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: default
  labels: {app: shop, example.com/tier: web}
  annotations: {example.com/note: text}
  finalizers: [example.com/keep]
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: 0a1b, controller: true}]
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 600
  revisionHistoryLimit: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}
  selector:
    matchLabels: {app: shop}
    matchExpressions: [{key: tier, operator: In, values: [web]}]
  template:
    metadata:
      labels: {app: shop, tier: web}
      annotations: {checksum/config: abc}
    spec:
      serviceAccountName: shop
      priorityClassName: high
      hostname: shop
      subdomain: shops
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      terminationGracePeriodSeconds: 20
      nodeSelector: {kubernetes.io/os: linux}
      imagePullSecrets: [{name: registry}]
      hostAliases: [{ip: 192.0.2.1, hostnames: [db.example]}]
      dnsConfig: {nameservers: [192.0.2.53], searches: [shop.example], options: [{name: ndots, value: "2"}]}
      tolerations: [{key: pool, operator: Equal, value: web, effect: NoExecute, tolerationSeconds: 30}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: shop}}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, podAffinityTerm: {topologyKey: host, namespaces: [default], labelSelector: {matchLabels: {app: shop}}}}
      securityContext:
        runAsUser: 1000
        fsGroup: 2000
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups: [3000]
        seccompProfile: {type: RuntimeDefault}
        sysctls: [{name: net.core.somaxconn, value: "1024"}]
      initContainers:
        - {name: wait, image: "registry.example/wait:1", command: [sleep], args: ["1"]}
      containers:
        - name: app
          image: registry.example/shop:1
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: File
          ports:
            - {name: web, containerPort: 8080, protocol: TCP}
            - {name: stats, containerPort: 9090, hostPort: 9090}
          env:
            - {name: MODE, value: fast}
            - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
            - {name: KEY, valueFrom: {secretKeyRef: {name: shop, key: token}}}
            - {name: SIZE, valueFrom: {configMapKeyRef: {name: shop, key: size, optional: true}}}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
          envFrom: [{prefix: APP_, configMapRef: {name: shop}}, {secretRef: {name: shop}}]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: 1, memory: 128Mi, example.com/card: 1}
          livenessProbe:
            httpGet: {path: /live, port: web, scheme: HTTP, httpHeaders: [{name: Accept, value: text}]}
            periodSeconds: 10
            successThreshold: 1
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 3}
          startupProbe: {grpc: {port: 9090}, failureThreshold: 30}
          lifecycle: {preStop: {exec: {command: [stop]}}}
          securityContext:
            runAsGroup: 1000
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: conf, mountPath: /conf, subPath: app, readOnly: true}
            - {name: scratch, mountPath: /tmp, mountPropagation: None}
      volumes:
        - {name: conf, configMap: {name: shop, defaultMode: 0644, items: [{key: size, path: size.txt, mode: 0600}]}}
        - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
        - {name: keys, secret: {secretName: shop}}
        - {name: data, persistentVolumeClaim: {claimName: data}}
        - {name: logs, hostPath: {path: /var/log, type: Directory}}
        - {name: share, nfs: {server: files.example, path: /share}}
        - {name: vault, csi: {driver: vault.example.com}}
        - name: mixed
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
              - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  replicas: 1
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {note: text}}
    spec:
      restartPolicy: Always
      containers:
        - name: db
          image: registry.example/db:1
          ports: [{containerPort: 5432}]
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data, labels: {app: db}}
      spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      containers: [{name: agent, image: "registry.example/agent:1", securityContext: {privileged: true}, ports: [{containerPort: 9100, hostPort: 9100}]}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: web}
spec:
  replicas: 1
  selector: {app: web}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: web-1}
revision: 1
data: {spec: {}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  backoffLimit: 2
  completions: 2
  parallelism: 1
  completionMode: Indexed
  ttlSecondsAfterFinished: 60
  activeDeadlineSeconds: 300
  podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {containerName: run, operator: In, values: [42]}}]}
  template: {spec: {restartPolicy: Never, containers: [{name: run, image: migrate}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  jobTemplate:
    metadata: {labels: {app: report}}
    spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: run, image: report}]}}}
---
apiVersion: v1
kind: Pod
metadata: {generateName: probe-, labels: {app: probe}}
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 60
  nodeName: node-1
  os: {name: linux}
  containers: [{name: probe, image: probe, resources: {limits: {memory: 1Gi}}}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: probe}
template: {spec: {containers: [{name: probe, image: probe}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 1
  maxReplicas: 5
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: Pods, pods: {metric: {name: queue}, target: {type: AverageValue, averageValue: "10"}}}
  behavior: {scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Max, policies: [{type: Percent, value: 50, periodSeconds: 30}]}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: db}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, minReplicas: 1, maxReplicas: 3, targetCPUUtilizationPercentage: 80}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: shop}}}
