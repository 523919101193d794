# Needs KEDA in the cluster.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: drover-worker
spec:
  scaleTargetRef: { name: drover-worker }
  # With 0, the first message after a quiet time waits for a pod.
  minReplicaCount: 1
  maxReplicaCount: 20
  pollingInterval: 10
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Kubernetes may remove a busy pod, so it removes them slowly.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Pods, value: 1, periodSeconds: 60 }]
  triggers:
    - type: metrics-api
      metadata:
        url: http://drover.drover.svc:7420/v1/status
        valueLocation: pools.default.demand
        # The workers' --concurrency.
        targetValue: "4"
        authMode: bearer
      authenticationRef: { name: drover }
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: drover
spec:
  secretTargetRef:
    - { parameter: token, name: drover, key: DROVER_READ_TOKEN }
