{{- $account := include "dagspec-operator.serviceAccountName" . -}}
{{- $clusterName := include "dagspec-operator.clusterName" . -}}
{{- $webhookName := include "dagspec-operator.webhookName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "dagspec-operator.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterName }}
  labels: {{- include "dagspec-operator.labels" . | nindent 4 }}
rules:
  - apiGroups: [dagspec.dev]
    resources: [dagspecs, dagtargets]
    verbs: [list, watch]
  # A DagSpec itself is patched only for its finalizer and one annotation.
  - apiGroups: [dagspec.dev]
    resources: [dagspecs, dagspecs/status, dagtargets/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # Tells a deleted CRD from a deleted DagSpec.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [dagspecs.dagspec.dev]
    verbs: [get]
  {{- if .Values.webhook.enabled }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $webhookName }}]
    verbs: [get, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $clusterName }}
  labels: {{- include "dagspec-operator.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $clusterName }} }
subjects:
  - { kind: ServiceAccount, name: {{ $account }}, namespace: {{ .Release.Namespace | quote }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "dagspec-operator.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
  {{- if .Values.webhook.enabled }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $webhookName }}]
    verbs: [get, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "dagspec-operator.metadata" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "dagspec-operator.fullname" . }} }
subjects:
  - { kind: ServiceAccount, name: {{ $account }}, namespace: {{ .Release.Namespace | quote }} }
