# Generated: do not edit. See docs/install.md.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: kube-proxy-exporter
  namespace: kube-system
  labels:
    app.kubernetes.io/instance: kube-proxy-exporter
    app.kubernetes.io/name: kube-proxy-exporter
    app.kubernetes.io/version: 0.1.0
    release: kube-prometheus-stack
spec:
  groups:
    - name: kube-proxy-exporter
      rules:
        - expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              up{job="kube-proxy-exporter"},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
          record: node:kube_proxy_exporter_up:max
        - expr: last_over_time(node:kube_proxy_exporter_up:max[15m]) unless node:kube_proxy_exporter_up:max == 1
          record: node:kube_proxy_exporter_up:unseen
        - expr: count by (cluster) (node:kube_proxy_exporter_up:max)
          record: cluster:kube_proxy_exporter_up:count
        - expr: |-
            topk by (cluster, node, instance, check) (
              1,
              max by (cluster, node, instance, check, reason, severity) (label_replace(label_replace(
                kube_proxy_check_reason{job="kube-proxy-exporter"},
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
              or on (cluster, node, instance, check) max by (cluster, node, instance, check) (label_replace(label_replace(
                kube_proxy_check_failing{job="kube-proxy-exporter"} == 1,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
              or on (cluster, node, instance, check) (
                0 * (node_check:kube_proxy_check_failing:held or on (cluster, node, instance, check) last_over_time(node_check:kube_proxy_check_failing:held[5m]))
                unless on (cluster, node, instance, check) max by (cluster, node, instance, check) (label_replace(label_replace(
                  kube_proxy_check_failing{job="kube-proxy-exporter"} == 0 and on (check) last_over_time(node_check:kube_proxy_check_failing:held[5m]),
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
                and on (cluster, node, instance) (
                  node:kube_proxy_exporter_up:max or node:kube_proxy_exporter_up:unseen
                  or max by (cluster, node, instance) (label_replace(label_replace(
                    kube_proxy_check_unknown{job="kube-proxy-exporter"} == 1,
                    "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                  ))
                )
              )
            )
          record: node_check:kube_proxy_check_failing:held
        - expr: |-
            max by (cluster, node, instance, service_name, problem) (label_replace(label_replace(
              kube_proxy_dataplane_drifted_service{job="kube-proxy-exporter"},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              (node_service:kube_proxy_dataplane_drifted_service:held or on (cluster, node, instance) last_over_time(node_service:kube_proxy_dataplane_drifted_service:held[5m]))
              and on (cluster, node, instance) node_check:kube_proxy_check_failing:held{check="dataplane_drift"}
            )
          record: node_service:kube_proxy_dataplane_drifted_service:held
        - expr: |-
            max by (cluster, node, instance, origin, services, obstacle) (label_replace(label_replace(
              kube_proxy_service_path_blocked_services{job="kube-proxy-exporter"},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              (node_origin:kube_proxy_service_path_blocked_services:held or on (cluster, node, instance) last_over_time(node_origin:kube_proxy_service_path_blocked_services:held[5m]))
              and on (cluster, node, instance) node_check:kube_proxy_check_failing:held{check="service_path_blocked"}
            )
          record: node_origin:kube_proxy_service_path_blocked_services:held
        - expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              sum without (ip_family) (kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds{job="kube-proxy-exporter"}),
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
          record: node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum
        - alert: KubeProxyAddressCaptured
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq $labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}. The node talks to itself instead. Take the address off that Service.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: A Service has taken the API server's or the gateway's address.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="address_captured", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="address_captured", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyAddressCaptured", alertstate="firing", degree=""}
            )
          for: 1m
          keep_firing_for: 5m
          labels:
            fault: KubeProxyAddressCaptured
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyAddressCaptured
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq $labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}. The node talks to itself instead. Take the address off that Service.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: A Service has taken the API server's or the gateway's address.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="address_captured", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="address_captured", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyAddressCaptured", alertstate="firing", degree="mild"}
            )
          for: 1m
          keep_firing_for: 5m
          labels:
            degree: mild
            fault: KubeProxyAddressCaptured
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyNotResponding
          annotations:
            description: "kube-proxy on {{ or $labels.node $labels.instance }} is down: {{ if eq $labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq $labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq $labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}. Unless another dataplane serves them, Services there keep their old rules and no longer follow changes.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy is down.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyNotResponding", alertstate="firing", degree=""}
            )
            or on (cluster, node, instance) (
              topk by (cluster, node, instance) (1, max_over_time(node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity!~"warning|info"}[90s]) == 1)
              and on (cluster, node, instance) max by (cluster, node, instance) (label_replace(label_replace(
                resets(kube_proxy_check_failing{check="kube_proxy_down", job="kube-proxy-exporter"}[8m]) >= 2,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          for: 5m
          keep_firing_for: 5m
          labels:
            fault: KubeProxyNotResponding
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyNotResponding
          annotations:
            description: "kube-proxy on {{ or $labels.node $labels.instance }} is down: {{ if eq $labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq $labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq $labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}. Unless another dataplane serves them, Services there keep their old rules and no longer follow changes.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy is down.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyNotResponding", alertstate="firing", degree="mild"}
            )
          for: 5m
          keep_firing_for: 5m
          labels:
            degree: mild
            fault: KubeProxyNotResponding
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyAPIUnreachable
          annotations:
            description: 'kube-proxy on {{ or $labels.node $labels.instance }} cannot read from the API server: {{ if eq $labels.reason "connection_error" }}its connections fail{{ else if eq $labels.reason "unauthorized" }}its credentials are rejected (401){{ else if eq $labels.reason "forbidden" }}it lacks permission (403){{ else if eq $labels.reason "not_found" }}it asks for an API that is not served (404), which points to version skew{{ else if eq $labels.reason "throttled" }}its requests are throttled (429) and none gets through{{ else if eq $labels.reason "server_error" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}. It calls itself healthy, and serves an old view of Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: kube-proxy cannot read from the API server.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="api_unreachable", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="api_unreachable", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyAPIUnreachable", alertstate="firing", degree=""}
            )
          for: 2m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyAPIUnreachable
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyAPIUnreachable
          annotations:
            description: 'kube-proxy on {{ or $labels.node $labels.instance }} cannot read from the API server: {{ if eq $labels.reason "connection_error" }}its connections fail{{ else if eq $labels.reason "unauthorized" }}its credentials are rejected (401){{ else if eq $labels.reason "forbidden" }}it lacks permission (403){{ else if eq $labels.reason "not_found" }}it asks for an API that is not served (404), which points to version skew{{ else if eq $labels.reason "throttled" }}its requests are throttled (429) and none gets through{{ else if eq $labels.reason "server_error" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}. It calls itself healthy, and serves an old view of Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: kube-proxy cannot read from the API server.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="api_unreachable", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="api_unreachable", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyAPIUnreachable", alertstate="firing", degree="mild"}
            )
          for: 2m
          keep_firing_for: 3m
          labels:
            degree: mild
            fault: KubeProxyAPIUnreachable
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyNodeNameMismatch
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq $labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq $labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}. It does not recognise this node's pods, so Services with a Local traffic policy fail there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy has the wrong node name.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyNodeNameMismatch", alertstate="firing", degree=""}
            )
          for: 3m
          keep_firing_for: 5m
          labels:
            fault: KubeProxyNodeNameMismatch
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyNodeNameMismatch
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq $labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq $labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}. It does not recognise this node's pods, so Services with a Local traffic policy fail there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy has the wrong node name.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyNodeNameMismatch", alertstate="firing", degree="mild"}
            )
          for: 3m
          keep_firing_for: 5m
          labels:
            degree: mild
            fault: KubeProxyNodeNameMismatch
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyIPSetWrongType
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}. kube-proxy programs no Service of that family until the set is destroyed.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: One of kube-proxy's ipsets has the wrong type.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyIPSetWrongType", alertstate="firing", degree=""}
            )
          for: 2m
          keep_firing_for: 5m
          labels:
            fault: KubeProxyIPSetWrongType
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyIPSetWrongType
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}. kube-proxy programs no Service of that family until the set is destroyed.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: One of kube-proxy's ipsets has the wrong type.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyIPSetWrongType", alertstate="firing", degree="mild"}
            )
          for: 2m
          keep_firing_for: 5m
          labels:
            degree: mild
            fault: KubeProxyIPSetWrongType
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyIPSetFull
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}. New Services do not work there, though kube-proxy calls its syncs good.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: One of kube-proxy's ipsets is full.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="ipset_full", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="ipset_full", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyIPSetFull", alertstate="firing", degree=""}
            )
          for: 2m
          keep_firing_for: 5m
          labels:
            fault: KubeProxyIPSetFull
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyIPSetFull
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}. New Services do not work there, though kube-proxy calls its syncs good.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: One of kube-proxy's ipsets is full.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="ipset_full", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="ipset_full", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyIPSetFull", alertstate="firing", degree="mild"}
            )
          for: 2m
          keep_firing_for: 5m
          labels:
            degree: mild
            fault: KubeProxyIPSetFull
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxySyncFailing
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq $labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}. Service changes do not reach the kernel. kube-proxy's log has the tool's own error.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy's syncs fail.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="sync_failing", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="sync_failing", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxySyncFailing", alertstate="firing", degree=""}
            )
          for: 3m
          keep_firing_for: 5m
          labels:
            fault: KubeProxySyncFailing
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxySyncFailing
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq $labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}. Service changes do not reach the kernel. kube-proxy's log has the tool's own error.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy's syncs fail.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="sync_failing", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="sync_failing", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxySyncFailing", alertstate="firing", degree="mild"}
            )
          for: 3m
          keep_firing_for: 5m
          labels:
            degree: mild
            fault: KubeProxySyncFailing
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxySyncStale
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq $labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq $labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}. Traffic may go to pods that are gone. Look for a hanging or failing tool in kube-proxy's log.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy's rules are out of date.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="sync_stale", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="sync_stale", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxySyncStale", alertstate="firing", degree=""}
            )
          for: 4m
          keep_firing_for: 4m
          labels:
            fault: KubeProxySyncStale
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxySyncStale
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq $labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq $labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}. Traffic may go to pods that are gone. Look for a hanging or failing tool in kube-proxy's log.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: kube-proxy's rules are out of date.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="sync_stale", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="sync_stale", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxySyncStale", alertstate="firing", degree="mild"}
            )
          for: 4m
          keep_firing_for: 4m
          labels:
            degree: mild
            fault: KubeProxySyncStale
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyRulesMissing
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq $labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq $labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq $labels.reason \"no_services\" }}no Service is programmed{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}. Unless another dataplane serves them, Services fail there. The exporter's report on that node gives the fix.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: Something removed kube-proxy's rules.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="rules_missing", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="rules_missing", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyRulesMissing", alertstate="firing", degree=""}
            )
          for: 2m
          keep_firing_for: 4m
          labels:
            fault: KubeProxyRulesMissing
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyRulesMissing
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq $labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq $labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq $labels.reason \"no_services\" }}no Service is programmed{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}. Unless another dataplane serves them, Services fail there. The exporter's report on that node gives the fix.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: Something removed kube-proxy's rules.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="rules_missing", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="rules_missing", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyRulesMissing", alertstate="firing", degree="mild"}
            )
          for: 2m
          keep_firing_for: 4m
          labels:
            degree: mild
            fault: KubeProxyRulesMissing
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyDataplaneDrift
          annotations:
            description: "{{ with printf `node_service:kube_proxy_dataplane_drifted_service:held{cluster=%q, node=%q, instance=%q}` $labels.cluster $labels.node $labels.instance | query | sortByLabel \"service_name\" }}{{ range $index, $_ := . }}{{ if $index }}, {{ end }}{{ .Labels.service_name }} {{ if eq .Labels.problem \"no_backends\" }}has no backends{{ else if eq .Labels.problem \"missing_frontend\" }}is not programmed{{ else if eq .Labels.problem \"stale_backend\" }}leads to a wrong backend{{ else if eq .Labels.problem \"missing_backend\" }}lacks a backend{{ else if eq .Labels.problem \"load_balancer_open\" }}leaves its load balancer open{{ else if eq .Labels.problem \"allowed_source_blocked\" }}blocks allowed clients{{ else if eq .Labels.problem \"wrong_masquerade\" }}is masqueraded wrongly{{ else if eq .Labels.problem \"missing_hairpin\" }}lacks a hairpin rule{{ else if eq .Labels.problem \"missing_pod_bypass\" }}applies its external Local policy to pods{{ else if eq .Labels.problem \"wrong_affinity\" }}has the wrong session affinity{{ else if eq .Labels.problem \"leftover_frontend\" }}is still programmed at an old address{{ else }}differs{{ end }}{{ end }} on {{ or $labels.node $labels.instance }}.{{ else }}In the kernel, {{ if eq $labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq $labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq $labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq $labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq $labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq $labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq $labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq $labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq $labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq $labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq $labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }} on {{ or $labels.node $labels.instance }}.{{ end }} Connections from this node to those Services can fail, reach the wrong pods or get past source ranges.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: The kernel's Service rules differ from what the API server says.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyDataplaneDrift", alertstate="firing", degree=""}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyDataplaneDrift
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyDataplaneDrift
          annotations:
            description: "{{ with printf `node_service:kube_proxy_dataplane_drifted_service:held{cluster=%q, node=%q, instance=%q}` $labels.cluster $labels.node $labels.instance | query | sortByLabel \"service_name\" }}{{ range $index, $_ := . }}{{ if $index }}, {{ end }}{{ .Labels.service_name }} {{ if eq .Labels.problem \"no_backends\" }}has no backends{{ else if eq .Labels.problem \"missing_frontend\" }}is not programmed{{ else if eq .Labels.problem \"stale_backend\" }}leads to a wrong backend{{ else if eq .Labels.problem \"missing_backend\" }}lacks a backend{{ else if eq .Labels.problem \"load_balancer_open\" }}leaves its load balancer open{{ else if eq .Labels.problem \"allowed_source_blocked\" }}blocks allowed clients{{ else if eq .Labels.problem \"wrong_masquerade\" }}is masqueraded wrongly{{ else if eq .Labels.problem \"missing_hairpin\" }}lacks a hairpin rule{{ else if eq .Labels.problem \"missing_pod_bypass\" }}applies its external Local policy to pods{{ else if eq .Labels.problem \"wrong_affinity\" }}has the wrong session affinity{{ else if eq .Labels.problem \"leftover_frontend\" }}is still programmed at an old address{{ else }}differs{{ end }}{{ end }} on {{ or $labels.node $labels.instance }}.{{ else }}In the kernel, {{ if eq $labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq $labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq $labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq $labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq $labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq $labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq $labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq $labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq $labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq $labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq $labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }} on {{ or $labels.node $labels.instance }}.{{ end }} Connections from this node to those Services can fail, reach the wrong pods or get past source ranges.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: The kernel's Service rules differ from what the API server says.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyDataplaneDrift", alertstate="firing", degree="mild"}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            degree: mild
            fault: KubeProxyDataplaneDrift
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxySysctlWrong
          annotations:
            description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "net.ipv4.ip_forward" }}net.ipv4.ip_forward is not 1{{ else if eq $labels.reason "net.ipv6.conf.all.forwarding" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-iptables" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-ip6tables" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq $labels.reason "net.ipv4.vs.conntrack" }}net.ipv4.vs.conntrack is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_nodest_conn" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_quiescent_template" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq $labels.reason "net.ipv4.vs.conn_reuse_mode" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq $labels.reason "net.ipv4.ip_local_port_range" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}. Service traffic needs it, and kube-proxy will not set it while it runs.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: A sysctl that Service traffic needs is wrong.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxySysctlWrong", alertstate="firing", degree=""}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxySysctlWrong
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxySysctlWrong
          annotations:
            description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "net.ipv4.ip_forward" }}net.ipv4.ip_forward is not 1{{ else if eq $labels.reason "net.ipv6.conf.all.forwarding" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-iptables" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-ip6tables" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq $labels.reason "net.ipv4.vs.conntrack" }}net.ipv4.vs.conntrack is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_nodest_conn" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_quiescent_template" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq $labels.reason "net.ipv4.vs.conn_reuse_mode" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq $labels.reason "net.ipv4.ip_local_port_range" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}. Service traffic needs it, and kube-proxy will not set it while it runs.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: A sysctl that Service traffic needs is wrong.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxySysctlWrong", alertstate="firing", degree="mild"}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            degree: mild
            fault: KubeProxySysctlWrong
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyServicePathBlocked
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq $labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq $labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq $labels.reason \"route\" }}connections to Services have no working route{{ else if eq $labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq $labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq $labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq $labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}.{{ range printf `node_origin:kube_proxy_service_path_blocked_services:held{cluster=%q, node=%q, instance=%q}` $labels.cluster $labels.node $labels.instance | query | sortByLabel \"origin\" }} {{ .Labels.services }} cannot be reached from {{ if eq .Labels.origin \"node\" }}the node itself{{ else if eq .Labels.origin \"pod\" }}the node's pods{{ else if eq .Labels.origin \"outside\" }}clients outside{{ else if eq .Labels.origin \"hairpin\" }}its own pod{{ else }}this node{{ end }}. {{ .Labels.obstacle }}{{ end }} New connections on that path fail. Restarting kube-proxy does not remove what others have put there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: A rule, route or link on the node blocks connections to Services.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyServicePathBlocked", alertstate="firing", degree=""}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyServicePathBlocked
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyServicePathBlocked
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq $labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq $labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq $labels.reason \"route\" }}connections to Services have no working route{{ else if eq $labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq $labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq $labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq $labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}.{{ range printf `node_origin:kube_proxy_service_path_blocked_services:held{cluster=%q, node=%q, instance=%q}` $labels.cluster $labels.node $labels.instance | query | sortByLabel \"origin\" }} {{ .Labels.services }} cannot be reached from {{ if eq .Labels.origin \"node\" }}the node itself{{ else if eq .Labels.origin \"pod\" }}the node's pods{{ else if eq .Labels.origin \"outside\" }}clients outside{{ else if eq .Labels.origin \"hairpin\" }}its own pod{{ else }}this node{{ end }}. {{ .Labels.obstacle }}{{ end }} New connections on that path fail. Restarting kube-proxy does not remove what others have put there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: A rule, route or link on the node blocks connections to Services.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyServicePathBlocked", alertstate="firing", degree="mild"}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            degree: mild
            fault: KubeProxyServicePathBlocked
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyServiceFlowsUnanswered
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq $labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq $labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq $labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}. Clients there time out on several Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: Connections to Services leave the node and get no answer.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyServiceFlowsUnanswered", alertstate="firing", degree=""}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyServiceFlowsUnanswered
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyServiceFlowsUnanswered
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq $labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq $labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq $labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}. Clients there time out on several Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: Connections to Services leave the node and get no answer.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyServiceFlowsUnanswered", alertstate="firing", degree="mild"}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            degree: mild
            fault: KubeProxyServiceFlowsUnanswered
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyStrictARPMisconfigured
          annotations:
            description: "{{ if eq $labels.check \"strict_arp_unwanted\" }}Strict ARP is declared off on {{ or $labels.node $labels.instance }}, but {{ if eq $labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq $labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}. That breaks unnumbered pod links and on-link externalIPs.{{ else }}On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq $labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq $labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}. The node claims Service addresses by ARP and can draw their traffic.{{ end }}{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: Strict ARP is not as this node needs it.
          expr: |-
            node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity!~"warning|info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity!~"warning|info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyStrictARPMisconfigured", alertstate="firing", degree=""}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyStrictARPMisconfigured
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: critical
        - alert: KubeProxyStrictARPMisconfigured
          annotations:
            description: "{{ if eq $labels.check \"strict_arp_unwanted\" }}Strict ARP is declared off on {{ or $labels.node $labels.instance }}, but {{ if eq $labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq $labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}. That breaks unnumbered pod links and on-link externalIPs.{{ else }}On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq $labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq $labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}. The node claims Service addresses by ARP and can draw their traffic.{{ end }}{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: Strict ARP is not as this node needs it.
          expr: |-
            node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity="warning"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity="warning"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyStrictARPMisconfigured", alertstate="firing", degree="mild"}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            degree: mild
            fault: KubeProxyStrictARPMisconfigured
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyHealthCheckPortWrong
          annotations:
            description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "no_answer" }}nothing answers on it, although the node has a ready endpoint{{ else if eq $labels.reason "other_program" }}another program answers on it{{ else if eq $labels.reason "says_unhealthy" }}kube-proxy reports no endpoint, although the node has a ready one{{ else if eq $labels.reason "says_healthy" }}kube-proxy reports an endpoint, although the node has no ready one{{ else }}the check health_check_port_wrong fails{{ end }}. The load balancer avoids working pods there, or sends connections that the node drops.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: A health-check NodePort misleads its load balancer.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="health_check_port_wrong", severity!="info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="health_check_port_wrong", severity!="info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyHealthCheckPortWrong", alertstate="firing", degree=""}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyHealthCheckPortWrong
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyConntrackLimitLow
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}nf_conntrack_max was lowered after kube-proxy set it{{ else }}the check conntrack_limit_low fails{{ end }}. The table will fill sooner than planned.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: The conntrack table is smaller than kube-proxy was configured to make it.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="conntrack_limit_low", severity!="info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="conntrack_limit_low", severity!="info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyConntrackLimitLow", alertstate="firing", degree=""}
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyConntrackLimitLow
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyConntrackStaleUDP
          annotations:
            description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "stale_backend" }}UDP flows are pinned to a backend that is gone{{ else if eq $labels.reason "untranslated" }}UDP flows began before the Service had rules, and still bypass them{{ else }}the check conntrack_stale_udp fails{{ end }}. Their clients, often of DNS, get no answer until the flows are deleted.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: UDP flows to a Service reach no serving endpoint.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="conntrack_stale_udp", severity!="info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="conntrack_stale_udp", severity!="info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyConntrackStaleUDP", alertstate="firing", degree=""}
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyConntrackStaleUDP
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyModeLeftovers
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}{{ . }} mode left live rules behind{{ else }}the check mode_leftovers fails{{ end }}. They act on Service traffic, and nothing keeps them up to date.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: Rules of another proxy mode are still live.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="mode_leftovers", severity!="info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="mode_leftovers", severity!="info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyModeLeftovers", alertstate="firing", degree=""}
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyModeLeftovers
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyIptablesBackendSplit
          annotations:
            description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "both_stores" }}Service rules are in both the legacy and the nft store{{ else if eq $labels.reason "differs_from_kubelet" }}kube-proxy and kubelet use different iptables stores{{ else }}the check iptables_backend_split fails{{ end }}. Both stores act on packets, and can overrule each other.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: Rules are split between the legacy and the nft iptables store.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="iptables_backend_split", severity!="info"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="iptables_backend_split", severity!="info"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyIptablesBackendSplit", alertstate="firing", degree=""}
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyIptablesBackendSplit
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyConntrackInvalidUnprotected
          annotations:
            description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}INVALID packets are neither tolerated nor dropped{{ else }}the check conntrack_invalid_unprotected fails{{ end }}. If clients see connection resets, this may be why.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: INVALID packets can reset Service connections.
          expr: |-
            node_check:kube_proxy_check_failing:held{check="conntrack_invalid_unprotected"} == 1
            or (
              node_check:kube_proxy_check_failing:held{check="conntrack_invalid_unprotected"}
              and on (cluster, node, instance) ALERTS{alertname="KubeProxyConntrackInvalidUnprotected", alertstate="firing", degree=""}
            )
          for: 15m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyConntrackInvalidUnprotected
            namespace: kube-system
            reason: "{{/* only in the description */}}"
            severity: info
        - alert: KubeProxyConntrackTableFull
          annotations:
            description: "The conntrack table on {{ or $labels.node $labels.instance }} is full, so new connections are dropped. {{ if ge $value 0.0 }}It reached {{ $value | humanizePercentage }} of nf_conntrack_max.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: The conntrack table is full, and new connections are dropped.
          expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              max_over_time(kube_proxy_conntrack_entries{job="kube-proxy-exporter"}[5m]) / (last_over_time(kube_proxy_conntrack_entries_limit{job="kube-proxy-exporter"}[5m]) > 0) > 0.95
              and (
                increase(kube_proxy_conntrack_drop_total{job="kube-proxy-exporter"}[5m]) > 0
                or increase(kube_proxy_conntrack_early_drop_total{job="kube-proxy-exporter"}[5m]) > 0
                or (kube_proxy_conntrack_entries{job="kube-proxy-exporter"} / (kube_proxy_conntrack_entries_limit{job="kube-proxy-exporter"} > 0) >= 0.99 unless kube_proxy_conntrack_drop_total{job="kube-proxy-exporter"})
              ),
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            unless on (cluster, node, instance) (max by (cluster, node, instance) (label_replace(label_replace(
              kube_proxy_check_failing{check="conntrack_full", job="kube-proxy-exporter"},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            )) == 0) + 0.95 >= 0.95
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyConntrackTableFull", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"conntrack", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 1m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyConntrackTableFull
            namespace: kube-system
            severity: critical
        - alert: KubeProxyConntrackFillingUp
          annotations:
            description: "The conntrack table on {{ or $labels.node $labels.instance }} is nearly full; at the limit, new connections are dropped. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of nf_conntrack_max.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: The conntrack table is nearly full.
          expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              kube_proxy_conntrack_entries{job="kube-proxy-exporter"} / (kube_proxy_conntrack_entries_limit{job="kube-proxy-exporter"} > 0) > 0.8,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyConntrackFillingUp", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"conntrack", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyConntrackFillingUp
            namespace: kube-system
            severity: warning
        - alert: KubeProxyConntrackWillFill
          annotations:
            description: "The conntrack table on {{ or $labels.node $labels.instance }} keeps growing, and is on course to fill within 30 minutes. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of nf_conntrack_max.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: The conntrack table is on course to fill.
          expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              kube_proxy_conntrack_entries{job="kube-proxy-exporter"} / (kube_proxy_conntrack_entries_limit{job="kube-proxy-exporter"} > 0) > 0.5
              and predict_linear(kube_proxy_conntrack_entries{job="kube-proxy-exporter"}[15m], (30 * 60)) > kube_proxy_conntrack_entries_limit{job="kube-proxy-exporter"}
              and predict_linear(kube_proxy_conntrack_entries{job="kube-proxy-exporter"}[5m], (30 * 60)) > kube_proxy_conntrack_entries_limit{job="kube-proxy-exporter"},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyConntrackWillFill", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"conntrack", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 6m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyConntrackWillFill
            namespace: kube-system
            severity: warning
        - alert: KubeProxyConntrackInsertsFailing
          annotations:
            description: 'New flows on {{ or $labels.node $labels.instance }} clash in conntrack and lose their first packet, as in 5-second DNS lookups. {{ if ge $value 0.0 }}{{ printf "%.0f" $value }} inserts failed in 5 minutes.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: Conntrack inserts fail, which delays DNS lookups and new connections.
          expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              increase(kube_proxy_conntrack_insert_failed_total{job="kube-proxy-exporter"}[5m]) > 10
              and increase(kube_proxy_conntrack_drop_total{job="kube-proxy-exporter"}[5m]) > 10,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyConntrackInsertsFailing", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"conntrack_stats", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyConntrackInsertsFailing
            namespace: kube-system
            severity: warning
        - alert: KubeProxyIPSetFillingUp
          annotations:
            description: "ipset {{ $labels.set }} on {{ or $labels.node $labels.instance }} is nearly full; at the limit, new Services do not work. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of maxelem.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: One of kube-proxy's ipsets is nearly full.
          expr: |-
            max by (cluster, node, instance, set) (label_replace(label_replace(
              (kube_proxy_ipset_entries{job="kube-proxy-exporter"} > 0) / (kube_proxy_ipset_entries_limit{job="kube-proxy-exporter"} > 0) > 0.8
              and ignoring (set, mode, version) kube_proxy_info{mode="ipvs", job="kube-proxy-exporter"},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance, set) (
              -max by (cluster, node, instance, set) (ALERTS{alertname="KubeProxyIPSetFillingUp", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"ipset|kubeproxy", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyIPSetFillingUp
            namespace: kube-system
            severity: warning
        - alert: KubeProxyNeighbourTableFull
          annotations:
            description: 'The {{ $labels.ip_family }} neighbour table on {{ or $labels.node $labels.instance }} is at gc_thresh3, so packets to new neighbours are dropped. {{ if ge $value 0.0 }}{{ printf "%.0f" $value }} were refused in 5 minutes.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: The neighbour table is full, and packets to new neighbours are dropped.
          expr: |-
            max by (cluster, node, instance, ip_family) (label_replace(label_replace(
              increase(kube_proxy_neighbour_overflows_total{job="kube-proxy-exporter"}[5m]) > 0,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            unless on (cluster, node, instance) max by (cluster, node, instance) (label_replace(label_replace(
              kube_proxy_check_failing{check="neighbour_full", job="kube-proxy-exporter"},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            )) == 0
            or on (cluster, node, instance, ip_family) (
              -max by (cluster, node, instance, ip_family) (ALERTS{alertname="KubeProxyNeighbourTableFull", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"neighbour", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 1m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyNeighbourTableFull
            namespace: kube-system
            severity: critical
        - alert: KubeProxyNeighbourTableFillingUp
          annotations:
            description: "The {{ $labels.ip_family }} neighbour table on {{ or $labels.node $labels.instance }} is nearly full; at the limit, packets to new neighbours are dropped. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of gc_thresh3.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
            summary: The neighbour table is nearly full.
          expr: |-
            max by (cluster, node, instance, ip_family) (label_replace(label_replace(
              kube_proxy_neighbour_entries{job="kube-proxy-exporter"} / (kube_proxy_neighbour_entries_limit{job="kube-proxy-exporter"} > 0) > 0.8 < 1.1,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance, ip_family) (
              -max by (cluster, node, instance, ip_family) (ALERTS{alertname="KubeProxyNeighbourTableFillingUp", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"neighbour", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyNeighbourTableFillingUp
            namespace: kube-system
            severity: warning
        - alert: KubeProxySyncSlow
          annotations:
            description: 'Syncs on {{ or $labels.node $labels.instance }} are slow, so traffic goes to removed pods for longer. {{ if ge $value 0.0 }}They take {{ printf "%.0f" $value }} s on average.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: kube-proxy's syncs are slow.
          expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              rate(kube_proxy_sync_duration_seconds_sum{job="kube-proxy-exporter"}[10m]) / rate(kube_proxy_sync_duration_seconds_count{job="kube-proxy-exporter"}[10m]) > 10,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxySyncSlow", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"kubeproxy", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 15m
          keep_firing_for: 3m
          labels:
            fault: KubeProxySyncSlow
            namespace: kube-system
            severity: warning
        - alert: KubeProxyProgrammingSlow
          annotations:
            description: 'Endpoint changes queue up in kube-proxy on {{ or $labels.node $labels.instance }}, so traffic goes to removed pods for longer. {{ if ge $value 0.0 }}They take {{ printf "%.0f" $value }} s on average to reach the kernel.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: Endpoint changes take long to reach the kernel.
          expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              rate(kube_proxy_network_programming_duration_seconds_sum{job="kube-proxy-exporter"}[10m]) / rate(kube_proxy_network_programming_duration_seconds_count{job="kube-proxy-exporter"}[10m]) > 30
              and max_over_time(kube_proxy_sync_wait_seconds{job="kube-proxy-exporter"}[10m]) > 30,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyProgrammingSlow", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"kubeproxy", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 15m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyProgrammingSlow
            namespace: kube-system
            severity: warning
        - alert: KubeProxyMissingChanges
          annotations:
            description: "kube-proxy on {{ or $labels.node $labels.instance }} has heard of no Service change for 15 minutes or more, while most other nodes have. Its watch is probably open but dead: restart it."
            summary: kube-proxy hears no changes while its peers do.
          expr: |-
            node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum == node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum offset 15m
            and on (cluster) (
              count by (cluster) (
                changes(node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum[15m]) >= 3
                unless on (cluster, node, instance) max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_process_uptime_seconds{job="kube-proxy-exporter"} < (20 * 60),
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              ) >= 2
              > (count by (cluster) (
                node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum
                unless on (cluster, node, instance) max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_process_uptime_seconds{job="kube-proxy-exporter"} < (20 * 60),
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              ) - 1) / 2
            )
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyMissingChanges", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"kubeproxy", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
                or (
                  changes(node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum[15m]) == 0
                  unless on (cluster, node, instance) max by (cluster, node, instance) (label_replace(label_replace(
                    kube_proxy_process_uptime_seconds{job="kube-proxy-exporter"} < (20 * 60),
                    "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                  ))
                )
              )
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyMissingChanges
            namespace: kube-system
            severity: warning
        - alert: KubeProxyRestarting
          annotations:
            description: 'kube-proxy on {{ or $labels.node $labels.instance }} keeps restarting, and Service changes wait each time. {{ if ge $value 0.0 }}It restarted {{ printf "%.0f" $value }} times in 30 minutes.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: kube-proxy keeps restarting.
          expr: |-
            max by (cluster, node, instance) (label_replace(label_replace(
              changes(kube_proxy_process_start_time_seconds{job="kube-proxy-exporter"}[30m]) > 3,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyRestarting", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"kubeproxy", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_process_uptime_seconds{job="kube-proxy-exporter"} < (10 * 60),
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyRestarting
            namespace: kube-system
            severity: warning
        - alert: KubeProxyExporterDown
          annotations:
            description: Prometheus cannot scrape the exporter on {{ or $labels.node $labels.instance }}, so new faults there go unseen.
            summary: kube-proxy-exporter does not answer.
          expr: |-
            node:kube_proxy_exporter_up:max == 0
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyExporterDown", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
              )
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyExporterDown
            namespace: kube-system
            severity: warning
        - alert: KubeProxyExporterAbsent
          annotations:
            description: Prometheus has no exporter target in {{ with $labels.cluster }}cluster {{ . }}{{ else }}the cluster{{ end }}, so no node is watched. The DaemonSet or its monitor is gone, or the job selector does not match.
            summary: Prometheus has no kube-proxy-exporter to scrape.
          expr: |-
            max by (cluster) (last_over_time(cluster:kube_proxy_exporter_up:count[6h]) unless cluster:kube_proxy_exporter_up:count)
            or (max by (cluster) (absent(up{job="kube-proxy-exporter"})) unless on () last_over_time(cluster:kube_proxy_exporter_up:count[6h]))
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyExporterAbsent
            namespace: kube-system
            severity: warning
        - alert: KubeProxyExporterMissing
          annotations:
            description: "{{ or $labels.node $labels.instance }} could run the exporter, but Prometheus has no target there, so its faults go unseen."
            summary: A node has no kube-proxy-exporter.
          expr: |-
            (
              max by (cluster, node) (kube_node_status_condition{condition="Ready", status="true"} == 1)
              unless on (cluster, node) node:kube_proxy_exporter_up:max
              unless on (cluster, node) kube_node_info{os_image=~"(?i).*windows.*"}
              unless on (cluster, node) kube_node_info{node=~"fargate-.*|virtual-(kubelet|node).*"}
              unless on (cluster, node) kube_node_spec_taint{key="eks.amazonaws.com/compute-type", value="fargate"}
              unless on (cluster, node) kube_node_spec_taint{key="virtual-kubelet.io/provider"}
              and on (cluster) node:kube_proxy_exporter_up:max{node!=""}
            )
            or on (cluster, node, instance) (
              -max by (cluster, node, instance) (ALERTS{alertname="KubeProxyExporterMissing", alertstate="firing"})
              and on (cluster, node, instance) (
                max by (cluster, node) (kube_node_status_condition{condition="Ready", status="true"} == 0) unless on (cluster, node) node:kube_proxy_exporter_up:max
              )
            )
          for: 15m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyExporterMissing
            namespace: kube-system
            severity: warning
        - alert: KubeProxyExporterBlind
          annotations:
            description: "The exporter on {{ or $labels.node $labels.instance }} cannot read its {{ $labels.collector }} source, so the checks that need it are blind. {{ if lt $value 0.0 }}This is the last that was seen: the node cannot be judged at present.{{ else if gt $value 0.0 }}It lacks a capability or a permission.{{ else }}The read fails; its log says why.{{ end }}"
            summary: kube-proxy-exporter cannot read one of its sources.
          expr: |-
            max by (cluster, node, instance, collector) (label_replace(label_replace(
              kube_proxy_exporter_collector_denied{job="kube-proxy-exporter"}
              or kube_proxy_exporter_collector_success{collector!="kubeproxy", job="kube-proxy-exporter"} == 0,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance, collector) (
              -max by (cluster, node, instance, collector) (ALERTS{alertname="KubeProxyExporterBlind", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
              )
            )
          for: 10m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyExporterBlind
            namespace: kube-system
            severity: warning
        - alert: KubeProxyCheckUndecided
          annotations:
            description: The check {{ $labels.check }} cannot be decided on {{ or $labels.node $labels.instance }}, so that fault would go unseen. The exporter's report says what it lacks.
            summary: A check has long been undecided.
          expr: |-
            max by (cluster, node, instance, check) (label_replace(label_replace(
              kube_proxy_check_unknown{check!~"conntrack_invalid_unprotected", job="kube-proxy-exporter"} == 1,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            and on (cluster, node, instance) max by (cluster, node, instance) (label_replace(label_replace(
              kube_proxy_up{job="kube-proxy-exporter"} == 1,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (cluster, node, instance, check) (
              -max by (cluster, node, instance, check) (ALERTS{alertname="KubeProxyCheckUndecided", alertstate="firing"})
              and on (cluster, node, instance) (
                node:kube_proxy_exporter_up:unseen
                or max by (cluster, node, instance) (label_replace(label_replace(
                  kube_proxy_exporter_collector_success{collector=~"kubeproxy", job="kube-proxy-exporter"} == 0,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          for: 30m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyCheckUndecided
            namespace: kube-system
            severity: warning
        - alert: KubeProxyLoadBalancerStuckDeleting
          annotations:
            description: 'In {{ with $labels.cluster }}cluster {{ . }}{{ else }}the cluster{{ end }}, {{ or $labels.service_name "a Service" }} is stuck on the load-balancer-cleanup finalizer, and stays programmed on every node. {{ if ge $value 0.0 }}It was deleted {{ $value | humanizeDuration }} ago.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
            summary: A LoadBalancer Service is stuck deleting.
          expr: |-
            topk by (cluster) (
              1,
              max by (cluster, service_name) (kube_proxy_load_balancer_deleting_seconds{job="kube-proxy-exporter"} > (10 * 60))
            )
            or on (cluster) (
              -max by (cluster) (ALERTS{alertname="KubeProxyLoadBalancerStuckDeleting", alertstate="firing"})
              and on (cluster) (
                max by (cluster) (kube_proxy_exporter_collector_success{collector="audit", job="kube-proxy-exporter"}) == 0
                or (last_over_time(cluster:kube_proxy_exporter_up:count[15m]) unless on (cluster) up{job="kube-proxy-exporter"} == 1)
              )
            )
          for: 5m
          keep_firing_for: 3m
          labels:
            fault: KubeProxyLoadBalancerStuckDeleting
            namespace: kube-system
            service_name: "{{/* only in the description */}}"
            severity: warning
        - alert: KubeProxyFaultWidespread
          annotations:
            description: "{{ printf \"%.0f\" $value }} nodes in {{ with $labels.cluster }}cluster {{ . }}{{ else }}the cluster{{ end }} have {{ $labels.fault }}{{ with printf `ALERTS{cluster=%q, alertname=%q, alertstate=\"firing\"}` $labels.cluster $labels.fault | query | sortByLabel \"node\" }}{{ with first . }}, among them {{ or .Labels.node .Labels.instance }}{{ with or .Labels.collector .Labels.set }} ({{ . }}){{ end }}{{ end }}{{ end }}. {{ if eq $labels.fault \"KubeProxyAddressCaptured\" }}A Service has taken the API server's or the gateway's address.{{ else if eq $labels.fault \"KubeProxyNotResponding\" }}kube-proxy is down.{{ else if eq $labels.fault \"KubeProxyAPIUnreachable\" }}kube-proxy cannot read from the API server.{{ else if eq $labels.fault \"KubeProxyNodeNameMismatch\" }}kube-proxy has the wrong node name.{{ else if eq $labels.fault \"KubeProxyIPSetWrongType\" }}One of kube-proxy's ipsets has the wrong type.{{ else if eq $labels.fault \"KubeProxyIPSetFull\" }}One of kube-proxy's ipsets is full.{{ else if eq $labels.fault \"KubeProxySyncFailing\" }}kube-proxy's syncs fail.{{ else if eq $labels.fault \"KubeProxySyncStale\" }}kube-proxy's rules are out of date.{{ else if eq $labels.fault \"KubeProxyRulesMissing\" }}Something removed kube-proxy's rules.{{ else if eq $labels.fault \"KubeProxyDataplaneDrift\" }}The kernel's Service rules differ from what the API server says.{{ else if eq $labels.fault \"KubeProxySysctlWrong\" }}A sysctl that Service traffic needs is wrong.{{ else if eq $labels.fault \"KubeProxyServicePathBlocked\" }}A rule, route or link on the node blocks connections to Services.{{ else if eq $labels.fault \"KubeProxyServiceFlowsUnanswered\" }}Connections to Services leave the node and get no answer.{{ else if eq $labels.fault \"KubeProxyStrictARPMisconfigured\" }}Strict ARP is not as this node needs it.{{ else if eq $labels.fault \"KubeProxyHealthCheckPortWrong\" }}A health-check NodePort misleads its load balancer.{{ else if eq $labels.fault \"KubeProxyConntrackLimitLow\" }}The conntrack table is smaller than kube-proxy was configured to make it.{{ else if eq $labels.fault \"KubeProxyConntrackStaleUDP\" }}UDP flows to a Service reach no serving endpoint.{{ else if eq $labels.fault \"KubeProxyModeLeftovers\" }}Rules of another proxy mode are still live.{{ else if eq $labels.fault \"KubeProxyIptablesBackendSplit\" }}Rules are split between the legacy and the nft iptables store.{{ else if eq $labels.fault \"KubeProxyConntrackInvalidUnprotected\" }}INVALID packets can reset Service connections.{{ else if eq $labels.fault \"KubeProxyConntrackTableFull\" }}The conntrack table is full, and new connections are dropped.{{ else if eq $labels.fault \"KubeProxyConntrackFillingUp\" }}The conntrack table is nearly full.{{ else if eq $labels.fault \"KubeProxyConntrackWillFill\" }}The conntrack table is on course to fill.{{ else if eq $labels.fault \"KubeProxyConntrackInsertsFailing\" }}Conntrack inserts fail, which delays DNS lookups and new connections.{{ else if eq $labels.fault \"KubeProxyIPSetFillingUp\" }}One of kube-proxy's ipsets is nearly full.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFull\" }}The neighbour table is full, and packets to new neighbours are dropped.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFillingUp\" }}The neighbour table is nearly full.{{ else if eq $labels.fault \"KubeProxySyncSlow\" }}kube-proxy's syncs are slow.{{ else if eq $labels.fault \"KubeProxyProgrammingSlow\" }}Endpoint changes take long to reach the kernel.{{ else if eq $labels.fault \"KubeProxyMissingChanges\" }}kube-proxy hears no changes while its peers do.{{ else if eq $labels.fault \"KubeProxyRestarting\" }}kube-proxy keeps restarting.{{ else if eq $labels.fault \"KubeProxyExporterDown\" }}kube-proxy-exporter does not answer.{{ else if eq $labels.fault \"KubeProxyExporterAbsent\" }}Prometheus has no kube-proxy-exporter to scrape.{{ else if eq $labels.fault \"KubeProxyExporterMissing\" }}A node has no kube-proxy-exporter.{{ else if eq $labels.fault \"KubeProxyExporterBlind\" }}kube-proxy-exporter cannot read one of its sources.{{ else if eq $labels.fault \"KubeProxyCheckUndecided\" }}A check has long been undecided.{{ else }}{{ end }}{{ range printf `topk(1, count by (check, reason) (node_check:kube_proxy_check_failing:held and on (cluster, node, instance, check) ALERTS{cluster=%q, alertname=%q, alertstate=\"firing\"}))` $labels.cluster $labels.fault | query }} The commonest cause: {{ if eq .Labels.check \"conntrack_full\" }}{{ if eq .Labels.reason \"full\" }}the conntrack table is full{{ else if eq .Labels.reason \"nearly_full\" }}the conntrack table is nearly full{{ else }}the check conntrack_full fails{{ end }}{{ else if eq .Labels.check \"neighbour_full\" }}{{ if eq .Labels.reason \"full\" }}a neighbour table is full{{ else if eq .Labels.reason \"nearly_full\" }}a neighbour table is nearly full{{ else }}the check neighbour_full fails{{ end }}{{ else if eq .Labels.check \"address_captured\" }}{{ if eq .Labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq .Labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}{{ else if eq .Labels.check \"kube_proxy_down\" }}{{ if eq .Labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq .Labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq .Labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}{{ else if eq .Labels.check \"api_unreachable\" }}{{ if eq .Labels.reason \"connection_error\" }}its connections fail{{ else if eq .Labels.reason \"unauthorized\" }}its credentials are rejected (401){{ else if eq .Labels.reason \"forbidden\" }}it lacks permission (403){{ else if eq .Labels.reason \"not_found\" }}it asks for an API that is not served (404), which points to version skew{{ else if eq .Labels.reason \"throttled\" }}its requests are throttled (429) and none gets through{{ else if eq .Labels.reason \"server_error\" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}{{ else if eq .Labels.check \"node_name_mismatch\" }}{{ if eq .Labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq .Labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq .Labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}{{ else if eq .Labels.check \"ipset_wrong_type\" }}{{ with .Labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}{{ else if eq .Labels.check \"ipset_full\" }}{{ with .Labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}{{ else if eq .Labels.check \"sync_failing\" }}{{ if eq .Labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq .Labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}{{ else if eq .Labels.check \"sync_stale\" }}{{ if eq .Labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq .Labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq .Labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}{{ else if eq .Labels.check \"rules_missing\" }}{{ if eq .Labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq .Labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq .Labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq .Labels.reason \"no_services\" }}no Service is programmed{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}{{ else if eq .Labels.check \"dataplane_drift\" }}{{ if eq .Labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq .Labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq .Labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq .Labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq .Labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq .Labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq .Labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq .Labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq .Labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq .Labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq .Labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }}{{ else if eq .Labels.check \"sysctl_wrong\" }}{{ if eq .Labels.reason \"net.ipv4.ip_forward\" }}net.ipv4.ip_forward is not 1{{ else if eq .Labels.reason \"net.ipv6.conf.all.forwarding\" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-iptables\" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-ip6tables\" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conntrack\" }}net.ipv4.vs.conntrack is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_nodest_conn\" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_quiescent_template\" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conn_reuse_mode\" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq .Labels.reason \"net.ipv4.ip_local_port_range\" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}{{ else if eq .Labels.check \"service_path_blocked\" }}{{ if eq .Labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq .Labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq .Labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq .Labels.reason \"route\" }}connections to Services have no working route{{ else if eq .Labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq .Labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq .Labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq .Labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}{{ else if eq .Labels.check \"service_flows_unanswered\" }}{{ if eq .Labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq .Labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq .Labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq .Labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}{{ else if eq .Labels.check \"health_check_port_wrong\" }}{{ if eq .Labels.reason \"no_answer\" }}nothing answers on it, although the node has a ready endpoint{{ else if eq .Labels.reason \"other_program\" }}another program answers on it{{ else if eq .Labels.reason \"says_unhealthy\" }}kube-proxy reports no endpoint, although the node has a ready one{{ else if eq .Labels.reason \"says_healthy\" }}kube-proxy reports an endpoint, although the node has no ready one{{ else }}the check health_check_port_wrong fails{{ end }}{{ else if eq .Labels.check \"strict_arp_missing\" }}{{ if eq .Labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq .Labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq .Labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}{{ else if eq .Labels.check \"strict_arp_unwanted\" }}{{ if eq .Labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq .Labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}{{ else if eq .Labels.check \"conntrack_limit_low\" }}{{ with .Labels.reason }}nf_conntrack_max was lowered after kube-proxy set it{{ else }}the check conntrack_limit_low fails{{ end }}{{ else if eq .Labels.check \"conntrack_stale_udp\" }}{{ if eq .Labels.reason \"stale_backend\" }}UDP flows are pinned to a backend that is gone{{ else if eq .Labels.reason \"untranslated\" }}UDP flows began before the Service had rules, and still bypass them{{ else }}the check conntrack_stale_udp fails{{ end }}{{ else if eq .Labels.check \"mode_leftovers\" }}{{ with .Labels.reason }}{{ . }} mode left live rules behind{{ else }}the check mode_leftovers fails{{ end }}{{ else if eq .Labels.check \"iptables_backend_split\" }}{{ if eq .Labels.reason \"both_stores\" }}Service rules are in both the legacy and the nft store{{ else if eq .Labels.reason \"differs_from_kubelet\" }}kube-proxy and kubelet use different iptables stores{{ else }}the check iptables_backend_split fails{{ end }}{{ else if eq .Labels.check \"conntrack_invalid_unprotected\" }}{{ with .Labels.reason }}INVALID packets are neither tolerated nor dropped{{ else }}the check conntrack_invalid_unprotected fails{{ end }}{{ else }}unknown{{ end }}.{{ end }} Look for what they share, such as a rollout."
            summary: Many nodes have the same fault.
          expr: |-
            (
              count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical"})) >= 3 > on (cluster) group_left () (0.5 * cluster:kube_proxy_exporter_up:count)
              or count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical"})) >= 20
            )
            and on (cluster, fault) (
              ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"}
              unless ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"} offset 2m
            )
            or (
              count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"})) >= 3 > on (cluster) group_left () (0.5 * cluster:kube_proxy_exporter_up:count)
              or count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"})) >= 20
            )
          for: 0s
          keep_firing_for: 3m
          labels:
            namespace: kube-system
            severity: critical
        - alert: KubeProxyFaultWidespread
          annotations:
            description: "{{ printf \"%.0f\" $value }} nodes in {{ with $labels.cluster }}cluster {{ . }}{{ else }}the cluster{{ end }} have {{ $labels.fault }}{{ with printf `ALERTS{cluster=%q, alertname=%q, alertstate=\"firing\"}` $labels.cluster $labels.fault | query | sortByLabel \"node\" }}{{ with first . }}, among them {{ or .Labels.node .Labels.instance }}{{ with or .Labels.collector .Labels.set }} ({{ . }}){{ end }}{{ end }}{{ end }}. {{ if eq $labels.fault \"KubeProxyAddressCaptured\" }}A Service has taken the API server's or the gateway's address.{{ else if eq $labels.fault \"KubeProxyNotResponding\" }}kube-proxy is down.{{ else if eq $labels.fault \"KubeProxyAPIUnreachable\" }}kube-proxy cannot read from the API server.{{ else if eq $labels.fault \"KubeProxyNodeNameMismatch\" }}kube-proxy has the wrong node name.{{ else if eq $labels.fault \"KubeProxyIPSetWrongType\" }}One of kube-proxy's ipsets has the wrong type.{{ else if eq $labels.fault \"KubeProxyIPSetFull\" }}One of kube-proxy's ipsets is full.{{ else if eq $labels.fault \"KubeProxySyncFailing\" }}kube-proxy's syncs fail.{{ else if eq $labels.fault \"KubeProxySyncStale\" }}kube-proxy's rules are out of date.{{ else if eq $labels.fault \"KubeProxyRulesMissing\" }}Something removed kube-proxy's rules.{{ else if eq $labels.fault \"KubeProxyDataplaneDrift\" }}The kernel's Service rules differ from what the API server says.{{ else if eq $labels.fault \"KubeProxySysctlWrong\" }}A sysctl that Service traffic needs is wrong.{{ else if eq $labels.fault \"KubeProxyServicePathBlocked\" }}A rule, route or link on the node blocks connections to Services.{{ else if eq $labels.fault \"KubeProxyServiceFlowsUnanswered\" }}Connections to Services leave the node and get no answer.{{ else if eq $labels.fault \"KubeProxyStrictARPMisconfigured\" }}Strict ARP is not as this node needs it.{{ else if eq $labels.fault \"KubeProxyHealthCheckPortWrong\" }}A health-check NodePort misleads its load balancer.{{ else if eq $labels.fault \"KubeProxyConntrackLimitLow\" }}The conntrack table is smaller than kube-proxy was configured to make it.{{ else if eq $labels.fault \"KubeProxyConntrackStaleUDP\" }}UDP flows to a Service reach no serving endpoint.{{ else if eq $labels.fault \"KubeProxyModeLeftovers\" }}Rules of another proxy mode are still live.{{ else if eq $labels.fault \"KubeProxyIptablesBackendSplit\" }}Rules are split between the legacy and the nft iptables store.{{ else if eq $labels.fault \"KubeProxyConntrackInvalidUnprotected\" }}INVALID packets can reset Service connections.{{ else if eq $labels.fault \"KubeProxyConntrackTableFull\" }}The conntrack table is full, and new connections are dropped.{{ else if eq $labels.fault \"KubeProxyConntrackFillingUp\" }}The conntrack table is nearly full.{{ else if eq $labels.fault \"KubeProxyConntrackWillFill\" }}The conntrack table is on course to fill.{{ else if eq $labels.fault \"KubeProxyConntrackInsertsFailing\" }}Conntrack inserts fail, which delays DNS lookups and new connections.{{ else if eq $labels.fault \"KubeProxyIPSetFillingUp\" }}One of kube-proxy's ipsets is nearly full.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFull\" }}The neighbour table is full, and packets to new neighbours are dropped.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFillingUp\" }}The neighbour table is nearly full.{{ else if eq $labels.fault \"KubeProxySyncSlow\" }}kube-proxy's syncs are slow.{{ else if eq $labels.fault \"KubeProxyProgrammingSlow\" }}Endpoint changes take long to reach the kernel.{{ else if eq $labels.fault \"KubeProxyMissingChanges\" }}kube-proxy hears no changes while its peers do.{{ else if eq $labels.fault \"KubeProxyRestarting\" }}kube-proxy keeps restarting.{{ else if eq $labels.fault \"KubeProxyExporterDown\" }}kube-proxy-exporter does not answer.{{ else if eq $labels.fault \"KubeProxyExporterAbsent\" }}Prometheus has no kube-proxy-exporter to scrape.{{ else if eq $labels.fault \"KubeProxyExporterMissing\" }}A node has no kube-proxy-exporter.{{ else if eq $labels.fault \"KubeProxyExporterBlind\" }}kube-proxy-exporter cannot read one of its sources.{{ else if eq $labels.fault \"KubeProxyCheckUndecided\" }}A check has long been undecided.{{ else }}{{ end }}{{ range printf `topk(1, count by (check, reason) (node_check:kube_proxy_check_failing:held and on (cluster, node, instance, check) ALERTS{cluster=%q, alertname=%q, alertstate=\"firing\"}))` $labels.cluster $labels.fault | query }} The commonest cause: {{ if eq .Labels.check \"conntrack_full\" }}{{ if eq .Labels.reason \"full\" }}the conntrack table is full{{ else if eq .Labels.reason \"nearly_full\" }}the conntrack table is nearly full{{ else }}the check conntrack_full fails{{ end }}{{ else if eq .Labels.check \"neighbour_full\" }}{{ if eq .Labels.reason \"full\" }}a neighbour table is full{{ else if eq .Labels.reason \"nearly_full\" }}a neighbour table is nearly full{{ else }}the check neighbour_full fails{{ end }}{{ else if eq .Labels.check \"address_captured\" }}{{ if eq .Labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq .Labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}{{ else if eq .Labels.check \"kube_proxy_down\" }}{{ if eq .Labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq .Labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq .Labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}{{ else if eq .Labels.check \"api_unreachable\" }}{{ if eq .Labels.reason \"connection_error\" }}its connections fail{{ else if eq .Labels.reason \"unauthorized\" }}its credentials are rejected (401){{ else if eq .Labels.reason \"forbidden\" }}it lacks permission (403){{ else if eq .Labels.reason \"not_found\" }}it asks for an API that is not served (404), which points to version skew{{ else if eq .Labels.reason \"throttled\" }}its requests are throttled (429) and none gets through{{ else if eq .Labels.reason \"server_error\" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}{{ else if eq .Labels.check \"node_name_mismatch\" }}{{ if eq .Labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq .Labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq .Labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}{{ else if eq .Labels.check \"ipset_wrong_type\" }}{{ with .Labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}{{ else if eq .Labels.check \"ipset_full\" }}{{ with .Labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}{{ else if eq .Labels.check \"sync_failing\" }}{{ if eq .Labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq .Labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}{{ else if eq .Labels.check \"sync_stale\" }}{{ if eq .Labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq .Labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq .Labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}{{ else if eq .Labels.check \"rules_missing\" }}{{ if eq .Labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq .Labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq .Labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq .Labels.reason \"no_services\" }}no Service is programmed{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}{{ else if eq .Labels.check \"dataplane_drift\" }}{{ if eq .Labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq .Labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq .Labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq .Labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq .Labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq .Labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq .Labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq .Labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq .Labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq .Labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq .Labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }}{{ else if eq .Labels.check \"sysctl_wrong\" }}{{ if eq .Labels.reason \"net.ipv4.ip_forward\" }}net.ipv4.ip_forward is not 1{{ else if eq .Labels.reason \"net.ipv6.conf.all.forwarding\" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-iptables\" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-ip6tables\" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conntrack\" }}net.ipv4.vs.conntrack is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_nodest_conn\" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_quiescent_template\" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conn_reuse_mode\" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq .Labels.reason \"net.ipv4.ip_local_port_range\" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}{{ else if eq .Labels.check \"service_path_blocked\" }}{{ if eq .Labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq .Labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq .Labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq .Labels.reason \"route\" }}connections to Services have no working route{{ else if eq .Labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq .Labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq .Labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq .Labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}{{ else if eq .Labels.check \"service_flows_unanswered\" }}{{ if eq .Labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq .Labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq .Labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq .Labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}{{ else if eq .Labels.check \"health_check_port_wrong\" }}{{ if eq .Labels.reason \"no_answer\" }}nothing answers on it, although the node has a ready endpoint{{ else if eq .Labels.reason \"other_program\" }}another program answers on it{{ else if eq .Labels.reason \"says_unhealthy\" }}kube-proxy reports no endpoint, although the node has a ready one{{ else if eq .Labels.reason \"says_healthy\" }}kube-proxy reports an endpoint, although the node has no ready one{{ else }}the check health_check_port_wrong fails{{ end }}{{ else if eq .Labels.check \"strict_arp_missing\" }}{{ if eq .Labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq .Labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq .Labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}{{ else if eq .Labels.check \"strict_arp_unwanted\" }}{{ if eq .Labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq .Labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}{{ else if eq .Labels.check \"conntrack_limit_low\" }}{{ with .Labels.reason }}nf_conntrack_max was lowered after kube-proxy set it{{ else }}the check conntrack_limit_low fails{{ end }}{{ else if eq .Labels.check \"conntrack_stale_udp\" }}{{ if eq .Labels.reason \"stale_backend\" }}UDP flows are pinned to a backend that is gone{{ else if eq .Labels.reason \"untranslated\" }}UDP flows began before the Service had rules, and still bypass them{{ else }}the check conntrack_stale_udp fails{{ end }}{{ else if eq .Labels.check \"mode_leftovers\" }}{{ with .Labels.reason }}{{ . }} mode left live rules behind{{ else }}the check mode_leftovers fails{{ end }}{{ else if eq .Labels.check \"iptables_backend_split\" }}{{ if eq .Labels.reason \"both_stores\" }}Service rules are in both the legacy and the nft store{{ else if eq .Labels.reason \"differs_from_kubelet\" }}kube-proxy and kubelet use different iptables stores{{ else }}the check iptables_backend_split fails{{ end }}{{ else if eq .Labels.check \"conntrack_invalid_unprotected\" }}{{ with .Labels.reason }}INVALID packets are neither tolerated nor dropped{{ else }}the check conntrack_invalid_unprotected fails{{ end }}{{ else }}unknown{{ end }}.{{ end }} Look for what they share, such as a rollout."
            summary: Many nodes have the same fault.
          expr: |-
            (
              count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning"})) >= 3 > on (cluster) group_left () (0.5 * cluster:kube_proxy_exporter_up:count)
              or count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning"})) >= 20
            )
            and on (cluster, fault) (
              ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"}
              unless ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"} offset 2m
            )
            or (
              count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"})) >= 3 > on (cluster) group_left () (0.5 * cluster:kube_proxy_exporter_up:count)
              or count by (cluster, fault) (max by (cluster, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"})) >= 20
            )
          for: 0s
          keep_firing_for: 3m
          labels:
            degree: mild
            namespace: kube-system
            severity: warning
