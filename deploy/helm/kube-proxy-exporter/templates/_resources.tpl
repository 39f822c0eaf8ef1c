{{/* The bytes in a Kubernetes quantity such as 320Mi, or in one of the exporter's sizes such as 64MiB. */}}
{{- define "kube-proxy-exporter.bytes" -}}
{{- $size := toString . | lower }}
{{- $unit := regexFind "[kmgtp]i?b?$" $size }}
{{- $bytes := trimSuffix $unit $size | float64 }}
{{- range get (dict "k" 1 "m" 2 "g" 3 "t" 4 "p" 5) (trunc 1 $unit) | int | until }}
{{- $bytes = mulf $bytes (contains "i" $unit | ternary 1024 1000) }}
{{- end }}
{{- int64 $bytes }}
{{- end }}

{{- define "kube-proxy-exporter.resources" -}}
{{- $values := .Values }}
{{- $resources := $values.resources | default (ternary $values.defaultResources.withAudit $values.defaultResources.withoutAudit $values.audit.enabled) }}
{{- $limit := (($resources).limits).memory }}
{{- /* As in the exporter, the last flag wins, and a flag wins over the environment. */}}
{{- $flag := regexFindAll "--audit\\.memory-budget[= ]\\S+" (join " " $values.extraArgs) -1 | last | default "" }}
{{- $budget := regexFind "[^= ]*$" $flag | default $values.audit.memoryBudget | default ($values.env).KUBE_PROXY_EXPORTER_AUDIT_MEMORY_BUDGET }}
{{- if and $values.audit.enabled $budget (not (regexMatch "^(?i)[0-9]+(\\.[0-9]+)?[kmg]i?b?$" (toString $budget))) }}
{{- fail (printf "the audit's memory budget must be a size such as 64MiB or 128MB, not %s" (quote $budget)) }}
{{- end }}
{{- if and $values.audit.enabled $budget $limit }}
{{- if ge (include "kube-proxy-exporter.bytes" $budget | int64) (include "kube-proxy-exporter.bytes" $limit | int64) }}
{{- $where := empty $values.pool | ternary "" (printf " in the pool %s" $values.pool) }}
{{- fail (printf "the audit's memory budget of %v%s does not fit the memory limit of %v, so the pod would be killed before the budget protects it: raise resources.limits.memory, or lower audit.memoryBudget" $budget $where $limit) }}
{{- end }}
{{- end }}
{{- toYaml $resources }}
{{- end }}
