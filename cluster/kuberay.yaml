# A Ray cluster on Kubernetes, for KubeRay 1.7. Build and push cluster/Dockerfile, fill in the line
# marked EDIT, then:
#     kubectl apply -f cluster/kuberay.yaml
# docs/clusters.md has the rest.

# Only the cluster's own pods can connect to it. `kubectl exec` and `port-forward` still work.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: optimistree
spec:
  podSelector: &own_pods
    matchLabels:
      ray.io/cluster: optimistree
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: *own_pods
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: optimistree
spec:
  rayVersion: "2.61.0"
  # KubeRay makes a token, keeps it in a secret, and gives it to each pod.
  authOptions:
    mode: token
  # `--workers N` adds pods, up to maxReplicas. They go once they are idle.
  enableInTreeAutoscaling: true

  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams:
      num-cpus: "0"  # the head's cores are for the root
    template:
      spec:
        securityContext: &unprivileged
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
        volumes: &volumes
          - {name: kernels, emptyDir: {}}
        # An actor that had to compile the kernels would be taken for dead.
        initContainers: &compile
          - name: compile
            image: &image registry.example.org/optimistree:0.1.0  # EDIT
            command: [sh, -c, echo boardsize 9 | optimistree gtp]
            env: &env
              - {name: OPTIMISTREE_CACHE, value: /kernels}
            volumeMounts: &mounts
              - {name: kernels, mountPath: /kernels}
            resources:
              limits: {cpu: "3", memory: 4Gi}
        containers:
          - name: ray-head
            image: *image
            env: *env
            volumeMounts: *mounts
            resources:
              limits: {cpu: "4", memory: 8Gi}

  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      minReplicas: 1
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: *unprivileged
          volumes: *volumes
          initContainers: *compile
          containers:
            - name: ray-worker
              image: *image
              env: *env
              volumeMounts: *mounts
              resources:
                limits: {cpu: "16", memory: 8Gi}
