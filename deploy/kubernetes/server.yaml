apiVersion: apps/v1
kind: Deployment
metadata:
  name: drover-server
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app: drover-server }
  template:
    metadata:
      labels: { app: drover-server }
    spec:
      # Else the Service "drover" would set DROVER_PORT to an address.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: drover
          args: [serve]
          env:
            - { name: DROVER_CONFIG, value: /etc/drover/drover.yaml }
            - name: REDIS_URL
              valueFrom: { secretKeyRef: { name: drover, key: REDIS_URL } }
            - name: DROVER_TOKEN
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_TOKEN } }
            - name: DROVER_READ_TOKEN
              valueFrom: { secretKeyRef: { name: drover, key: DROVER_READ_TOKEN } }
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            # Prometheus calls a pod by its address. Add your Ingress's name.
            - name: DROVER_ALLOWED_HOSTS
              value: drover,drover.drover,drover.drover.svc,drover.drover.svc.cluster.local,$(POD_IP)
          ports:
            - { name: http, containerPort: 7420 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 30
          # Liveness does not depend on Redis: a restart would not mend an outage.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          # Requests still arrive while the Service drops this pod.
          lifecycle:
            preStop: { exec: { command: [sleep, "5"] } }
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
---
apiVersion: v1
kind: Service
metadata:
  name: drover
spec:
  selector: { app: drover-server }
  ports:
    - { name: http, port: 7420, targetPort: http }
