{{- $settings := .Values.prometheusRule }}
{{- if include "kube-proxy-exporter.wants" (list . "v1/PrometheusRule" $settings.enabled) }}
{{- $labels := include "kube-proxy-exporter.operatorLabels" (list . "ruleSelector" $settings.additionalLabels) | fromYaml -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "kube-proxy-exporter.metadata" (dict "root" . "namespace" $settings.namespace "labels" $labels) | nindent 2 }}
spec:
  groups: {{- include "kube-proxy-exporter.ruleGroups" . | nindent 4 }}
{{- end }}
