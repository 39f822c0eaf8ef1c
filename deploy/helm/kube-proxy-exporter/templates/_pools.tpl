{{/* Takes an affinity and a requirement, and gives JSON. The terms are alternatives, so each gets the requirement. */}}
{{- define "kube-proxy-exporter.narrowedAffinity" -}}
{{- $affinity := first . | default dict | deepCopy }}
{{- $nodeAffinity := $affinity.nodeAffinity | default dict }}
{{- $terms := ($nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution).nodeSelectorTerms | default (list dict) }}
{{- range $terms }}
{{- $_ := set . "matchExpressions" (append (.matchExpressions | default list) (last $)) }}
{{- end }}
{{- $_ := set $nodeAffinity "requiredDuringSchedulingIgnoredDuringExecution" (dict "nodeSelectorTerms" $terms) }}
{{- set $affinity "nodeAffinity" $nodeAffinity | toJson }}
{{- end }}

{{/*
The values of each DaemonSet as JSON, by pool. The main one has the empty name. In them, audit.enabled and probes.enabled
are true or false.
A node has one value of poolLabel, and each value belongs to one DaemonSet, so no node gets two pods.
*/}}
{{- define "kube-proxy-exporter.valuesByPool" -}}
{{- $main := toJson .Values | fromJson }}
{{- $result := dict "" $main }}
{{- $owners := dict }}
{{- range $name, $pool := $main.pools }}
{{- $pool = $pool | default dict }}
{{- if not $main.poolLabel }}
{{- fail "pools needs poolLabel: the node label that tells the pools apart, such as eks.amazonaws.com/nodegroup" }}
{{- end }}
{{- $labelValues := $pool.labelValues | default (list $name) }}
{{- range $labelValues }}
{{- if hasKey $owners . }}
{{- fail (printf "the pools %s and %s both claim the nodes with %s=%s" (get $owners .) $name $main.poolLabel .) }}
{{- end }}
{{- $_ := set $owners . $name }}
{{- end }}
{{- $values := mergeOverwrite (omit $main "pools" | toJson | fromJson) (omit $pool "extraArgs" "resources") }}
{{- $_ := set $values "pool" $name }}
{{- $_ := set $values "resources" ($pool.resources | default $main.resources) }}
{{- $_ := set $values "extraArgs" (concat ($main.extraArgs | default list) ($pool.extraArgs | default list)) }}
{{- $requirement := dict "key" $main.poolLabel "operator" "In" "values" $labelValues }}
{{- $_ := set $values "affinity" (include "kube-proxy-exporter.narrowedAffinity" (list $main.affinity $requirement) | fromJson) }}
{{- $_ := set $result $name $values }}
{{- end }}
{{- with keys $owners | sortAlpha }}
{{- $requirement := dict "key" $main.poolLabel "operator" "NotIn" "values" . }}
{{- $_ := set $main "affinity" (include "kube-proxy-exporter.narrowedAffinity" (list $main.affinity $requirement) | fromJson) }}
{{- end }}
{{- range $values := $result }}
{{- $whyOff := include "kube-proxy-exporter.whyNoAudit" (list $values $) }}
{{- $_ := set $values.audit "enabled" (empty $whyOff) }}
{{- $_ := set $values.audit "whyOff" $whyOff }}
{{- /* The key is absent after --reuse-values from a chart that had no probes. */}}
{{- $_ := set $values "probes" (dict "enabled" (ne (toString ($values.probes).enabled) "false")) }}
{{- end }}
{{- toJson $result }}
{{- end }}
