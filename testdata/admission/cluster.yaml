# What TestAdmissionAgainstServer puts into its cluster. The namespace default is used too.
{apiVersion: v1, kind: Namespace, metadata: {name: baseline, labels: {pod-security.kubernetes.io/enforce: baseline, team: pay}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: restricted, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: pinned
  labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.21, team: web}
---
apiVersion: v1
kind: Namespace
metadata:
  name: warned
  labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}
---
{apiVersion: v1, kind: Namespace, metadata: {name: limited, labels: {team: pay, stage: prod}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: governed, labels: {team: web, stage: prod}}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits, namespace: limited}
spec:
  limits:
    - type: Container
      min: {memory: 16Mi}
      max: {cpu: "2", memory: 1Gi}
      default: {cpu: 500m, memory: 256Mi}
      defaultRequest: {cpu: 200m, memory: 64Mi}
      maxLimitRequestRatio: {cpu: "5"}
    - {type: Pod, max: {memory: 1Gi}}
    - {type: PersistentVolumeClaim, min: {storage: 100Mi}, max: {storage: 10Gi}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 6}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: registries, namespace: default, labels: {rule: images}}, data: {allowed: "registry.example/,mirror.example/"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: stricter, namespace: default, labels: {rule: images}}, data: {allowed: registry.example/}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: sizes, namespace: governed}, data: {most: 5Gi}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shelves.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: Shelf, plural: shelves}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer}, depth: {type: integer, default: 3}}}
---
# A default of a CRD.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: shelves}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [shop.example], apiVersions: ["*"], operations: ["*"], resources: [shelves]}]}
  validations: [{expression: object.spec.size * object.spec.depth < 20}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: shelves}, spec: {policyName: shelves, validationActions: [Deny]}}
---
# Variables, parameters by a selector, and two kinds.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: images}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  variables:
    - {name: pod, expression: "object.kind == 'Pod' ? object.spec : object.spec.template.spec"}
    - {name: containers, expression: "variables.pod.containers + variables.pod.?initContainers.orValue([])"}
  validations:
    - expression: variables.containers.all(c, params.data.allowed.split(',').exists(r, c.image.startsWith(r)))
      messageExpression: "'images must come from ' + params.data.allowed"
    - expression: variables.containers.all(c, c.imagePullPolicy == 'IfNotPresent')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: images}
spec:
  policyName: images
  validationActions: [Deny]
  paramRef: {namespace: default, selector: {matchLabels: {rule: images}}, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {stage: prod}}}
---
# A parameter with no namespace, a match condition, a default, and a binding for each action.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  paramKind: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass}
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]}
  matchConditions: [{name: rolling, expression: "object.spec.strategy.type == 'RollingUpdate'"}]
  validations:
    - expression: object.spec.replicas <= params.value
    - expression: oldObject == null || object.spec.replicas >= oldObject.spec.replicas
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny]
  paramRef: {name: high, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
    objectSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas-elsewhere}
spec: {policyName: replicas, validationActions: [Warn, Audit], paramRef: {name: high, parameterNotFoundAction: Allow}}
---
# A parameter in the object's own namespace, which one of them lacks.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: sizes}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [persistentvolumeclaims]}]}
  validations: [{expression: "quantity(object.spec.resources.requests.storage).compareTo(quantity(params.data.most)) <= 0"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: sizes}
spec:
  policyName: sizes
  validationActions: [Deny]
  paramRef: {name: sizes, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {team: web}}}
---
# Any kind but one, the namespace's labels, and an expression that fails to run and is ignored.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: team}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"], scope: Namespaced}]
    excludeResourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [services]}]
  validations: [{expression: object.metadata.labels.team == namespaceObject.metadata.labels.team}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: team}, spec: {policyName: team, validationActions: [Deny]}}
---
# Another version of the same resource.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: scaling}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [autoscaling], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [horizontalpodautoscalers]}]}
  validations: [{expression: object.spec.targetCPUUtilizationPercentage <= 80}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: scaling}, spec: {policyName: scaling, validationActions: [Deny]}}
---
# The requests and limits that a LimitRange fills in, and an expression that fails to run and refuses.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: memory}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: "object.spec.containers.all(c, c.resources.limits.memory != '512Mi')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: memory}
spec:
  policyName: memory
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {stage: prod}}}
---
# The request itself. This comes last, so the test waits for it to be in force.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: services}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [services]}]}
  validations:
    - expression: object.spec.type == 'ClusterIP' || request.namespace == 'governed'
    - expression: object.spec.ports.all(p, p.protocol == 'TCP') || request.operation == 'UPDATE'
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: services}, spec: {policyName: services, validationActions: [Deny]}}
