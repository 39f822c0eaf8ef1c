{{- with $kind := include "kube-proxy-exporter.monitorKind" . }}
{{- $ofPods := eq $kind "PodMonitor" }}
{{- $settings := ternary $.Values.prometheus.podMonitor $.Values.prometheus.monitor $ofPods }}
{{- $selector := ternary "podMonitorSelector" "serviceMonitorSelector" $ofPods }}
{{- $labels := include "kube-proxy-exporter.operatorLabels" (list $ $selector $settings.additionalLabels) | fromYaml -}}
apiVersion: monitoring.coreos.com/v1
kind: {{ $kind }}
metadata: {{- include "kube-proxy-exporter.metadata" (dict "root" $ "namespace" $settings.namespace "labels" $labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "kube-proxy-exporter.selectorLabels" $ | nindent 6 }}
  namespaceSelector:
    matchNames:
      - {{ include "kube-proxy-exporter.namespace" $ | quote }}
  {{- $options := pick $settings "podTargetLabels" "attachMetadata" "sampleLimit" }}
  {{- if $.Values.prometheus.nodeLabels }}
  {{- $_ := set $options "attachMetadata" (merge (dict "node" true) ($settings.attachMetadata | default dict)) }}
  {{- end }}
  {{- range $key, $value := $options }}
  {{- if $value }}
  {{- dict $key $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  {{ ternary "podMetricsEndpoints" "endpoints" $ofPods }}:
    {{- include "kube-proxy-exporter.endpoint" (dict "root" $ "settings" $settings "path" "/metrics" "job" "kube-proxy-exporter") | nindent 4 }}
    {{- if $.Values.kubeProxy.relay.enabled }}
    {{- include "kube-proxy-exporter.endpoint" (dict "root" $ "settings" $settings "path" "/metrics/kube-proxy" "job" $.Values.kubeProxy.relay.job) | nindent 4 }}
    {{- end }}
{{- end }}
