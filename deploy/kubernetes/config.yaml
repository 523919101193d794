# Roles read it once. After a change: kubectl -n drover rollout restart deployment
apiVersion: v1
kind: ConfigMap
metadata:
  name: drover
data:
  drover.yaml: |
    drainTimeout: 25s
    processDrainTimeout: 25s
    # git: { tokenEnv: GH_TOKEN }
    profiles:
      default:
        sandbox: workspace-write
