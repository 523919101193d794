# In place of dispatcher.yaml. Tasks, timers and the work of a dead machine then wait for the next pass.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: drover-dispatcher
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      # The next pass is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 120
      template:
        metadata:
          labels: { app: drover-dispatcher }
        spec:
          restartPolicy: Never
          # Else the Service "drover" would set DROVER_PORT to an address.
          enableServiceLinks: false
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 1000
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: dispatcher
              image: drover
              args: [dispatch, --once]
              env:
                - { name: DROVER_CONFIG, value: /etc/drover/drover.yaml }
                - name: REDIS_URL
                  valueFrom: { secretKeyRef: { name: drover, key: REDIS_URL } }
              resources:
                requests: { cpu: 100m, memory: 192Mi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: config, mountPath: /etc/drover }
                - { name: home, mountPath: /home/node }
                - { name: tmp, mountPath: /tmp }
          volumes:
            - { name: config, configMap: { name: drover } }
            - { name: home, emptyDir: {} }
            - { name: tmp, emptyDir: {} }
