# Measures every GPU of several nodes, one pod on each, and leaves a file for each
# node in a shared volume. Then, wherever that volume is mounted:
#
#     kernelgate fleet results --expect nodes.txt
#
# Adapt the number of nodes (completions and parallelism), the GPUs of a node and
# the claim. The claim is ReadWriteMany, and holds the kernelgate program; empty its
# results folder before each run. For a driver upgrade, run one of these instead:
#
#     /shared/kernelgate upgrade before --device all --dir /shared/upgrade
#     /shared/kernelgate upgrade after --dir /shared/upgrade
apiVersion: batch/v1
kind: Job
metadata:
  name: kernelgate
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 0 # a node that fails is a result, and does not end the others
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kernelgate
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: kernelgate
      containers:
        - name: kernelgate
          image: nvidia/cuda:12.6.3-runtime-ubuntu24.04 # for cuBLAS and NCCL
          command: [/bin/sh, -ec]
          args:
            - |
              mkdir -p /shared/results
              exec /shared/kernelgate run --device all >"/shared/results/$KERNELGATE_HOST.txt"
          env:
            - name: KERNELGATE_HOST # a pod's own name changes with every run
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: KERNELGATE_BACKEND # a pod that sees no GPU must not measure the CPU
              value: cuda
          resources:
            limits:
              nvidia.com/gpu: 8
          securityContext:
            allowPrivilegeEscalation: false
          volumeMounts:
            - name: shared
              mountPath: /shared
            - name: shm # NCCL needs more than a container's 64 MiB
              mountPath: /dev/shm
      volumes:
        - name: shared
          persistentVolumeClaim:
            claimName: kernelgate
        - name: shm
          emptyDir:
            medium: Memory
