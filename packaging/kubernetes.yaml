# One daemon with a volume for its state. First make the tokens:
#   kubectl create secret generic shichen --from-file=admin.token --from-file=ingest.token
# For more replicas, add [cluster] to the config: see docs/scaling.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shichen
data:
  shichen.toml: |
    # With no host it is every address. A probe goes to the pod's own, which may be IPv6.
    [server]
    listen = ":7604"

    [admin]
    listen = ":7605"
    token_file = "/run/secrets/shichen/admin.token"
    ingest_token_file = "/run/secrets/shichen/ingest.token"

    # Once a game server reports its time, this keeps players away from a new pod until the first report.
    # [sync]
    # required = true
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shichen
spec:
  serviceName: shichen-admin
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: shichen }
  template:
    metadata:
      labels: { app: shichen }
    spec:
      automountServiceAccountToken: false
      # The Services' names would become variables that start with SHICHEN_, as the daemon's own do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 7604
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: shichen
          image: shichen:0.3.0
          args: [serve, --config, /etc/shichen/shichen.toml, --log-format, json]
          ports:
            - { name: public, containerPort: 7604 }
            - { name: admin, containerPort: 7605 }
          # On the admin port, which answers even when subscribers have used up the descriptors. The daemon
          # answers probes without TLS even if the port has it.
          livenessProbe:
            grpc: { port: 7605, service: liveness }
            timeoutSeconds: 3
          readinessProbe:
            grpc: { port: 7605 }
            periodSeconds: 3
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # No subPath: a file mounted that way never sees an update.
          volumeMounts:
            - { name: config, mountPath: /etc/shichen }
            - { name: tokens, mountPath: /run/secrets/shichen }
            - { name: state, mountPath: /var/lib/shichen }
      volumes:
        - name: config
          configMap: { name: shichen }
        - name: tokens
          secret: { secretName: shichen }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # A created world takes about 2 KB, and `server.max_worlds` allows a million.
          requests: { storage: 4Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: shichen
spec:
  ipFamilyPolicy: PreferDualStack
  selector: { app: shichen }
  ports:
    - { name: public, port: 7604 }
---
apiVersion: v1
kind: Service
metadata:
  name: shichen-admin
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  # With sync.required a pod is ready only after a report, so reports must reach pods that are not ready.
  publishNotReadyAddresses: true
  selector: { app: shichen }
  ports:
    - { name: admin, port: 7605 }
