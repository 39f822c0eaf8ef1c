{{- $settings := .Values.dashboards }}
{{- if $settings.enabled }}
{{- $alertSettings := include "kube-proxy-exporter.alertSettings" . | fromJson }}
{{- $constants := dict "cluster_label" $alertSettings.clusterLabel "runbook_url" $alertSettings.runbookUrl }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $name := base $path | trimSuffix ".json" | trimPrefix "kube-proxy-" }}
{{- $dashboard := $.Files.Get $path | fromJson }}
{{- range $variable := $dashboard.templating.list }}
{{- with get $constants $variable.name }}
{{- $_ := set $variable "query" . }}
{{- end }}
{{- end }}
{{- $labels := dict $settings.label (toString $settings.labelValue) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "kube-proxy-exporter.metadata" (dict "root" $ "suffix" (print "-dashboard-" $name) "namespace" $settings.namespace "labels" $labels "annotations" $settings.annotations) | nindent 2 }}
data:
  {{- /* The sidecar writes every ConfigMap's files into one folder, so the name has to be ours alone. */}}
  kube-proxy-exporter-{{ $name }}.json: {{ toRawJson $dashboard | quote }}
{{- end }}
{{- end }}
