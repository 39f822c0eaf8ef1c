{{- $settings := .Values.dashboards }}
{{- if $settings.enabled }}
{{- $clusterLabel := (include "kube-proxy-exporter.alertSettings" . | fromJson).clusterLabel }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $name := base $path | trimSuffix ".json" | trimPrefix "kube-proxy-" }}
{{- $dashboard := $.Files.Get $path | fromJson }}
{{- range $dashboard.templating.list }}
{{- if eq .name "cluster_label" }}
{{- $_ := set . "query" $clusterLabel }}
{{- range concat (list .current) (.options | default list) | compact }}
{{- $_ := mergeOverwrite . (dict "text" $clusterLabel "value" $clusterLabel) }}
{{- end }}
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
