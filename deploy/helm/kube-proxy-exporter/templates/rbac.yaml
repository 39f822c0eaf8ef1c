{{- /* Takes `root`, a name `suffix`, one list of `rules`, and a `namespace` unless the role is for the whole cluster. */}}
{{- define "kube-proxy-exporter.role" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := include "kube-proxy-exporter.metadata" . | fromYaml }}
{{- if not .namespace }}
{{- $_ := unset $metadata "namespace" }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $metadata.name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "kube-proxy-exporter.serviceAccountName" .root | quote }}
    namespace: {{ include "kube-proxy-exporter.namespace" .root | quote }}
{{- end }}

{{- if .Values.rbac.create }}
{{- $used := dict }}
{{- range $values := include "kube-proxy-exporter.valuesByPool" . | fromJson }}
{{- range $feature := list "audit" "nodeCondition" "events" }}
{{- if dig $feature "enabled" false $values }}
{{- $_ := set $used $feature true }}
{{- end }}
{{- end }}
{{- if and $values.audit.enabled $values.probes.enabled }}
{{- $_ := set $used "leases" true }}
{{- end }}
{{- end }}

{{- if $used.audit }}
{{- include "kube-proxy-exporter.role" (dict "root" . "rules" (list
  (dict "apiGroups" (list "") "resources" (list "services" "nodes") "verbs" (list "get" "list" "watch"))
  (dict "apiGroups" (list "discovery.k8s.io") "resources" (list "endpointslices") "verbs" (list "list" "watch")))) }}
{{- end }}
{{- if $used.leases }}
{{- include "kube-proxy-exporter.role" (dict "root" . "suffix" "-leases" "namespace" "kube-node-lease" "rules" (list
  (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "get")))) }}
{{- end }}
{{- if $used.nodeCondition }}
{{- include "kube-proxy-exporter.role" (dict "root" . "suffix" "-node-condition" "rules" (list
  (dict "apiGroups" (list "") "resources" (list "nodes/status") "verbs" (list "patch")))) }}
{{- end }}
{{- if $used.events }}
{{- /* A Node has no namespace, and Kubernetes keeps the Events of such objects in `default`. */}}
{{- include "kube-proxy-exporter.role" (dict "root" . "suffix" "-events" "namespace" "default" "rules" (list
  (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create")))) }}
{{- end }}
{{- end }}
