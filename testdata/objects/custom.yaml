apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stores.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Store, plural: stores, shortNames: [st]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Size, type: string, jsonPath: .spec.size}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size]
              x-kubernetes-validations: [{rule: self.min <= self.max, message: min is above max}]
              properties:
                size: {type: string, pattern: "^[0-9]+GiB$", maxLength: 10}
                min: {type: integer, default: 1, minimum: 0}
                max: {type: integer, default: 3}
                engine:
                  type: string
                  enum: [fast, safe]
                  x-kubernetes-validations: [{rule: self == oldSelf, message: engine is immutable}]
                since: {type: string, format: date-time}
                port: {x-kubernetes-int-or-string: true}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
                limits: {type: object, additionalProperties: {type: integer}}
                shelves:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, open: {type: boolean}}}
---
apiVersion: example.com/v1
kind: Store
metadata: {name: shop, labels: {app: shop}}
spec:
  size: 5GiB
  min: 2
  max: 4
  engine: fast
  since: "2026-01-31T12:00:00Z"
  port: web
  extra: {any: thing}
  limits: {a.b: 1}
  shelves: [{name: top, open: true}]
