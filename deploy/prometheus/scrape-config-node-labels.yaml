# In place of scrape-config.yaml: it also gives each target its node's pool and zone.
# Prometheus's ServiceAccount needs to list and watch nodes, as well as the pods in the exporter's namespace.
scrape_configs:
  - job_name: kube-proxy-exporter
    kubernetes_sd_configs:
      - role: pod
        attach_metadata:
          node: true
        namespaces:
          names: [kube-system]
        selectors:
          - role: pod
            label: app.kubernetes.io/name=kube-proxy-exporter
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node
      - source_labels: [__meta_kubernetes_namespace]
        target_label: namespace
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: pod
      - source_labels: [__meta_kubernetes_node_label_topology_kubernetes_io_zone]
        target_label: zone
      # The first of these that the node has. Add your own label, with _ for each character that is not a letter or a digit.
      - source_labels:
          - __meta_kubernetes_node_label_karpenter_sh_nodepool
          - __meta_kubernetes_node_label_eks_amazonaws_com_nodegroup
          - __meta_kubernetes_node_label_cloud_google_com_gke_nodepool
          - __meta_kubernetes_node_label_kubernetes_azure_com_agentpool
        regex: ;*([^;]+).*
        target_label: pool
