apiVersion: v1
kind: Namespace
metadata: {name: shops, labels: {team: web}}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
spec: {podCIDRs: [192.0.2.0/24], taints: [{key: pool, value: web, effect: NoSchedule}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: shop}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes}
spec: {limits: [{type: Container, max: {cpu: 2}, min: {cpu: 10m}, default: {cpu: 1}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: most}
spec: {hard: {pods: 10, requests.cpu: 4}, scopes: [NotBestEffort]}
---
apiVersion: v1
kind: Event
metadata: {name: shop.1}
involvedObject: {kind: Pod, name: shop, namespace: default}
reason: Started
firstTimestamp: "2026-01-31T12:00:00Z"
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: shop.2}
eventTime: "2026-01-31T12:00:00.000000Z"
reportingController: example.com/shop
reportingInstance: one
action: Start
reason: Started
type: Normal
regarding: {kind: Pod, name: shop, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], resourceNames: [shop], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "shop:reader"}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
aggregationRule: {clusterRoleSelectors: [{matchLabels: {shop: reader}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: shop}, {apiGroup: rbac.authorization.k8s.io, kind: Group, name: staff}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: shop, namespace: default}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {sandbox: ready}}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: one, leaseDurationSeconds: 15, leaseTransitions: 0}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: shop}
spec:
  signerName: example.com/signer
  expirationSeconds: 3600
  usages: [client auth]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlISk1IRUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWMyaHZjREJaTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSApBMElBQklZeTh6anVSWndNTTJiZmNmdEEvZmoyRjNCcW5xSTl4Mk42Smk3VW9TL2wzell5SnY1bW52TG9ocUlWCkh1MHk4Y3ZidU1zYko3MFQ0eTlOdUxKcHFvbWdBREFLQmdncWhrak9QUVFEQWdOSUFEQkZBaUFOaFJSZFdOYjMKN0RkZlYvUDNtQ3M3UHdnbW1pcC9BdEdrcFRxZ0wyd3hMZ0loQUlUNFgrM3BrT2NVZjlGcjBVZTZKV3FKSmFCcQpYYVg1bG9BZXIyNUl5S1JFCi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: shop}
spec: {type: Limited, limited: {nominalConcurrencyShares: 10, limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: shop}
spec:
  matchingPrecedence: 900
  priorityLevelConfiguration: {name: shop}
  distinguisherMethod: {type: ByUser}
  rules: [{subjects: [{kind: Group, group: {name: staff}}], nonResourceRules: [{verbs: [get], nonResourceURLs: [/healthz]}]}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.com}
spec: {group: metrics.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10, insecureSkipTLSVerify: true, service: {name: shop, namespace: default, port: 443}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: shop}
webhooks:
  - name: check.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig: {service: {name: shop, namespace: default, path: /check, port: 443}}
    matchConditions: [{name: named, expression: has(object.metadata.name)}]
    rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [stores], scope: Namespaced}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: shop}
webhooks:
  - {name: fill.example.com, admissionReviewVersions: [v1], sideEffects: None, reinvocationPolicy: Never, clientConfig: {url: "https://shop.example/fill"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: small}
spec:
  matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]}
  validations: [{expression: object.spec.replicas < 9, reason: Invalid}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: small}
spec: {policyName: small, validationActions: [Deny], paramRef: {name: limits, parameterNotFoundAction: Allow}}
