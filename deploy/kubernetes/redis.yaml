# One Redis with a disk. To use another, leave this file out and change REDIS_URL in the Secret.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: drover-redis
spec:
  serviceName: drover-redis
  selector:
    matchLabels: { app: drover-redis }
  template:
    metadata:
      labels: { app: drover-redis }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: redis:8
          # Accepted work survives a crash only if every write is synced and no key is evicted.
          args:
            - redis-server
            - --appendonly
            - "yes"
            - --appendfsync
            - always
            - --maxmemory-policy
            - noeviction
            # Half of the memory below, since rewriting the append-only file can double it.
            - --maxmemory
            - 1gb
            - --requirepass
            - $(REDISCLI_AUTH)
          env:
            - name: REDISCLI_AUTH
              valueFrom: { secretKeyRef: { name: drover, key: REDIS_PASSWORD } }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            exec: { command: [sh, -c, redis-cli ping | grep -q PONG] }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: 250m, memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: drover-redis
spec:
  selector: { app: drover-redis }
  ports:
    - { name: redis, port: 6379, targetPort: redis }
