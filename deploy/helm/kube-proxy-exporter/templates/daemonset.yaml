{{- range $pool, $values := include "kube-proxy-exporter.valuesByPool" . | fromJson }}
{{- with dict "Values" $values "Release" $.Release "Chart" $.Chart "Files" $.Files }}
{{- $poolLabels := ternary dict (dict "kube-proxy-exporter/pool" $pool) (empty $pool) }}
{{- $webConfigSecret := include "kube-proxy-exporter.webConfigSecret" . }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- with include "kube-proxy-exporter.webConfig" . }}
{{- /* The exporter reloads the file, but turns a protection off only when it restarts. */}}
{{- $_ := set $annotations "checksum/web-config" (sha256sum .) }}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "kube-proxy-exporter.metadata" (dict "root" . "suffix" (ternary "" (print "-" $pool) (empty $pool)) "labels" $poolLabels "annotations" .Values.daemonsetAnnotations) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "kube-proxy-exporter.selectorLabels" . | nindent 6 }}
      {{- with $poolLabels }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
  revisionHistoryLimit: {{ int .Values.revisionHistoryLimit }}
  updateStrategy:
    type: {{ .Values.updateStrategy.type }}
    {{- if eq .Values.updateStrategy.type "RollingUpdate" }}
    rollingUpdate: {{- toYaml .Values.updateStrategy.rollingUpdate | nindent 6 }}
    {{- end }}
  template:
    metadata:
      labels: {{- include "kube-proxy-exporter.labels" (list . (merge dict $poolLabels (.Values.podLabels | default dict))) | nindent 8 }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      hostNetwork: true
      # The node's own resolver: cluster DNS depends on kube-proxy.
      dnsPolicy: Default
      enableServiceLinks: false
      serviceAccountName: {{ include "kube-proxy-exporter.serviceAccountName" . | quote }}
      automountServiceAccountToken: {{ not (empty (include "kube-proxy-exporter.usesApi" .)) }}
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      securityContext: {{- include "kube-proxy-exporter.podSecurityContext" . | nindent 8 }}
      {{- with pick .Values "priorityClassName" "nodeSelector" "affinity" "tolerations" "dnsConfig" }}
      {{- range $key, $value := . }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- end }}
      {{- with concat (.Values.global.imagePullSecrets | default list) (.Values.imagePullSecrets | default list) }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ if kindIs "map" . }}{{ quote .name }}{{ else }}{{ quote . }}{{ end }}
        {{- end }}
      {{- end }}
      containers:
        - name: kube-proxy-exporter
          image: {{ include "kube-proxy-exporter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "kube-proxy-exporter.args" . | nindent 12 }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
            {{- range $name, $value := .Values.env }}
            - name: {{ quote $name }}
              value: {{ kindIs "float64" $value | ternary (toJson $value) $value | quote }}
            {{- end }}
          ports:
            - name: {{ .Values.service.portName }}
              containerPort: {{ int .Values.service.port }}
              protocol: TCP
          livenessProbe: {{- include "kube-proxy-exporter.probe" (list . "/-/healthy" .Values.livenessProbe) | nindent 12 }}
          readinessProbe: {{- include "kube-proxy-exporter.probe" (list . "/-/ready" .Values.readinessProbe) | nindent 12 }}
          resources: {{- include "kube-proxy-exporter.resources" . | nindent 12 }}
          securityContext: {{- include "kube-proxy-exporter.containerSecurityContext" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: socket
              mountPath: /run/kube-proxy-exporter
            {{- if $webConfigSecret }}
            - name: web-config
              mountPath: /etc/kube-proxy-exporter/web
              readOnly: true
            {{- end }}
            {{- if .Values.tlsSecret.enabled }}
            - name: tls
              mountPath: /etc/kube-proxy-exporter/tls
              readOnly: true
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: socket
          emptyDir:
            medium: Memory
            sizeLimit: 1Mi
        {{- with $webConfigSecret }}
        - name: web-config
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- if .Values.tlsSecret.enabled }}
        - name: tls
          secret:
            secretName: {{ quote .Values.tlsSecret.secretName }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
