# Generated from alerts/src: do not edit. docs/routing.md shows how to change a setting.
groups:
  - name: kube-proxy-exporter
    rules:
      - record: node:kube_proxy_exporter_up:max
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            up{__SELECTOR__},
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
      - record: node:kube_proxy_exporter_up:unseen
        expr: last_over_time(node:kube_proxy_exporter_up:max[15m]) unless node:kube_proxy_exporter_up:max == 1
      - record: cluster:kube_proxy_exporter_up:count
        expr: count by (__CLUSTER_LABEL__) (node:kube_proxy_exporter_up:max)
      - record: node_check:kube_proxy_check_failing:held
        expr: |-
          topk by (__CLUSTER_LABEL__, node, instance, check) (
            1,
            max by (__CLUSTER_LABEL__, node, instance, check, reason, severity) (label_replace(label_replace(
              kube_proxy_check_reason{__SELECTOR__},
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (__CLUSTER_LABEL__, node, instance, check) max by (__CLUSTER_LABEL__, node, instance, check) (label_replace(label_replace(
              kube_proxy_check_failing{__SELECTOR__} == 1,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
            or on (__CLUSTER_LABEL__, node, instance, check) (
              0 * (node_check:kube_proxy_check_failing:held or on (__CLUSTER_LABEL__, node, instance, check) last_over_time(node_check:kube_proxy_check_failing:held[5m]))
              unless on (__CLUSTER_LABEL__, node, instance, check) max by (__CLUSTER_LABEL__, node, instance, check) (label_replace(label_replace(
                kube_proxy_check_failing{__SELECTOR__} == 0 and on (check) last_over_time(node_check:kube_proxy_check_failing:held[5m]),
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
              and on (__CLUSTER_LABEL__, node, instance) (
                node:kube_proxy_exporter_up:max or node:kube_proxy_exporter_up:unseen
                or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                  kube_proxy_check_unknown{__SELECTOR__} == 1,
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          )
      - record: node_service:kube_proxy_dataplane_drifted_service:held
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance, service_name, problem) (label_replace(label_replace(
            kube_proxy_dataplane_drifted_service{__SELECTOR__},
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            (node_service:kube_proxy_dataplane_drifted_service:held or on (__CLUSTER_LABEL__, node, instance) last_over_time(node_service:kube_proxy_dataplane_drifted_service:held[5m]))
            and on (__CLUSTER_LABEL__, node, instance) node_check:kube_proxy_check_failing:held{check="dataplane_drift"}
          )
      - record: node_origin:kube_proxy_service_path_blocked_services:held
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance, origin, services, obstacle) (label_replace(label_replace(
            kube_proxy_service_path_blocked_services{__SELECTOR__},
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            (node_origin:kube_proxy_service_path_blocked_services:held or on (__CLUSTER_LABEL__, node, instance) last_over_time(node_origin:kube_proxy_service_path_blocked_services:held[5m]))
            and on (__CLUSTER_LABEL__, node, instance) node_check:kube_proxy_check_failing:held{check="service_path_blocked"}
          )
      - record: node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            sum without (ip_family) (kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds{__SELECTOR__}),
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
      - alert: KubeProxyAddressCaptured
        expr: |-
          node_check:kube_proxy_check_failing:held{check="address_captured", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="address_captured", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyAddressCaptured", alertstate="firing", degree=""}
          )
        for: 1m
        keep_firing_for: 5m
        labels:
          severity: critical
          fault: KubeProxyAddressCaptured
          reason: "{{/* only in the description */}}"
        annotations:
          summary: A Service has taken the API server's or the gateway's address.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq $labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}. The node talks to itself instead. Take the address off that Service.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyAddressCaptured.md
      - alert: KubeProxyAddressCaptured
        expr: |-
          node_check:kube_proxy_check_failing:held{check="address_captured", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="address_captured", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyAddressCaptured", alertstate="firing", degree="mild"}
          )
        for: 1m
        keep_firing_for: 5m
        labels:
          severity: warning
          fault: KubeProxyAddressCaptured
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: A Service has taken the API server's or the gateway's address.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq $labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}. The node talks to itself instead. Take the address off that Service.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyAddressCaptured.md
      - alert: KubeProxyNotResponding
        expr: |-
          node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyNotResponding", alertstate="firing", degree=""}
          )
          or on (__CLUSTER_LABEL__, node, instance) (
            topk by (__CLUSTER_LABEL__, node, instance) (1, max_over_time(node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity!~"warning|info"}[90s]) == 1)
            and on (__CLUSTER_LABEL__, node, instance) max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
              resets(kube_proxy_check_failing{check="kube_proxy_down", __SELECTOR__}[8m]) >= 2,
              "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
            ))
          )
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
          fault: KubeProxyNotResponding
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy is down.
          description: "kube-proxy on {{ or $labels.node $labels.instance }} is down: {{ if eq $labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq $labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq $labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}. Unless another dataplane serves them, Services there keep their old rules and no longer follow changes.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyNotResponding.md
      - alert: KubeProxyNotResponding
        expr: |-
          node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="kube_proxy_down", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyNotResponding", alertstate="firing", degree="mild"}
          )
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
          fault: KubeProxyNotResponding
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy is down.
          description: "kube-proxy on {{ or $labels.node $labels.instance }} is down: {{ if eq $labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq $labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq $labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}. Unless another dataplane serves them, Services there keep their old rules and no longer follow changes.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyNotResponding.md
      - alert: KubeProxyAPIUnreachable
        expr: |-
          node_check:kube_proxy_check_failing:held{check="api_unreachable", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="api_unreachable", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyAPIUnreachable", alertstate="firing", degree=""}
          )
        for: 2m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxyAPIUnreachable
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy cannot read from the API server.
          description: 'kube-proxy on {{ or $labels.node $labels.instance }} cannot read from the API server: {{ if eq $labels.reason "connection_error" }}its connections fail{{ else if eq $labels.reason "unauthorized" }}its credentials are rejected (401){{ else if eq $labels.reason "forbidden" }}it lacks permission (403){{ else if eq $labels.reason "not_found" }}it asks for an API that is not served (404), which points to version skew{{ else if eq $labels.reason "throttled" }}its requests are throttled (429) and none gets through{{ else if eq $labels.reason "server_error" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}. It calls itself healthy, and serves an old view of Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyAPIUnreachable.md
      - alert: KubeProxyAPIUnreachable
        expr: |-
          node_check:kube_proxy_check_failing:held{check="api_unreachable", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="api_unreachable", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyAPIUnreachable", alertstate="firing", degree="mild"}
          )
        for: 2m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyAPIUnreachable
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy cannot read from the API server.
          description: 'kube-proxy on {{ or $labels.node $labels.instance }} cannot read from the API server: {{ if eq $labels.reason "connection_error" }}its connections fail{{ else if eq $labels.reason "unauthorized" }}its credentials are rejected (401){{ else if eq $labels.reason "forbidden" }}it lacks permission (403){{ else if eq $labels.reason "not_found" }}it asks for an API that is not served (404), which points to version skew{{ else if eq $labels.reason "throttled" }}its requests are throttled (429) and none gets through{{ else if eq $labels.reason "server_error" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}. It calls itself healthy, and serves an old view of Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyAPIUnreachable.md
      - alert: KubeProxyNodeNameMismatch
        expr: |-
          node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyNodeNameMismatch", alertstate="firing", degree=""}
          )
        for: 3m
        keep_firing_for: 5m
        labels:
          severity: critical
          fault: KubeProxyNodeNameMismatch
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy has the wrong node name.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq $labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq $labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}. It does not recognise this node's pods, so Services with a Local traffic policy fail there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyNodeNameMismatch.md
      - alert: KubeProxyNodeNameMismatch
        expr: |-
          node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="node_name_mismatch", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyNodeNameMismatch", alertstate="firing", degree="mild"}
          )
        for: 3m
        keep_firing_for: 5m
        labels:
          severity: warning
          fault: KubeProxyNodeNameMismatch
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy has the wrong node name.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq $labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq $labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}. It does not recognise this node's pods, so Services with a Local traffic policy fail there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyNodeNameMismatch.md
      - alert: KubeProxyIPSetWrongType
        expr: |-
          node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyIPSetWrongType", alertstate="firing", degree=""}
          )
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
          fault: KubeProxyIPSetWrongType
          reason: "{{/* only in the description */}}"
        annotations:
          summary: One of kube-proxy's ipsets has the wrong type.
          description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}. kube-proxy programs no Service of that family until the set is destroyed.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyIPSetWrongType.md
      - alert: KubeProxyIPSetWrongType
        expr: |-
          node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="ipset_wrong_type", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyIPSetWrongType", alertstate="firing", degree="mild"}
          )
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: warning
          fault: KubeProxyIPSetWrongType
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: One of kube-proxy's ipsets has the wrong type.
          description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}. kube-proxy programs no Service of that family until the set is destroyed.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyIPSetWrongType.md
      - alert: KubeProxyIPSetFull
        expr: |-
          node_check:kube_proxy_check_failing:held{check="ipset_full", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="ipset_full", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyIPSetFull", alertstate="firing", degree=""}
          )
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: critical
          fault: KubeProxyIPSetFull
          reason: "{{/* only in the description */}}"
        annotations:
          summary: One of kube-proxy's ipsets is full.
          description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}. New Services do not work there, though kube-proxy calls its syncs good.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyIPSetFull.md
      - alert: KubeProxyIPSetFull
        expr: |-
          node_check:kube_proxy_check_failing:held{check="ipset_full", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="ipset_full", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyIPSetFull", alertstate="firing", degree="mild"}
          )
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: warning
          fault: KubeProxyIPSetFull
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: One of kube-proxy's ipsets is full.
          description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}. New Services do not work there, though kube-proxy calls its syncs good.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyIPSetFull.md
      - alert: KubeProxySyncFailing
        expr: |-
          node_check:kube_proxy_check_failing:held{check="sync_failing", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="sync_failing", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxySyncFailing", alertstate="firing", degree=""}
          )
        for: 3m
        keep_firing_for: 5m
        labels:
          severity: critical
          fault: KubeProxySyncFailing
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy's syncs fail.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq $labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}. Service changes do not reach the kernel. kube-proxy's log has the tool's own error.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxySyncFailing.md
      - alert: KubeProxySyncFailing
        expr: |-
          node_check:kube_proxy_check_failing:held{check="sync_failing", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="sync_failing", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxySyncFailing", alertstate="firing", degree="mild"}
          )
        for: 3m
        keep_firing_for: 5m
        labels:
          severity: warning
          fault: KubeProxySyncFailing
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy's syncs fail.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq $labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}. Service changes do not reach the kernel. kube-proxy's log has the tool's own error.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxySyncFailing.md
      - alert: KubeProxySyncStale
        expr: |-
          node_check:kube_proxy_check_failing:held{check="sync_stale", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="sync_stale", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxySyncStale", alertstate="firing", degree=""}
          )
        for: 4m
        keep_firing_for: 4m
        labels:
          severity: critical
          fault: KubeProxySyncStale
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy's rules are out of date.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq $labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq $labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}. Traffic may go to pods that are gone. Look for a hanging or failing tool in kube-proxy's log.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxySyncStale.md
      - alert: KubeProxySyncStale
        expr: |-
          node_check:kube_proxy_check_failing:held{check="sync_stale", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="sync_stale", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxySyncStale", alertstate="firing", degree="mild"}
          )
        for: 4m
        keep_firing_for: 4m
        labels:
          severity: warning
          fault: KubeProxySyncStale
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: kube-proxy's rules are out of date.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq $labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq $labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}. Traffic may go to pods that are gone. Look for a hanging or failing tool in kube-proxy's log.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxySyncStale.md
      - alert: KubeProxyRulesMissing
        expr: |-
          node_check:kube_proxy_check_failing:held{check="rules_missing", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="rules_missing", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyRulesMissing", alertstate="firing", degree=""}
          )
        for: 2m
        keep_firing_for: 4m
        labels:
          severity: critical
          fault: KubeProxyRulesMissing
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Something removed kube-proxy's rules.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq $labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq $labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq $labels.reason \"no_services\" }}no Service is programmed{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}. Unless another dataplane serves them, Services fail there. The exporter's report on that node gives the fix.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyRulesMissing.md
      - alert: KubeProxyRulesMissing
        expr: |-
          node_check:kube_proxy_check_failing:held{check="rules_missing", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="rules_missing", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyRulesMissing", alertstate="firing", degree="mild"}
          )
        for: 2m
        keep_firing_for: 4m
        labels:
          severity: warning
          fault: KubeProxyRulesMissing
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Something removed kube-proxy's rules.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq $labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq $labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq $labels.reason \"no_services\" }}no Service is programmed{{ else if eq $labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}. Unless another dataplane serves them, Services fail there. The exporter's report on that node gives the fix.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyRulesMissing.md
      - alert: KubeProxyDataplaneDrift
        expr: |-
          node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyDataplaneDrift", alertstate="firing", degree=""}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxyDataplaneDrift
          reason: "{{/* only in the description */}}"
        annotations:
          summary: The kernel's Service rules differ from what the API server says.
          description: "{{ with printf `node_service:kube_proxy_dataplane_drifted_service:held{__CLUSTER_LABEL__=%q, node=%q, instance=%q}` $labels.__CLUSTER_LABEL__ $labels.node $labels.instance | query | sortByLabel \"service_name\" }}{{ range $index, $_ := . }}{{ if $index }}, {{ end }}{{ .Labels.service_name }} {{ if eq .Labels.problem \"no_backends\" }}has no backends{{ else if eq .Labels.problem \"missing_frontend\" }}is not programmed{{ else if eq .Labels.problem \"stale_backend\" }}leads to a wrong backend{{ else if eq .Labels.problem \"missing_backend\" }}lacks a backend{{ else if eq .Labels.problem \"load_balancer_open\" }}leaves its load balancer open{{ else if eq .Labels.problem \"allowed_source_blocked\" }}blocks allowed clients{{ else if eq .Labels.problem \"wrong_masquerade\" }}is masqueraded wrongly{{ else if eq .Labels.problem \"missing_hairpin\" }}lacks a hairpin rule{{ else if eq .Labels.problem \"missing_pod_bypass\" }}applies its external Local policy to pods{{ else if eq .Labels.problem \"wrong_affinity\" }}has the wrong session affinity{{ else if eq .Labels.problem \"leftover_frontend\" }}is still programmed at an old address{{ else }}differs{{ end }}{{ end }} on {{ or $labels.node $labels.instance }}.{{ else }}In the kernel, {{ if eq $labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq $labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq $labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq $labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq $labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq $labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq $labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq $labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq $labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq $labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq $labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }} on {{ or $labels.node $labels.instance }}.{{ end }} Connections from this node to those Services can fail, reach the wrong pods or get past source ranges.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyDataplaneDrift.md
      - alert: KubeProxyDataplaneDrift
        expr: |-
          node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="dataplane_drift", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyDataplaneDrift", alertstate="firing", degree="mild"}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyDataplaneDrift
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: The kernel's Service rules differ from what the API server says.
          description: "{{ with printf `node_service:kube_proxy_dataplane_drifted_service:held{__CLUSTER_LABEL__=%q, node=%q, instance=%q}` $labels.__CLUSTER_LABEL__ $labels.node $labels.instance | query | sortByLabel \"service_name\" }}{{ range $index, $_ := . }}{{ if $index }}, {{ end }}{{ .Labels.service_name }} {{ if eq .Labels.problem \"no_backends\" }}has no backends{{ else if eq .Labels.problem \"missing_frontend\" }}is not programmed{{ else if eq .Labels.problem \"stale_backend\" }}leads to a wrong backend{{ else if eq .Labels.problem \"missing_backend\" }}lacks a backend{{ else if eq .Labels.problem \"load_balancer_open\" }}leaves its load balancer open{{ else if eq .Labels.problem \"allowed_source_blocked\" }}blocks allowed clients{{ else if eq .Labels.problem \"wrong_masquerade\" }}is masqueraded wrongly{{ else if eq .Labels.problem \"missing_hairpin\" }}lacks a hairpin rule{{ else if eq .Labels.problem \"missing_pod_bypass\" }}applies its external Local policy to pods{{ else if eq .Labels.problem \"wrong_affinity\" }}has the wrong session affinity{{ else if eq .Labels.problem \"leftover_frontend\" }}is still programmed at an old address{{ else }}differs{{ end }}{{ end }} on {{ or $labels.node $labels.instance }}.{{ else }}In the kernel, {{ if eq $labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq $labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq $labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq $labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq $labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq $labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq $labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq $labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq $labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq $labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq $labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }} on {{ or $labels.node $labels.instance }}.{{ end }} Connections from this node to those Services can fail, reach the wrong pods or get past source ranges.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyDataplaneDrift.md
      - alert: KubeProxySysctlWrong
        expr: |-
          node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxySysctlWrong", alertstate="firing", degree=""}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxySysctlWrong
          reason: "{{/* only in the description */}}"
        annotations:
          summary: A sysctl that Service traffic needs is wrong.
          description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "net.ipv4.ip_forward" }}net.ipv4.ip_forward is not 1{{ else if eq $labels.reason "net.ipv6.conf.all.forwarding" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-iptables" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-ip6tables" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq $labels.reason "net.ipv4.vs.conntrack" }}net.ipv4.vs.conntrack is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_nodest_conn" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_quiescent_template" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq $labels.reason "net.ipv4.vs.conn_reuse_mode" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq $labels.reason "net.ipv4.ip_local_port_range" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}. Service traffic needs it, and kube-proxy will not set it while it runs.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxySysctlWrong.md
      - alert: KubeProxySysctlWrong
        expr: |-
          node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="sysctl_wrong", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxySysctlWrong", alertstate="firing", degree="mild"}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxySysctlWrong
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: A sysctl that Service traffic needs is wrong.
          description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "net.ipv4.ip_forward" }}net.ipv4.ip_forward is not 1{{ else if eq $labels.reason "net.ipv6.conf.all.forwarding" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-iptables" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq $labels.reason "net.bridge.bridge-nf-call-ip6tables" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq $labels.reason "net.ipv4.vs.conntrack" }}net.ipv4.vs.conntrack is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_nodest_conn" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq $labels.reason "net.ipv4.vs.expire_quiescent_template" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq $labels.reason "net.ipv4.vs.conn_reuse_mode" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq $labels.reason "net.ipv4.ip_local_port_range" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}. Service traffic needs it, and kube-proxy will not set it while it runs.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxySysctlWrong.md
      - alert: KubeProxyServicePathBlocked
        expr: |-
          node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyServicePathBlocked", alertstate="firing", degree=""}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxyServicePathBlocked
          reason: "{{/* only in the description */}}"
        annotations:
          summary: A rule, route or link on the node blocks connections to Services.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq $labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq $labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq $labels.reason \"route\" }}connections to Services have no working route{{ else if eq $labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq $labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq $labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq $labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}.{{ range printf `node_origin:kube_proxy_service_path_blocked_services:held{__CLUSTER_LABEL__=%q, node=%q, instance=%q}` $labels.__CLUSTER_LABEL__ $labels.node $labels.instance | query | sortByLabel \"origin\" }} {{ .Labels.services }} cannot be reached from {{ if eq .Labels.origin \"node\" }}the node itself{{ else if eq .Labels.origin \"pod\" }}the node's pods{{ else if eq .Labels.origin \"outside\" }}clients outside{{ else if eq .Labels.origin \"hairpin\" }}its own pod{{ else }}this node{{ end }}. {{ .Labels.obstacle }}{{ end }} New connections on that path fail. Restarting kube-proxy does not remove what others have put there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyServicePathBlocked.md
      - alert: KubeProxyServicePathBlocked
        expr: |-
          node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="service_path_blocked", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyServicePathBlocked", alertstate="firing", degree="mild"}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyServicePathBlocked
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: A rule, route or link on the node blocks connections to Services.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq $labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq $labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq $labels.reason \"route\" }}connections to Services have no working route{{ else if eq $labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq $labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq $labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq $labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}.{{ range printf `node_origin:kube_proxy_service_path_blocked_services:held{__CLUSTER_LABEL__=%q, node=%q, instance=%q}` $labels.__CLUSTER_LABEL__ $labels.node $labels.instance | query | sortByLabel \"origin\" }} {{ .Labels.services }} cannot be reached from {{ if eq .Labels.origin \"node\" }}the node itself{{ else if eq .Labels.origin \"pod\" }}the node's pods{{ else if eq .Labels.origin \"outside\" }}clients outside{{ else if eq .Labels.origin \"hairpin\" }}its own pod{{ else }}this node{{ end }}. {{ .Labels.obstacle }}{{ end }} New connections on that path fail. Restarting kube-proxy does not remove what others have put there.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyServicePathBlocked.md
      - alert: KubeProxyServiceFlowsUnanswered
        expr: |-
          node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyServiceFlowsUnanswered", alertstate="firing", degree=""}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxyServiceFlowsUnanswered
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Connections to Services leave the node and get no answer.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq $labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq $labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq $labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}. Clients there time out on several Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyServiceFlowsUnanswered.md
      - alert: KubeProxyServiceFlowsUnanswered
        expr: |-
          node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="service_flows_unanswered", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyServiceFlowsUnanswered", alertstate="firing", degree="mild"}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyServiceFlowsUnanswered
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Connections to Services leave the node and get no answer.
          description: "On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq $labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq $labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq $labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}. Clients there time out on several Services.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyServiceFlowsUnanswered.md
      - alert: KubeProxyStrictARPMisconfigured
        expr: |-
          node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity!~"warning|info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity!~"warning|info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyStrictARPMisconfigured", alertstate="firing", degree=""}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxyStrictARPMisconfigured
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Strict ARP is not as this node needs it.
          description: "{{ if eq $labels.check \"strict_arp_unwanted\" }}Strict ARP is declared off on {{ or $labels.node $labels.instance }}, but {{ if eq $labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq $labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}. That breaks unnumbered pod links and on-link externalIPs.{{ else }}On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq $labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq $labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}. The node claims Service addresses by ARP and can draw their traffic.{{ end }}{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyStrictARPMisconfigured.md
      - alert: KubeProxyStrictARPMisconfigured
        expr: |-
          node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity="warning"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check=~"strict_arp_missing|strict_arp_unwanted", severity="warning"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyStrictARPMisconfigured", alertstate="firing", degree="mild"}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyStrictARPMisconfigured
          degree: mild
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Strict ARP is not as this node needs it.
          description: "{{ if eq $labels.check \"strict_arp_unwanted\" }}Strict ARP is declared off on {{ or $labels.node $labels.instance }}, but {{ if eq $labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq $labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}. That breaks unnumbered pod links and on-link externalIPs.{{ else }}On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq $labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq $labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}. The node claims Service addresses by ARP and can draw their traffic.{{ end }}{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyStrictARPMisconfigured.md
      - alert: KubeProxyHealthCheckPortWrong
        expr: |-
          node_check:kube_proxy_check_failing:held{check="health_check_port_wrong", severity!="info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="health_check_port_wrong", severity!="info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyHealthCheckPortWrong", alertstate="firing", degree=""}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyHealthCheckPortWrong
          reason: "{{/* only in the description */}}"
        annotations:
          summary: A health-check NodePort misleads its load balancer.
          description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "no_answer" }}nothing answers on it, although the node has a ready endpoint{{ else if eq $labels.reason "other_program" }}another program answers on it{{ else if eq $labels.reason "says_unhealthy" }}kube-proxy reports no endpoint, although the node has a ready one{{ else if eq $labels.reason "says_healthy" }}kube-proxy reports an endpoint, although the node has no ready one{{ else }}the check health_check_port_wrong fails{{ end }}. The load balancer avoids working pods there, or sends connections that the node drops.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyHealthCheckPortWrong.md
      - alert: KubeProxyConntrackLimitLow
        expr: |-
          node_check:kube_proxy_check_failing:held{check="conntrack_limit_low", severity!="info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="conntrack_limit_low", severity!="info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyConntrackLimitLow", alertstate="firing", degree=""}
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyConntrackLimitLow
          reason: "{{/* only in the description */}}"
        annotations:
          summary: The conntrack table is smaller than kube-proxy was configured to make it.
          description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}nf_conntrack_max was lowered after kube-proxy set it{{ else }}the check conntrack_limit_low fails{{ end }}. The table will fill sooner than planned.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyConntrackLimitLow.md
      - alert: KubeProxyConntrackStaleUDP
        expr: |-
          node_check:kube_proxy_check_failing:held{check="conntrack_stale_udp", severity!="info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="conntrack_stale_udp", severity!="info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyConntrackStaleUDP", alertstate="firing", degree=""}
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyConntrackStaleUDP
          reason: "{{/* only in the description */}}"
        annotations:
          summary: UDP flows to a Service reach no serving endpoint.
          description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "stale_backend" }}UDP flows are pinned to a backend that is gone{{ else if eq $labels.reason "untranslated" }}UDP flows began before the Service had rules, and still bypass them{{ else }}the check conntrack_stale_udp fails{{ end }}. Their clients, often of DNS, get no answer until the flows are deleted.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyConntrackStaleUDP.md
      - alert: KubeProxyModeLeftovers
        expr: |-
          node_check:kube_proxy_check_failing:held{check="mode_leftovers", severity!="info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="mode_leftovers", severity!="info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyModeLeftovers", alertstate="firing", degree=""}
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyModeLeftovers
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Rules of another proxy mode are still live.
          description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}{{ . }} mode left live rules behind{{ else }}the check mode_leftovers fails{{ end }}. They act on Service traffic, and nothing keeps them up to date.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyModeLeftovers.md
      - alert: KubeProxyIptablesBackendSplit
        expr: |-
          node_check:kube_proxy_check_failing:held{check="iptables_backend_split", severity!="info"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="iptables_backend_split", severity!="info"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyIptablesBackendSplit", alertstate="firing", degree=""}
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyIptablesBackendSplit
          reason: "{{/* only in the description */}}"
        annotations:
          summary: Rules are split between the legacy and the nft iptables store.
          description: 'On {{ or $labels.node $labels.instance }}, {{ if eq $labels.reason "both_stores" }}Service rules are in both the legacy and the nft store{{ else if eq $labels.reason "differs_from_kubelet" }}kube-proxy and kubelet use different iptables stores{{ else }}the check iptables_backend_split fails{{ end }}. Both stores act on packets, and can overrule each other.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyIptablesBackendSplit.md
      - alert: KubeProxyConntrackInvalidUnprotected
        expr: |-
          node_check:kube_proxy_check_failing:held{check="conntrack_invalid_unprotected"} == 1
          or (
            node_check:kube_proxy_check_failing:held{check="conntrack_invalid_unprotected"}
            and on (__CLUSTER_LABEL__, node, instance) ALERTS{alertname="KubeProxyConntrackInvalidUnprotected", alertstate="firing", degree=""}
          )
        for: 15m
        keep_firing_for: 3m
        labels:
          severity: info
          fault: KubeProxyConntrackInvalidUnprotected
          reason: "{{/* only in the description */}}"
        annotations:
          summary: INVALID packets can reset Service connections.
          description: "On {{ or $labels.node $labels.instance }}, {{ with $labels.reason }}INVALID packets are neither tolerated nor dropped{{ else }}the check conntrack_invalid_unprotected fails{{ end }}. If clients see connection resets, this may be why.{{ if eq $value 0.0 }} This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyConntrackInvalidUnprotected.md
      - alert: KubeProxyConntrackTableFull
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            max_over_time(kube_proxy_conntrack_entries{__SELECTOR__}[5m]) / (last_over_time(kube_proxy_conntrack_entries_limit{__SELECTOR__}[5m]) > 0) > __THRESHOLD__
            and (
              increase(kube_proxy_conntrack_drop_total{__SELECTOR__}[5m]) > 0
              or increase(kube_proxy_conntrack_early_drop_total{__SELECTOR__}[5m]) > 0
              or (kube_proxy_conntrack_entries{__SELECTOR__} / (kube_proxy_conntrack_entries_limit{__SELECTOR__} > 0) >= 0.99 unless kube_proxy_conntrack_drop_total{__SELECTOR__})
            ),
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          unless on (__CLUSTER_LABEL__, node, instance) (max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            kube_proxy_check_failing{check="conntrack_full", __SELECTOR__},
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          )) == 0) + __THRESHOLD__ >= 0.95
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyConntrackTableFull", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"conntrack", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 1m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxyConntrackTableFull
        annotations:
          summary: The conntrack table is full, and new connections are dropped.
          description: "The conntrack table on {{ or $labels.node $labels.instance }} is full, so new connections are dropped. {{ if ge $value 0.0 }}It reached {{ $value | humanizePercentage }} of nf_conntrack_max.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyConntrackTableFull.md
      - alert: KubeProxyConntrackFillingUp
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            kube_proxy_conntrack_entries{__SELECTOR__} / (kube_proxy_conntrack_entries_limit{__SELECTOR__} > 0) > __THRESHOLD__,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyConntrackFillingUp", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"conntrack", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyConntrackFillingUp
        annotations:
          summary: The conntrack table is nearly full.
          description: "The conntrack table on {{ or $labels.node $labels.instance }} is nearly full; at the limit, new connections are dropped. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of nf_conntrack_max.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyConntrackFillingUp.md
      - alert: KubeProxyConntrackWillFill
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            kube_proxy_conntrack_entries{__SELECTOR__} / (kube_proxy_conntrack_entries_limit{__SELECTOR__} > 0) > 0.5
            and predict_linear(kube_proxy_conntrack_entries{__SELECTOR__}[15m], (__THRESHOLD__ * 60)) > kube_proxy_conntrack_entries_limit{__SELECTOR__}
            and predict_linear(kube_proxy_conntrack_entries{__SELECTOR__}[5m], (__THRESHOLD__ * 60)) > kube_proxy_conntrack_entries_limit{__SELECTOR__},
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyConntrackWillFill", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"conntrack", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 6m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyConntrackWillFill
        annotations:
          summary: The conntrack table is on course to fill.
          description: "The conntrack table on {{ or $labels.node $labels.instance }} keeps growing, and is on course to fill within __THRESHOLD__ minutes. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of nf_conntrack_max.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyConntrackWillFill.md
      - alert: KubeProxyConntrackInsertsFailing
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            increase(kube_proxy_conntrack_insert_failed_total{__SELECTOR__}[5m]) > __THRESHOLD__
            and increase(kube_proxy_conntrack_drop_total{__SELECTOR__}[5m]) > __THRESHOLD__,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyConntrackInsertsFailing", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"conntrack_stats", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyConntrackInsertsFailing
        annotations:
          summary: Conntrack inserts fail, which delays DNS lookups and new connections.
          description: 'New flows on {{ or $labels.node $labels.instance }} clash in conntrack and lose their first packet, as in 5-second DNS lookups. {{ if ge $value 0.0 }}{{ printf "%.0f" $value }} inserts failed in 5 minutes.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyConntrackInsertsFailing.md
      - alert: KubeProxyIPSetFillingUp
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance, set) (label_replace(label_replace(
            (kube_proxy_ipset_entries{__SELECTOR__} > 0) / (kube_proxy_ipset_entries_limit{__SELECTOR__} > 0) > __THRESHOLD__
            and ignoring (set, mode, version) kube_proxy_info{mode="ipvs", __SELECTOR__},
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance, set) (
            -max by (__CLUSTER_LABEL__, node, instance, set) (ALERTS{alertname="KubeProxyIPSetFillingUp", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"ipset|kubeproxy", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyIPSetFillingUp
        annotations:
          summary: One of kube-proxy's ipsets is nearly full.
          description: "ipset {{ $labels.set }} on {{ or $labels.node $labels.instance }} is nearly full; at the limit, new Services do not work. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of maxelem.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyIPSetFillingUp.md
      - alert: KubeProxyNeighbourTableFull
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance, ip_family) (label_replace(label_replace(
            increase(kube_proxy_neighbour_overflows_total{__SELECTOR__}[5m]) > __THRESHOLD__,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          unless on (__CLUSTER_LABEL__, node, instance) max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            kube_proxy_check_failing{check="neighbour_full", __SELECTOR__},
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          )) == 0
          or on (__CLUSTER_LABEL__, node, instance, ip_family) (
            -max by (__CLUSTER_LABEL__, node, instance, ip_family) (ALERTS{alertname="KubeProxyNeighbourTableFull", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"neighbour", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 1m
        keep_firing_for: 3m
        labels:
          severity: critical
          fault: KubeProxyNeighbourTableFull
        annotations:
          summary: The neighbour table is full, and packets to new neighbours are dropped.
          description: 'The {{ $labels.ip_family }} neighbour table on {{ or $labels.node $labels.instance }} is at gc_thresh3, so packets to new neighbours are dropped. {{ if ge $value 0.0 }}{{ printf "%.0f" $value }} were refused in 5 minutes.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyNeighbourTableFull.md
      - alert: KubeProxyNeighbourTableFillingUp
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance, ip_family) (label_replace(label_replace(
            kube_proxy_neighbour_entries{__SELECTOR__} / (kube_proxy_neighbour_entries_limit{__SELECTOR__} > 0) > __THRESHOLD__ < 1.1,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance, ip_family) (
            -max by (__CLUSTER_LABEL__, node, instance, ip_family) (ALERTS{alertname="KubeProxyNeighbourTableFillingUp", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"neighbour", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyNeighbourTableFillingUp
        annotations:
          summary: The neighbour table is nearly full.
          description: "The {{ $labels.ip_family }} neighbour table on {{ or $labels.node $labels.instance }} is nearly full; at the limit, packets to new neighbours are dropped. {{ if ge $value 0.0 }}It is at {{ $value | humanizePercentage }} of gc_thresh3.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyNeighbourTableFillingUp.md
      - alert: KubeProxySyncSlow
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            rate(kube_proxy_sync_duration_seconds_sum{__SELECTOR__}[10m]) / rate(kube_proxy_sync_duration_seconds_count{__SELECTOR__}[10m]) > __THRESHOLD__,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxySyncSlow", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"kubeproxy", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 15m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxySyncSlow
        annotations:
          summary: kube-proxy's syncs are slow.
          description: 'Syncs on {{ or $labels.node $labels.instance }} are slow, so traffic goes to removed pods for longer. {{ if ge $value 0.0 }}They take {{ printf "%.0f" $value }} s on average.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxySyncSlow.md
      - alert: KubeProxyProgrammingSlow
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            rate(kube_proxy_network_programming_duration_seconds_sum{__SELECTOR__}[10m]) / rate(kube_proxy_network_programming_duration_seconds_count{__SELECTOR__}[10m]) > __THRESHOLD__
            and max_over_time(kube_proxy_sync_wait_seconds{__SELECTOR__}[10m]) > __THRESHOLD__,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyProgrammingSlow", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"kubeproxy", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 15m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyProgrammingSlow
        annotations:
          summary: Endpoint changes take long to reach the kernel.
          description: 'Endpoint changes queue up in kube-proxy on {{ or $labels.node $labels.instance }}, so traffic goes to removed pods for longer. {{ if ge $value 0.0 }}They take {{ printf "%.0f" $value }} s on average to reach the kernel.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyProgrammingSlow.md
      - alert: KubeProxyMissingChanges
        expr: |-
          node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum == node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum offset 15m
          and on (__CLUSTER_LABEL__) (
            count by (__CLUSTER_LABEL__) (
              changes(node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum[15m]) >= __THRESHOLD__
              unless on (__CLUSTER_LABEL__, node, instance) max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_process_uptime_seconds{__SELECTOR__} < (20 * 60),
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            ) >= 2
            > (count by (__CLUSTER_LABEL__) (
              node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum
              unless on (__CLUSTER_LABEL__, node, instance) max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_process_uptime_seconds{__SELECTOR__} < (20 * 60),
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            ) - 1) / 2
          )
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyMissingChanges", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"kubeproxy", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
              or (
                changes(node:kube_proxy_sync_proxy_rules_last_queued_timestamp_seconds:sum[15m]) == 0
                unless on (__CLUSTER_LABEL__, node, instance) max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                  kube_proxy_process_uptime_seconds{__SELECTOR__} < (20 * 60),
                  "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
                ))
              )
            )
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyMissingChanges
        annotations:
          summary: kube-proxy hears no changes while its peers do.
          description: "kube-proxy on {{ or $labels.node $labels.instance }} has heard of no Service change for 15 minutes or more, while most other nodes have. Its watch is probably open but dead: restart it."
          runbook_url: __RUNBOOK_URL__/KubeProxyMissingChanges.md
      - alert: KubeProxyRestarting
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            changes(kube_proxy_process_start_time_seconds{__SELECTOR__}[30m]) > __THRESHOLD__,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyRestarting", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"kubeproxy", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_process_uptime_seconds{__SELECTOR__} < (10 * 60),
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyRestarting
        annotations:
          summary: kube-proxy keeps restarting.
          description: 'kube-proxy on {{ or $labels.node $labels.instance }} keeps restarting, and Service changes wait each time. {{ if ge $value 0.0 }}It restarted {{ printf "%.0f" $value }} times in 30 minutes.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyRestarting.md
      - alert: KubeProxyExporterDown
        expr: |-
          node:kube_proxy_exporter_up:max == 0
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyExporterDown", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
            )
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyExporterDown
        annotations:
          summary: kube-proxy-exporter does not answer.
          description: Prometheus cannot scrape the exporter on {{ or $labels.node $labels.instance }}, so new faults there go unseen.
          runbook_url: __RUNBOOK_URL__/KubeProxyExporterDown.md
      - alert: KubeProxyExporterAbsent
        expr: |-
          max by (__CLUSTER_LABEL__) (last_over_time(cluster:kube_proxy_exporter_up:count[6h]) unless cluster:kube_proxy_exporter_up:count)
          or (max by (__CLUSTER_LABEL__) (absent(up{__SELECTOR__})) unless on () last_over_time(cluster:kube_proxy_exporter_up:count[6h]))
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyExporterAbsent
        annotations:
          summary: Prometheus has no kube-proxy-exporter to scrape.
          description: Prometheus has no exporter target in {{ with $labels.__CLUSTER_LABEL__ }}cluster {{ . }}{{ else }}the cluster{{ end }}, so no node is watched. The DaemonSet or its monitor is gone, or the job selector does not match.
          runbook_url: __RUNBOOK_URL__/KubeProxyExporterAbsent.md
      - alert: KubeProxyExporterMissing
        expr: |-
          (
            max by (__CLUSTER_LABEL__, node) (kube_node_status_condition{condition="Ready", status="true", __KUBE_STATE_METRICS_SELECTOR__} == 1)
            unless on (__CLUSTER_LABEL__, node) node:kube_proxy_exporter_up:max
            unless on (__CLUSTER_LABEL__, node) kube_node_info{os_image=~"(?i).*windows.*", __KUBE_STATE_METRICS_SELECTOR__}
            unless on (__CLUSTER_LABEL__, node) kube_node_info{node=~"fargate-.*|virtual-(kubelet|node).*", __KUBE_STATE_METRICS_SELECTOR__}
            unless on (__CLUSTER_LABEL__, node) kube_node_spec_taint{key="eks.amazonaws.com/compute-type", value="fargate", __KUBE_STATE_METRICS_SELECTOR__}
            unless on (__CLUSTER_LABEL__, node) kube_node_spec_taint{key="virtual-kubelet.io/provider", __KUBE_STATE_METRICS_SELECTOR__}
            and on (__CLUSTER_LABEL__) node:kube_proxy_exporter_up:max{node!=""}
          )
          or on (__CLUSTER_LABEL__, node, instance) (
            -max by (__CLUSTER_LABEL__, node, instance) (ALERTS{alertname="KubeProxyExporterMissing", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              max by (__CLUSTER_LABEL__, node) (kube_node_status_condition{condition="Ready", status="true", __KUBE_STATE_METRICS_SELECTOR__} == 0) unless on (__CLUSTER_LABEL__, node) node:kube_proxy_exporter_up:max
            )
          )
        for: 15m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyExporterMissing
        annotations:
          summary: A node has no kube-proxy-exporter.
          description: "{{ or $labels.node $labels.instance }} could run the exporter, but Prometheus has no target there, so its faults go unseen."
          runbook_url: __RUNBOOK_URL__/KubeProxyExporterMissing.md
      - alert: KubeProxyExporterBlind
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance, collector) (label_replace(label_replace(
            kube_proxy_exporter_collector_denied{__SELECTOR__}
            or kube_proxy_exporter_collector_success{collector!="kubeproxy", __SELECTOR__} == 0,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance, collector) (
            -max by (__CLUSTER_LABEL__, node, instance, collector) (ALERTS{alertname="KubeProxyExporterBlind", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
            )
          )
        for: 10m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyExporterBlind
        annotations:
          summary: kube-proxy-exporter cannot read one of its sources.
          description: "The exporter on {{ or $labels.node $labels.instance }} cannot read its {{ $labels.collector }} source, so the checks that need it are blind. {{ if lt $value 0.0 }}This is the last that was seen: the node cannot be judged at present.{{ else if gt $value 0.0 }}It lacks a capability or a permission.{{ else }}The read fails; its log says why.{{ end }}"
          runbook_url: __RUNBOOK_URL__/KubeProxyExporterBlind.md
      - alert: KubeProxyCheckUndecided
        expr: |-
          max by (__CLUSTER_LABEL__, node, instance, check) (label_replace(label_replace(
            kube_proxy_check_unknown{check!~"conntrack_invalid_unprotected", __SELECTOR__} == 1,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          and on (__CLUSTER_LABEL__, node, instance) max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
            kube_proxy_up{__SELECTOR__} == 1,
            "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
          ))
          or on (__CLUSTER_LABEL__, node, instance, check) (
            -max by (__CLUSTER_LABEL__, node, instance, check) (ALERTS{alertname="KubeProxyCheckUndecided", alertstate="firing"})
            and on (__CLUSTER_LABEL__, node, instance) (
              node:kube_proxy_exporter_up:unseen
              or max by (__CLUSTER_LABEL__, node, instance) (label_replace(label_replace(
                kube_proxy_exporter_collector_success{collector=~"kubeproxy", __SELECTOR__} == 0,
                "target", "$1", "instance", "(.*)"), "instance", "", "node", ".+"
              ))
            )
          )
        for: 30m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyCheckUndecided
        annotations:
          summary: A check has long been undecided.
          description: The check {{ $labels.check }} cannot be decided on {{ or $labels.node $labels.instance }}, so that fault would go unseen. The exporter's report says what it lacks.
          runbook_url: __RUNBOOK_URL__/KubeProxyCheckUndecided.md
      - alert: KubeProxyLoadBalancerStuckDeleting
        expr: |-
          topk by (__CLUSTER_LABEL__) (
            1,
            max by (__CLUSTER_LABEL__, service_name) (kube_proxy_load_balancer_deleting_seconds{__SELECTOR__} > (__THRESHOLD__ * 60))
          )
          or on (__CLUSTER_LABEL__) (
            -max by (__CLUSTER_LABEL__) (ALERTS{alertname="KubeProxyLoadBalancerStuckDeleting", alertstate="firing"})
            and on (__CLUSTER_LABEL__) (
              max by (__CLUSTER_LABEL__) (kube_proxy_exporter_collector_success{collector="audit", __SELECTOR__}) == 0
              or (last_over_time(cluster:kube_proxy_exporter_up:count[15m]) unless on (__CLUSTER_LABEL__) up{__SELECTOR__} == 1)
            )
          )
        for: 5m
        keep_firing_for: 3m
        labels:
          severity: warning
          fault: KubeProxyLoadBalancerStuckDeleting
          service_name: "{{/* only in the description */}}"
        annotations:
          summary: A LoadBalancer Service is stuck deleting.
          description: 'In {{ with $labels.__CLUSTER_LABEL__ }}cluster {{ . }}{{ else }}the cluster{{ end }}, {{ or $labels.service_name "a Service" }} is stuck on the load-balancer-cleanup finalizer, and stays programmed on every node. {{ if ge $value 0.0 }}It was deleted {{ $value | humanizeDuration }} ago.{{ else }}This is the last that was seen: the node cannot be judged at present.{{ end }}'
          runbook_url: __RUNBOOK_URL__/KubeProxyLoadBalancerStuckDeleting.md
      - alert: KubeProxyFaultWidespread
        expr: |-
          (
            count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical"})) >= 3 > on (__CLUSTER_LABEL__) group_left () (__THRESHOLD__ * cluster:kube_proxy_exporter_up:count)
            or count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical"})) >= __NODES__
          )
          and on (__CLUSTER_LABEL__, fault) (
            ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"}
            unless ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"} offset 2m
          )
          or (
            count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"})) >= 3 > on (__CLUSTER_LABEL__) group_left () (__THRESHOLD__ * cluster:kube_proxy_exporter_up:count)
            or count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="critical", alertstate="firing"})) >= __NODES__
          )
        for: 0s
        keep_firing_for: 3m
        labels:
          severity: critical
        annotations:
          summary: Many nodes have the same fault.
          description: "{{ printf \"%.0f\" $value }} nodes in {{ with $labels.__CLUSTER_LABEL__ }}cluster {{ . }}{{ else }}the cluster{{ end }} have {{ $labels.fault }}{{ with printf `ALERTS{__CLUSTER_LABEL__=%q, alertname=%q, alertstate=\"firing\"}` $labels.__CLUSTER_LABEL__ $labels.fault | query | sortByLabel \"node\" }}{{ with first . }}, among them {{ or .Labels.node .Labels.instance }}{{ with or .Labels.collector .Labels.set }} ({{ . }}){{ end }}{{ end }}{{ end }}. {{ if eq $labels.fault \"KubeProxyAddressCaptured\" }}A Service has taken the API server's or the gateway's address.{{ else if eq $labels.fault \"KubeProxyNotResponding\" }}kube-proxy is down.{{ else if eq $labels.fault \"KubeProxyAPIUnreachable\" }}kube-proxy cannot read from the API server.{{ else if eq $labels.fault \"KubeProxyNodeNameMismatch\" }}kube-proxy has the wrong node name.{{ else if eq $labels.fault \"KubeProxyIPSetWrongType\" }}One of kube-proxy's ipsets has the wrong type.{{ else if eq $labels.fault \"KubeProxyIPSetFull\" }}One of kube-proxy's ipsets is full.{{ else if eq $labels.fault \"KubeProxySyncFailing\" }}kube-proxy's syncs fail.{{ else if eq $labels.fault \"KubeProxySyncStale\" }}kube-proxy's rules are out of date.{{ else if eq $labels.fault \"KubeProxyRulesMissing\" }}Something removed kube-proxy's rules.{{ else if eq $labels.fault \"KubeProxyDataplaneDrift\" }}The kernel's Service rules differ from what the API server says.{{ else if eq $labels.fault \"KubeProxySysctlWrong\" }}A sysctl that Service traffic needs is wrong.{{ else if eq $labels.fault \"KubeProxyServicePathBlocked\" }}A rule, route or link on the node blocks connections to Services.{{ else if eq $labels.fault \"KubeProxyServiceFlowsUnanswered\" }}Connections to Services leave the node and get no answer.{{ else if eq $labels.fault \"KubeProxyStrictARPMisconfigured\" }}Strict ARP is not as this node needs it.{{ else if eq $labels.fault \"KubeProxyHealthCheckPortWrong\" }}A health-check NodePort misleads its load balancer.{{ else if eq $labels.fault \"KubeProxyConntrackLimitLow\" }}The conntrack table is smaller than kube-proxy was configured to make it.{{ else if eq $labels.fault \"KubeProxyConntrackStaleUDP\" }}UDP flows to a Service reach no serving endpoint.{{ else if eq $labels.fault \"KubeProxyModeLeftovers\" }}Rules of another proxy mode are still live.{{ else if eq $labels.fault \"KubeProxyIptablesBackendSplit\" }}Rules are split between the legacy and the nft iptables store.{{ else if eq $labels.fault \"KubeProxyConntrackInvalidUnprotected\" }}INVALID packets can reset Service connections.{{ else if eq $labels.fault \"KubeProxyConntrackTableFull\" }}The conntrack table is full, and new connections are dropped.{{ else if eq $labels.fault \"KubeProxyConntrackFillingUp\" }}The conntrack table is nearly full.{{ else if eq $labels.fault \"KubeProxyConntrackWillFill\" }}The conntrack table is on course to fill.{{ else if eq $labels.fault \"KubeProxyConntrackInsertsFailing\" }}Conntrack inserts fail, which delays DNS lookups and new connections.{{ else if eq $labels.fault \"KubeProxyIPSetFillingUp\" }}One of kube-proxy's ipsets is nearly full.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFull\" }}The neighbour table is full, and packets to new neighbours are dropped.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFillingUp\" }}The neighbour table is nearly full.{{ else if eq $labels.fault \"KubeProxySyncSlow\" }}kube-proxy's syncs are slow.{{ else if eq $labels.fault \"KubeProxyProgrammingSlow\" }}Endpoint changes take long to reach the kernel.{{ else if eq $labels.fault \"KubeProxyMissingChanges\" }}kube-proxy hears no changes while its peers do.{{ else if eq $labels.fault \"KubeProxyRestarting\" }}kube-proxy keeps restarting.{{ else if eq $labels.fault \"KubeProxyExporterDown\" }}kube-proxy-exporter does not answer.{{ else if eq $labels.fault \"KubeProxyExporterAbsent\" }}Prometheus has no kube-proxy-exporter to scrape.{{ else if eq $labels.fault \"KubeProxyExporterMissing\" }}A node has no kube-proxy-exporter.{{ else if eq $labels.fault \"KubeProxyExporterBlind\" }}kube-proxy-exporter cannot read one of its sources.{{ else if eq $labels.fault \"KubeProxyCheckUndecided\" }}A check has long been undecided.{{ else }}{{ end }}{{ range printf `topk(1, count by (check, reason) (node_check:kube_proxy_check_failing:held and on (__CLUSTER_LABEL__, node, instance, check) ALERTS{__CLUSTER_LABEL__=%q, alertname=%q, alertstate=\"firing\"}))` $labels.__CLUSTER_LABEL__ $labels.fault | query }} The commonest cause: {{ if eq .Labels.check \"conntrack_full\" }}{{ if eq .Labels.reason \"full\" }}the conntrack table is full{{ else if eq .Labels.reason \"nearly_full\" }}the conntrack table is nearly full{{ else }}the check conntrack_full fails{{ end }}{{ else if eq .Labels.check \"neighbour_full\" }}{{ if eq .Labels.reason \"full\" }}a neighbour table is full{{ else if eq .Labels.reason \"nearly_full\" }}a neighbour table is nearly full{{ else }}the check neighbour_full fails{{ end }}{{ else if eq .Labels.check \"address_captured\" }}{{ if eq .Labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq .Labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}{{ else if eq .Labels.check \"kube_proxy_down\" }}{{ if eq .Labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq .Labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq .Labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}{{ else if eq .Labels.check \"api_unreachable\" }}{{ if eq .Labels.reason \"connection_error\" }}its connections fail{{ else if eq .Labels.reason \"unauthorized\" }}its credentials are rejected (401){{ else if eq .Labels.reason \"forbidden\" }}it lacks permission (403){{ else if eq .Labels.reason \"not_found\" }}it asks for an API that is not served (404), which points to version skew{{ else if eq .Labels.reason \"throttled\" }}its requests are throttled (429) and none gets through{{ else if eq .Labels.reason \"server_error\" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}{{ else if eq .Labels.check \"node_name_mismatch\" }}{{ if eq .Labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq .Labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq .Labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}{{ else if eq .Labels.check \"ipset_wrong_type\" }}{{ with .Labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}{{ else if eq .Labels.check \"ipset_full\" }}{{ with .Labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}{{ else if eq .Labels.check \"sync_failing\" }}{{ if eq .Labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq .Labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}{{ else if eq .Labels.check \"sync_stale\" }}{{ if eq .Labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq .Labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq .Labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}{{ else if eq .Labels.check \"rules_missing\" }}{{ if eq .Labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq .Labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq .Labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq .Labels.reason \"no_services\" }}no Service is programmed{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}{{ else if eq .Labels.check \"dataplane_drift\" }}{{ if eq .Labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq .Labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq .Labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq .Labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq .Labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq .Labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq .Labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq .Labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq .Labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq .Labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq .Labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }}{{ else if eq .Labels.check \"sysctl_wrong\" }}{{ if eq .Labels.reason \"net.ipv4.ip_forward\" }}net.ipv4.ip_forward is not 1{{ else if eq .Labels.reason \"net.ipv6.conf.all.forwarding\" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-iptables\" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-ip6tables\" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conntrack\" }}net.ipv4.vs.conntrack is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_nodest_conn\" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_quiescent_template\" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conn_reuse_mode\" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq .Labels.reason \"net.ipv4.ip_local_port_range\" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}{{ else if eq .Labels.check \"service_path_blocked\" }}{{ if eq .Labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq .Labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq .Labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq .Labels.reason \"route\" }}connections to Services have no working route{{ else if eq .Labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq .Labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq .Labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq .Labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}{{ else if eq .Labels.check \"service_flows_unanswered\" }}{{ if eq .Labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq .Labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq .Labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq .Labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}{{ else if eq .Labels.check \"health_check_port_wrong\" }}{{ if eq .Labels.reason \"no_answer\" }}nothing answers on it, although the node has a ready endpoint{{ else if eq .Labels.reason \"other_program\" }}another program answers on it{{ else if eq .Labels.reason \"says_unhealthy\" }}kube-proxy reports no endpoint, although the node has a ready one{{ else if eq .Labels.reason \"says_healthy\" }}kube-proxy reports an endpoint, although the node has no ready one{{ else }}the check health_check_port_wrong fails{{ end }}{{ else if eq .Labels.check \"strict_arp_missing\" }}{{ if eq .Labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq .Labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq .Labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}{{ else if eq .Labels.check \"strict_arp_unwanted\" }}{{ if eq .Labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq .Labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}{{ else if eq .Labels.check \"conntrack_limit_low\" }}{{ with .Labels.reason }}nf_conntrack_max was lowered after kube-proxy set it{{ else }}the check conntrack_limit_low fails{{ end }}{{ else if eq .Labels.check \"conntrack_stale_udp\" }}{{ if eq .Labels.reason \"stale_backend\" }}UDP flows are pinned to a backend that is gone{{ else if eq .Labels.reason \"untranslated\" }}UDP flows began before the Service had rules, and still bypass them{{ else }}the check conntrack_stale_udp fails{{ end }}{{ else if eq .Labels.check \"mode_leftovers\" }}{{ with .Labels.reason }}{{ . }} mode left live rules behind{{ else }}the check mode_leftovers fails{{ end }}{{ else if eq .Labels.check \"iptables_backend_split\" }}{{ if eq .Labels.reason \"both_stores\" }}Service rules are in both the legacy and the nft store{{ else if eq .Labels.reason \"differs_from_kubelet\" }}kube-proxy and kubelet use different iptables stores{{ else }}the check iptables_backend_split fails{{ end }}{{ else if eq .Labels.check \"conntrack_invalid_unprotected\" }}{{ with .Labels.reason }}INVALID packets are neither tolerated nor dropped{{ else }}the check conntrack_invalid_unprotected fails{{ end }}{{ else }}unknown{{ end }}.{{ end }} Look for what they share, such as a rollout."
          runbook_url: __RUNBOOK_URL__/KubeProxyFaultWidespread.md
      - alert: KubeProxyFaultWidespread
        expr: |-
          (
            count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning"})) >= 3 > on (__CLUSTER_LABEL__) group_left () (__THRESHOLD__ * cluster:kube_proxy_exporter_up:count)
            or count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning"})) >= __NODES__
          )
          and on (__CLUSTER_LABEL__, fault) (
            ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"}
            unless ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"} offset 2m
          )
          or (
            count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"})) >= 3 > on (__CLUSTER_LABEL__) group_left () (__THRESHOLD__ * cluster:kube_proxy_exporter_up:count)
            or count by (__CLUSTER_LABEL__, fault) (max by (__CLUSTER_LABEL__, node, instance, fault) (ALERTS{fault=~"KubeProxy.+", alertname!="KubeProxyFaultWidespread", severity="warning", alertstate="firing"})) >= __NODES__
          )
        for: 0s
        keep_firing_for: 3m
        labels:
          severity: warning
          degree: mild
        annotations:
          summary: Many nodes have the same fault.
          description: "{{ printf \"%.0f\" $value }} nodes in {{ with $labels.__CLUSTER_LABEL__ }}cluster {{ . }}{{ else }}the cluster{{ end }} have {{ $labels.fault }}{{ with printf `ALERTS{__CLUSTER_LABEL__=%q, alertname=%q, alertstate=\"firing\"}` $labels.__CLUSTER_LABEL__ $labels.fault | query | sortByLabel \"node\" }}{{ with first . }}, among them {{ or .Labels.node .Labels.instance }}{{ with or .Labels.collector .Labels.set }} ({{ . }}){{ end }}{{ end }}{{ end }}. {{ if eq $labels.fault \"KubeProxyAddressCaptured\" }}A Service has taken the API server's or the gateway's address.{{ else if eq $labels.fault \"KubeProxyNotResponding\" }}kube-proxy is down.{{ else if eq $labels.fault \"KubeProxyAPIUnreachable\" }}kube-proxy cannot read from the API server.{{ else if eq $labels.fault \"KubeProxyNodeNameMismatch\" }}kube-proxy has the wrong node name.{{ else if eq $labels.fault \"KubeProxyIPSetWrongType\" }}One of kube-proxy's ipsets has the wrong type.{{ else if eq $labels.fault \"KubeProxyIPSetFull\" }}One of kube-proxy's ipsets is full.{{ else if eq $labels.fault \"KubeProxySyncFailing\" }}kube-proxy's syncs fail.{{ else if eq $labels.fault \"KubeProxySyncStale\" }}kube-proxy's rules are out of date.{{ else if eq $labels.fault \"KubeProxyRulesMissing\" }}Something removed kube-proxy's rules.{{ else if eq $labels.fault \"KubeProxyDataplaneDrift\" }}The kernel's Service rules differ from what the API server says.{{ else if eq $labels.fault \"KubeProxySysctlWrong\" }}A sysctl that Service traffic needs is wrong.{{ else if eq $labels.fault \"KubeProxyServicePathBlocked\" }}A rule, route or link on the node blocks connections to Services.{{ else if eq $labels.fault \"KubeProxyServiceFlowsUnanswered\" }}Connections to Services leave the node and get no answer.{{ else if eq $labels.fault \"KubeProxyStrictARPMisconfigured\" }}Strict ARP is not as this node needs it.{{ else if eq $labels.fault \"KubeProxyHealthCheckPortWrong\" }}A health-check NodePort misleads its load balancer.{{ else if eq $labels.fault \"KubeProxyConntrackLimitLow\" }}The conntrack table is smaller than kube-proxy was configured to make it.{{ else if eq $labels.fault \"KubeProxyConntrackStaleUDP\" }}UDP flows to a Service reach no serving endpoint.{{ else if eq $labels.fault \"KubeProxyModeLeftovers\" }}Rules of another proxy mode are still live.{{ else if eq $labels.fault \"KubeProxyIptablesBackendSplit\" }}Rules are split between the legacy and the nft iptables store.{{ else if eq $labels.fault \"KubeProxyConntrackInvalidUnprotected\" }}INVALID packets can reset Service connections.{{ else if eq $labels.fault \"KubeProxyConntrackTableFull\" }}The conntrack table is full, and new connections are dropped.{{ else if eq $labels.fault \"KubeProxyConntrackFillingUp\" }}The conntrack table is nearly full.{{ else if eq $labels.fault \"KubeProxyConntrackWillFill\" }}The conntrack table is on course to fill.{{ else if eq $labels.fault \"KubeProxyConntrackInsertsFailing\" }}Conntrack inserts fail, which delays DNS lookups and new connections.{{ else if eq $labels.fault \"KubeProxyIPSetFillingUp\" }}One of kube-proxy's ipsets is nearly full.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFull\" }}The neighbour table is full, and packets to new neighbours are dropped.{{ else if eq $labels.fault \"KubeProxyNeighbourTableFillingUp\" }}The neighbour table is nearly full.{{ else if eq $labels.fault \"KubeProxySyncSlow\" }}kube-proxy's syncs are slow.{{ else if eq $labels.fault \"KubeProxyProgrammingSlow\" }}Endpoint changes take long to reach the kernel.{{ else if eq $labels.fault \"KubeProxyMissingChanges\" }}kube-proxy hears no changes while its peers do.{{ else if eq $labels.fault \"KubeProxyRestarting\" }}kube-proxy keeps restarting.{{ else if eq $labels.fault \"KubeProxyExporterDown\" }}kube-proxy-exporter does not answer.{{ else if eq $labels.fault \"KubeProxyExporterAbsent\" }}Prometheus has no kube-proxy-exporter to scrape.{{ else if eq $labels.fault \"KubeProxyExporterMissing\" }}A node has no kube-proxy-exporter.{{ else if eq $labels.fault \"KubeProxyExporterBlind\" }}kube-proxy-exporter cannot read one of its sources.{{ else if eq $labels.fault \"KubeProxyCheckUndecided\" }}A check has long been undecided.{{ else }}{{ end }}{{ range printf `topk(1, count by (check, reason) (node_check:kube_proxy_check_failing:held and on (__CLUSTER_LABEL__, node, instance, check) ALERTS{__CLUSTER_LABEL__=%q, alertname=%q, alertstate=\"firing\"}))` $labels.__CLUSTER_LABEL__ $labels.fault | query }} The commonest cause: {{ if eq .Labels.check \"conntrack_full\" }}{{ if eq .Labels.reason \"full\" }}the conntrack table is full{{ else if eq .Labels.reason \"nearly_full\" }}the conntrack table is nearly full{{ else }}the check conntrack_full fails{{ end }}{{ else if eq .Labels.check \"neighbour_full\" }}{{ if eq .Labels.reason \"full\" }}a neighbour table is full{{ else if eq .Labels.reason \"nearly_full\" }}a neighbour table is nearly full{{ else }}the check neighbour_full fails{{ end }}{{ else if eq .Labels.check \"address_captured\" }}{{ if eq .Labels.reason \"api_server\" }}a Service has taken the API server's address{{ else if eq .Labels.reason \"gateway\" }}a Service has taken the gateway's address{{ else }}the check address_captured fails{{ end }}{{ else if eq .Labels.check \"kube_proxy_down\" }}{{ if eq .Labels.reason \"not_listening\" }}nothing listens on its metrics port{{ else if eq .Labels.reason \"frozen\" }}it accepts connections but does not answer in time{{ else if eq .Labels.reason \"bad_answer\" }}its metrics port answers with something that is not kube-proxy's page{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced it{{ else }}the check kube_proxy_down fails{{ end }}{{ else if eq .Labels.check \"api_unreachable\" }}{{ if eq .Labels.reason \"connection_error\" }}its connections fail{{ else if eq .Labels.reason \"unauthorized\" }}its credentials are rejected (401){{ else if eq .Labels.reason \"forbidden\" }}it lacks permission (403){{ else if eq .Labels.reason \"not_found\" }}it asks for an API that is not served (404), which points to version skew{{ else if eq .Labels.reason \"throttled\" }}its requests are throttled (429) and none gets through{{ else if eq .Labels.reason \"server_error\" }}the API server answers with errors (5xx){{ else }}the check api_unreachable fails{{ end }}{{ else if eq .Labels.check \"node_name_mismatch\" }}{{ if eq .Labels.reason \"override\" }}its --hostname-override is not this node's name{{ else if eq .Labels.reason \"unexpanded\" }}its --hostname-override is a variable that was never expanded{{ else if eq .Labels.reason \"hostname\" }}it has no --hostname-override, and the hostname is not this node's name{{ else }}the check node_name_mismatch fails{{ end }}{{ else if eq .Labels.check \"ipset_wrong_type\" }}{{ with .Labels.reason }}ipset {{ . }} has the wrong type or family{{ else }}the check ipset_wrong_type fails{{ end }}{{ else if eq .Labels.check \"ipset_full\" }}{{ with .Labels.reason }}ipset {{ . }} is full{{ else }}the check ipset_full fails{{ end }}{{ else if eq .Labels.check \"sync_failing\" }}{{ if eq .Labels.reason \"iptables_restore\" }}iptables-restore fails{{ else if eq .Labels.reason \"nft\" }}the nft transaction fails{{ else }}the check sync_failing fails{{ end }}{{ else if eq .Labels.check \"sync_stale\" }}{{ if eq .Labels.reason \"work_waiting\" }}Service changes are waiting and no sync has succeeded{{ else if eq .Labels.reason \"first_sync\" }}the first sync since kube-proxy started has not ended{{ else if eq .Labels.reason \"periodic_overdue\" }}even the periodic sync is overdue{{ else }}the check sync_stale fails{{ end }}{{ else if eq .Labels.check \"rules_missing\" }}{{ if eq .Labels.reason \"services\" }}packets no longer reach the Service rules{{ else if eq .Labels.reason \"masquerade\" }}Service traffic is no longer masqueraded{{ else if eq .Labels.reason \"forward\" }}the rules that let forwarded Service traffic through are gone{{ else if eq .Labels.reason \"no_services\" }}no Service is programmed{{ else if eq .Labels.reason \"replaced\" }}an eBPF dataplane has replaced kube-proxy's rules{{ else }}the check rules_missing fails{{ end }}{{ else if eq .Labels.check \"dataplane_drift\" }}{{ if eq .Labels.reason \"no_backends\" }}a Service leads to none of its backends{{ else if eq .Labels.reason \"missing_frontend\" }}a Service's address is not programmed{{ else if eq .Labels.reason \"stale_backend\" }}a Service leads to a backend that is gone or not ready{{ else if eq .Labels.reason \"missing_backend\" }}a Service lacks some of its backends{{ else if eq .Labels.reason \"load_balancer_open\" }}a Service's source ranges are not enforced, which leaves the load balancer open{{ else if eq .Labels.reason \"allowed_source_blocked\" }}a load balancer keeps out clients that the Service's source ranges allow{{ else if eq .Labels.reason \"wrong_masquerade\" }}a Service's connections are not masqueraded, or are where they should keep their source{{ else if eq .Labels.reason \"missing_hairpin\" }}a local backend cannot reach itself through its Service{{ else if eq .Labels.reason \"missing_pod_bypass\" }}pods do not bypass a Service's external Local policy{{ else if eq .Labels.reason \"wrong_affinity\" }}a Service's session affinity, or its timeout, is not what the Service asks for{{ else if eq .Labels.reason \"leftover_frontend\" }}an address of a deleted or changed Service is still programmed{{ else }}the check dataplane_drift fails{{ end }}{{ else if eq .Labels.check \"sysctl_wrong\" }}{{ if eq .Labels.reason \"net.ipv4.ip_forward\" }}net.ipv4.ip_forward is not 1{{ else if eq .Labels.reason \"net.ipv6.conf.all.forwarding\" }}net.ipv6.conf.all.forwarding is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-iptables\" }}net.bridge.bridge-nf-call-iptables is not 1{{ else if eq .Labels.reason \"net.bridge.bridge-nf-call-ip6tables\" }}net.bridge.bridge-nf-call-ip6tables is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conntrack\" }}net.ipv4.vs.conntrack is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_nodest_conn\" }}net.ipv4.vs.expire_nodest_conn is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.expire_quiescent_template\" }}net.ipv4.vs.expire_quiescent_template is not 1{{ else if eq .Labels.reason \"net.ipv4.vs.conn_reuse_mode\" }}net.ipv4.vs.conn_reuse_mode is not 0{{ else if eq .Labels.reason \"net.ipv4.ip_local_port_range\" }}net.ipv4.ip_local_port_range covers NodePorts that are not reserved{{ else }}the check sysctl_wrong fails{{ end }}{{ else if eq .Labels.check \"service_path_blocked\" }}{{ if eq .Labels.reason \"firewall\" }}a firewall rule or policy drops connections to Services{{ else if eq .Labels.reason \"captured\" }}another owner's rule sends a Service's connections to the wrong address{{ else if eq .Labels.reason \"untranslated\" }}connections to a Service do not reach kube-proxy's translation{{ else if eq .Labels.reason \"route\" }}connections to Services have no working route{{ else if eq .Labels.reason \"rp_filter\" }}rp_filter drops connections to a Service{{ else if eq .Labels.reason \"subnet_overlap\" }}the pod subnet overlaps the Service range{{ else if eq .Labels.reason \"hairpin\" }}a pod cannot reach itself through its Service{{ else if eq .Labels.reason \"reply\" }}a Service's replies do not match their connections{{ else }}the check service_path_blocked fails{{ end }}{{ else if eq .Labels.check \"service_flows_unanswered\" }}{{ if eq .Labels.reason \"no_remote_backend\" }}no backend on another node answers{{ else if eq .Labels.reason \"from_node\" }}the node's own connections to Services get no answer{{ else if eq .Labels.reason \"from_pods\" }}its pods' connections to Services get no answer{{ else if eq .Labels.reason \"to_backends\" }}the backends on one node or subnet do not answer it{{ else }}the check service_flows_unanswered fails{{ end }}{{ else if eq .Labels.check \"health_check_port_wrong\" }}{{ if eq .Labels.reason \"no_answer\" }}nothing answers on it, although the node has a ready endpoint{{ else if eq .Labels.reason \"other_program\" }}another program answers on it{{ else if eq .Labels.reason \"says_unhealthy\" }}kube-proxy reports no endpoint, although the node has a ready one{{ else if eq .Labels.reason \"says_healthy\" }}kube-proxy reports an endpoint, although the node has no ready one{{ else }}the check health_check_port_wrong fails{{ end }}{{ else if eq .Labels.check \"strict_arp_missing\" }}{{ if eq .Labels.reason \"not_configured\" }}strictARP is not set in kube-proxy{{ else if eq .Labels.reason \"sysctl_reset\" }}the sysctls were reset after kube-proxy set them{{ else if eq .Labels.reason \"interface_override\" }}an interface's own sysctl overrides the strict one{{ else }}the check strict_arp_missing fails{{ end }}{{ else if eq .Labels.check \"strict_arp_unwanted\" }}{{ if eq .Labels.reason \"configured\" }}kube-proxy is configured with strictARP{{ else if eq .Labels.reason \"sysctl_left\" }}the sysctls are still strict, though kube-proxy does not ask for it{{ else }}the check strict_arp_unwanted fails{{ end }}{{ else if eq .Labels.check \"conntrack_limit_low\" }}{{ with .Labels.reason }}nf_conntrack_max was lowered after kube-proxy set it{{ else }}the check conntrack_limit_low fails{{ end }}{{ else if eq .Labels.check \"conntrack_stale_udp\" }}{{ if eq .Labels.reason \"stale_backend\" }}UDP flows are pinned to a backend that is gone{{ else if eq .Labels.reason \"untranslated\" }}UDP flows began before the Service had rules, and still bypass them{{ else }}the check conntrack_stale_udp fails{{ end }}{{ else if eq .Labels.check \"mode_leftovers\" }}{{ with .Labels.reason }}{{ . }} mode left live rules behind{{ else }}the check mode_leftovers fails{{ end }}{{ else if eq .Labels.check \"iptables_backend_split\" }}{{ if eq .Labels.reason \"both_stores\" }}Service rules are in both the legacy and the nft store{{ else if eq .Labels.reason \"differs_from_kubelet\" }}kube-proxy and kubelet use different iptables stores{{ else }}the check iptables_backend_split fails{{ end }}{{ else if eq .Labels.check \"conntrack_invalid_unprotected\" }}{{ with .Labels.reason }}INVALID packets are neither tolerated nor dropped{{ else }}the check conntrack_invalid_unprotected fails{{ end }}{{ else }}unknown{{ end }}.{{ end }} Look for what they share, such as a rollout."
          runbook_url: __RUNBOOK_URL__/KubeProxyFaultWidespread.md
