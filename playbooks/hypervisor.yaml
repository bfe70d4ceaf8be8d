# yaml-language-server: $schema=playbook.schema.json
id: hypervisor
title: The hypervisor
summary: Finds out whether a virtual machine gets the CPU time that it asks for, and on a KVM host, why its guests are interrupted.
subjects: [statement, backend, process, host]

steps:
  - id: platform
    question: Is there a hypervisor beneath this kernel?
    why: A virtual CPU is a thread on another machine, which can be made to wait like any other.
    probe: platform
    with: { deployment: false }
    howToRead: A container is no virtual machine, but it often runs inside one, as on Docker Desktop and most cloud nodes.

  - id: steal
    question: Does the hypervisor withhold CPU time?
    why: >-
      While a virtual CPU waits for a real one, nothing in the guest runs, and no process there is to blame. The
      hypervisor reports that wait as steal time.
    probe: wall-time
    with: { show: steal }
    howToRead: >-
      Under 2% is normal, and from 10% every query feels it. Hyper-V, VirtualBox and by default VMware report no
      steal time, so on those look at the hypervisor's own figure for CPU wait or ready time.

  - id: kvm
    question: Does this machine run guests of its own?
    why: >-
      A guest that spins on a lock wastes its turn if the lock's holder is a virtual CPU that is not running.
      Pause-loop exiting lets the host notice the spinning, and run another virtual CPU.
    probe: kvm-module
    howToRead: '`ple_gap` on Intel and `pause_filter_count` on AMD tune the detection. Zero turns it off.'

  - id: exits
    question: Why do the guests leave the CPU?
    why: Each exit to the host costs microseconds, and its reason tells what the guest was doing.
    probe: kvm-exits
    when: kvmLoaded
    otherwise: Exits can be seen only from a KVM host. If this machine is a guest, run this playbook on the host beneath it.
    howToRead: >-
      `HLT` is an idle guest, and `MSR_WRITE` and `EXTERNAL_INTERRUPT` are timers and wake-ups. Many
      `PAUSE_INSTRUCTION` exits (`pause` on AMD) mean that guests spin on locks, most often because there are more
      virtual CPUs than real ones.

rules:
  - id: cpu-steal
    title: CPU time taken by the hypervisor
    when: cpuStealPercent >= 10 && cpuStealMs >= 20
    mattersWhen: cpuStealMs >= 50 && cpuStealMs >= 0.1 * wallMs
    costMs: cpuStealMs
    explains: [statement-failed]
    headline: The hypervisor withheld ${percent(cpuStealPercent)} of the CPU time
    message:
      - 'This virtual machine was denied ${percent(cpuStealPercent)} of the CPU time that it asked for (healthy: under 2%).'
      - That cost ${subjectName} about ${ms(cpuStealMs)} of ${ms(wallMs)}.
      - Either other guests crowd the physical host, or a burstable instance has used up its credits.
    ruledOut: Steal time was ${percent(cpuStealPercent)} of the CPU time asked for, and cost ${ms(cpuStealMs)}.
    remedies:
      - label: Cloud
        text: >-
          On a burstable type (AWS T, Azure B, shared-core E2), check the CPU credits and move to a type with dedicated CPUs.
          Stopping and starting an instance usually moves it to another host. Either erases its local disks, so first check
          that the data is on a network volume.
      - label: Your own hypervisor
        text: Give this guest's ${count(cpuCount)} virtual CPUs physical cores of their own (`virsh vcpupin` under libvirt), or move other guests away.
      - when: inContainer
        label: Containers
        text: No container setting helps, since the node itself is short of CPU. Move the database to a node with dedicated CPUs.

  - id: pause-loop-exits
    title: Guests interrupted for spinning
    # Bare metal without KVM has no guests, and is none.
    when: pauseExitsPerSecond >= 1000 && pauseExitPercent >= 5 && (kvmLoaded || virtualised)
    mattersWhen: pauseExitsPerSecond >= 10000
    headline: Guests exit ${count(pauseExitsPerSecond)} times a second for spinning
    message:
      - 'The trace holds ${count(pauseExits)} exits for spinning on a lock, ${count(pauseExitsPerSecond)} a second (healthy: under 1,000).'
      - They are ${percent(pauseExitPercent)} of all exits.
      - '`ple_gap` is ${count(pleGap)}.'
      - '`pause_filter_count` is ${count(pauseFilterCount)}.'
      - Either the locks' holders are waiting for a real CPU, or the host takes ordinary spinning for that.
    ruledOut:
      - when: '!kvmLoaded'
        text: This machine is no guest, and KVM is not loaded on it.
      - Guests exit ${count(pauseExitsPerSecond)} times a second for spinning.
      - when: pleGap == 0 || pauseFilterCount == 0
        text: Pause-loop exiting is off, so spinning would cause no exit.
    remedies:
      - label: First
        text: Give the database's guest real cores of its own, so that no holder of a lock waits for one. That is `virsh vcpupin` under libvirt, and `dedicatedCpuPlacement` under KubeVirt.
      - when: pleGap > 0
        label: Intel
        text: >-
          Try the host without pause-loop exiting, and compare the latency: it can go either way. The setting takes
          effect when the module is loaded again, which needs all guests stopped.
        code: echo 'options kvm_intel ple_gap=0' | sudo tee /etc/modprobe.d/kvm-ple.conf
      - when: pauseFilterCount > 0
        label: AMD
        text: >-
          Try the host without the pause filter, and compare the latency: it can go either way. The setting takes
          effect when the module is loaded again, which needs all guests stopped.
        code: echo 'options kvm_amd pause_filter_count=0' | sudo tee /etc/modprobe.d/kvm-ple.conf
