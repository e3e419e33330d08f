# A valid value for each field that charts commonly fill from their values. Maps have two
# entries, because with only one, wrong indentation can still give valid YAML.

# Any object
annotations: {sample: one, sample.example/note: two}
labels: {sample: one, sample.example/tier: two}
matchLabels: {sample: one}
namespace: sample

# Pods
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: sample, operator: Exists}]}]
containers: [{name: sample, image: "registry.example/sample:1"}]
initContainers: [{name: sample-init, image: "registry.example/sample:1"}]
dnsConfig: {nameservers: [192.0.2.1], searches: [sample.example]}
dnsPolicy: ClusterFirst
hostAliases: [{ip: 192.0.2.1, hostnames: [sample.example]}]
imagePullSecrets: [{name: sample}]
nodeSelector: {sample: one, sample.example/pool: two}
restartPolicy: Always
securityContext: {runAsNonRoot: true, runAsUser: 1000}
terminationGracePeriodSeconds: 30
tolerations: [{key: sample, operator: Exists}]
topologySpreadConstraints: [{maxSkew: 1, topologyKey: sample, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {sample: one}}}]
volumes: [{name: sample, emptyDir: {}}]
automountServiceAccountToken: true
hostNetwork: true

# Containers
args: [--sample]
command: [sample]
env: [{name: SAMPLE, value: one}]
envFrom: [{configMapRef: {name: sample}}]
image: "registry.example/sample:1"
imagePullPolicy: IfNotPresent
lifecycle: {preStop: {exec: {command: [sample]}}}
livenessProbe: &probe {exec: {command: [sample]}, periodSeconds: 10}
readinessProbe: *probe
startupProbe: *probe
resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
resources: {limits: {memory: 128Mi}, requests: {memory: 128Mi}}
volumeMounts: [{name: sample, mountPath: /sample}]
mountPath: /sample
cpu: 100m
memory: 128Mi
containerPort: 8181
protocol: TCP

# Workloads
minReadySeconds: 1
revisionHistoryLimit: 2
strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
updateStrategy: {type: RollingUpdate}

# Services and Ingresses
clusterIP: 10.96.0.99
externalIPs: [192.0.2.1]
externalName: sample.example
externalTrafficPolicy: Cluster
internalTrafficPolicy: Cluster
ipFamilies: [IPv4]
ipFamilyPolicy: SingleStack
loadBalancerClass: sample.example/balancer
loadBalancerIP: 192.0.2.1
loadBalancerSourceRanges: [192.0.2.0/24]
nodePort: 30181
port: 8181
targetPort: 8181
sessionAffinity: None
host: sample.example
path: /sample
pathType: Prefix
tls: [{secretName: sample, hosts: [sample.example]}]

# Others
accessModes: [ReadWriteOnce]
storage: 1Gi
behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
egress: [{ports: [{port: 8181}]}]
ingress: [{ports: [{port: 8181}]}]
maxUnavailable: 1
minAvailable: 1
podDisruptionBudget: {maxUnavailable: 1}
unhealthyPodEvictionPolicy: AlwaysAllow
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
