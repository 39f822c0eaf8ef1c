{{- define "kube-proxy-exporter.name" -}}
{{ .Values.nameOverride | default "kube-proxy-exporter" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kube-proxy-exporter.fullname" -}}
{{- $name := include "kube-proxy-exporter.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kube-proxy-exporter.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{- define "kube-proxy-exporter.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (ternary (include "kube-proxy-exporter.fullname" .) "default" .Values.serviceAccount.create) }}
{{- end }}

{{- define "kube-proxy-exporter.image" -}}
{{- $image := .Values.image }}
{{- $name := list (.Values.global.imageRegistry | default $image.registry | trimAll "/") $image.repository | compact | join "/" }}
{{- $name }}:{{ $image.tag | default .Chart.AppVersion }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "kube-proxy-exporter.selectorLabels" -}}
app.kubernetes.io/name: {{ include "kube-proxy-exporter.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes the root context and further labels. */}}
{{- define "kube-proxy-exporter.labels" -}}
{{- $root := first . }}
{{- $standard := dict
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service
  "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") }}
{{- $selector := include "kube-proxy-exporter.selectorLabels" $root | fromYaml }}
{{- merge $selector (last . | default dict) ($root.Values.commonLabels | default dict) $standard | toYaml }}
{{- end }}

{{/* Takes `root`, and optionally a name `suffix`, a `namespace`, `labels` and `annotations`. */}}
{{- define "kube-proxy-exporter.metadata" -}}
name: {{ printf "%s%s" (include "kube-proxy-exporter.fullname" .root) (.suffix | default "") | quote }}
namespace: {{ .namespace | default (include "kube-proxy-exporter.namespace" .root) | quote }}
labels: {{- include "kube-proxy-exporter.labels" (list .root .labels) | nindent 2 }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
