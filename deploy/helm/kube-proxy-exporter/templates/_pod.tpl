{{/* The web config that the chart writes, as YAML. */}}
{{- define "kube-proxy-exporter.webConfig" -}}
{{- $config := dict }}
{{- with .Values.tlsSecret }}
{{- if .enabled }}
{{- $folder := "/etc/kube-proxy-exporter/tls/" }}
{{- $tls := dict "cert_file" (print $folder .certItem) "key_file" (print $folder .keyItem) }}
{{- if .caItem }}
{{- $tls = merge $tls (dict "client_ca_file" (print $folder .caItem) "client_auth_type" "RequireAndVerifyClientCert") }}
{{- end }}
{{- $config = dict "tls_server_config" $tls }}
{{- end }}
{{- end }}
{{- $config = mergeOverwrite $config (deepCopy (.Values.webConfig | default dict)) }}
{{- if and $config .Values.webConfigSecret }}
{{- fail "webConfigSecret replaces webConfig and tlsSecret: set only one of them" }}
{{- end }}
{{- with $config }}{{ toYaml . }}{{ end }}
{{- end }}

{{/* The name of the Secret that holds the web config, if there is one. */}}
{{- define "kube-proxy-exporter.webConfigSecret" -}}
{{- if include "kube-proxy-exporter.webConfig" . }}
{{- include "kube-proxy-exporter.fullname" . }}-web
{{- else }}
{{- .Values.webConfigSecret }}
{{- end }}
{{- end }}

{{/* Not empty if the pod needs a token. */}}
{{- define "kube-proxy-exporter.usesApi" -}}
{{- if or .Values.audit.enabled (.Values.nodeCondition).enabled (.Values.events).enabled }}yes{{ end }}
{{- end }}

{{- define "kube-proxy-exporter.args" -}}
{{- $values := .Values }}
{{- if and $values.unprivileged $values.audit.enabled }}
{{- fail "audit.enabled reads the kernel's rules, which takes NET_ADMIN: it cannot be combined with unprivileged" }}
{{- end }}
{{- /* The brackets are for an IPv6 node, and do no harm on an IPv4 one. They also keep an empty NODE_IP from meaning every address. */ -}}
- --web.listen-address={{ ternary "" "[$(NODE_IP)]" $values.service.listenOnAllInterfaces }}:{{ int $values.service.port }}
- --web.socket=/run/kube-proxy-exporter/exporter.sock
{{- if include "kube-proxy-exporter.webConfigSecret" . }}
- --web.config.file=/etc/kube-proxy-exporter/web/web-config.yaml
{{- end }}
{{- /* YAML reads a bare yes or no as a boolean. */}}
{{- $expected := toString $values.kubeProxy.expected }}
- --kube-proxy.expected={{ get (dict "true" "yes" "false" "no") $expected | default $expected }}
{{- $runbookUrl := (include "kube-proxy-exporter.alertSettings" . | fromJson).runbookUrl }}
{{- if regexMatch "^https?://" $runbookUrl }}
- {{ print "--web.runbook-url=" $runbookUrl | quote }}
{{- end }}
{{- if ($values.nodeCondition).enabled }}
- --kubernetes.node-condition
{{- end }}
{{- if ($values.events).enabled }}
- --kubernetes.events
{{- end }}
{{- if and $values.audit.apiServer (include "kube-proxy-exporter.usesApi" .) }}
- {{ print "--kubernetes.api-server=" $values.audit.apiServer | quote }}
{{- end }}
{{- if $values.kubeProxy.relay.enabled }}
- --kube-proxy.relay
{{- end }}
{{- $collectors := .Files.Get "files/collectors.yaml" | fromYaml }}
{{- $off := ternary $collectors.needCapabilities list $values.unprivileged }}
{{- if $values.audit.enabled }}
{{- range $key, $flag := dict "interval" "audit.interval" "grace" "audit.grace" "memoryBudget" "audit.memory-budget" }}
{{- with get $values.audit $key }}
- {{ printf "--%s=%s" $flag . | quote }}
{{- end }}
{{- end }}
{{- else }}
{{- $off = concat $off (list "audit" "udp_flows") }}
{{- end }}
{{- if not $values.probes.enabled }}
{{- $off = append $off "probes" }}
{{- end }}
{{- range uniq $off }}
- --no-collector.{{ . }}
{{- end }}
{{- range $values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{- define "kube-proxy-exporter.podSecurityContext" -}}
{{- /* A capability that is granted to a user other than root is not effective. */}}
{{- $id := ternary 65534 0 .Values.unprivileged }}
{{- $context := dict "runAsUser" $id "runAsGroup" $id "runAsNonRoot" .Values.unprivileged "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- mergeOverwrite $context (.Values.securityContext | default dict) | toYaml }}
{{- end }}

{{- define "kube-proxy-exporter.containerSecurityContext" -}}
{{- $capabilities := dict "drop" (list "ALL") }}
{{- if not .Values.unprivileged }}
{{- $_ := set $capabilities "add" (.Files.Get "files/collectors.yaml" | fromYaml).capabilities }}
{{- end }}
{{- $context := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" $capabilities }}
{{- mergeOverwrite $context (.Values.containerSecurityContext | default dict) | toYaml }}
{{- end }}

{{/* Takes the root context, the path to ask for, and the timings. */}}
{{- define "kube-proxy-exporter.probe" -}}
{{- $root := index . 0 }}
{{- $values := $root.Values }}
{{- $byHand := or (contains "--web.config.file" (join " " $values.extraArgs)) (hasKey ($values.env | default dict) "KUBE_PROXY_EXPORTER_WEB_CONFIG_FILE") }}
{{- /* No host is named: a pod that started before its node had an address relies on the probe moving there. */}}
{{- /* kubelet has no client certificate and no password. */}}
{{- if or $byHand (include "kube-proxy-exporter.webConfigSecret" $root) -}}
tcpSocket:
  port: {{ $values.service.portName }}
{{- else -}}
httpGet:
  path: {{ index . 1 }}
  port: {{ $values.service.portName }}
{{- end }}
{{- with index . 2 }}
{{ toYaml . }}
{{- end }}
{{- end }}
