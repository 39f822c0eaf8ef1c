# For Google Cloud Managed Service for Prometheus. docs/platforms.md shows how to load the rules there.
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  # The name becomes the `job` label, which the rules select.
  name: kube-proxy-exporter
  # It finds only the pods in its own namespace.
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-proxy-exporter
  endpoints:
    - port: metrics
      interval: 30s
  targetLabels:
    # `node` is not among the defaults.
    metadata: [node, pod]
