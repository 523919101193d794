# For docker-compose.yml. Keep both timeouts below the workers' stop_grace_period.
drainTimeout: 25s
processDrainTimeout: 25s
# git: { tokenEnv: GH_TOKEN }
profiles:
  default:
    sandbox: workspace-write
