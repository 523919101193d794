# Any number may run. With two, one notices a dead machine even if the other was on it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drover-dispatcher
spec:
  replicas: 2
  selector:
    matchLabels: { app: drover-dispatcher }
  template:
    metadata:
      labels: { app: drover-dispatcher }
    spec:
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
          args: [dispatch]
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
