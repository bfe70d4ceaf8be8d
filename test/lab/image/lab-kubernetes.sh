#!/bin/bash
# In the guest: starts etcd, the API server, containerd and the kubelet from the second disk, all on loopback.
# There is no scheduler, controller or pod network, so a pod needs `nodeName: lab` and `hostNetwork: true`.
set -eu
mount -o ro /dev/vdb /opt
mkdir -p /var/lib/k8s ~/.kube && cd /var/lib/k8s
ln -sf /opt/kubectl /usr/local/bin/kubectl
daemon() { setsid "$@" >"/var/log/k8s-${1##*/}.log" 2>&1 </dev/null & }
await() { until "$@" >/dev/null 2>&1; do [ $SECONDS -lt 1200 ]; sleep 5; done; }
token=$(cat /proc/sys/kernel/random/uuid)
echo "$token,admin,admin,system:masters" >tokens.csv
cat >~/.kube/config <<END
{apiVersion: v1, kind: Config, current-context: lab, contexts: [{name: lab, context: {cluster: lab, user: admin}}],
 clusters: [{name: lab, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $PWD/certs/apiserver.crt}}],
 users: [{name: admin, user: {token: $token}}]}
END
cat >containerd.toml <<END
version = 2
root = "$PWD/containerd"
state = "/run/k8s-containerd"
grpc.address = "/run/k8s-containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
cgroupDriver: cgroupfs
containerRuntimeEndpoint: unix:///run/k8s-containerd.sock
authentication: {x509: {clientCAFile: /opt/client.crt}}
runtimeRequestTimeout: 10m
imageGCHighThresholdPercent: 100
END
daemon /opt/etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
  --listen-peer-urls http://127.0.0.1:2380
daemon containerd --config containerd.toml
daemon /opt/kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address 10.0.2.15 \
  --cert-dir certs --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 \
  --service-account-issuer lab --service-account-key-file /opt/accounts.key --service-account-signing-key-file /opt/accounts.key \
  --kubelet-preferred-address-types Hostname --kubelet-client-certificate /opt/client.crt --kubelet-client-key /opt/accounts.key \
  --enable-priority-and-fairness=false

import() { ctr -a /run/k8s-containerd.sock -n k8s.io images import "$1"; }
tar -C / -ch bin/busybox | docker import -c 'ENTRYPOINT ["/bin/busybox", "sleep", "2147483647"]' - localhost/pause:1
await ctr -a /run/k8s-containerd.sock version
docker save localhost/pause:1 | import -
import /images/saved.tar
await kubectl get --raw /readyz
daemon /opt/kubelet --config kubelet.yaml --kubeconfig ~/.kube/config
await kubectl create serviceaccount default
await kubectl create configmap kube-root-ca.crt --from-file ca.crt=certs/apiserver.crt
await kubectl get node lab
