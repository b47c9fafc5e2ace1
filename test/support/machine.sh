# shellcheck shell=bash
# The emulated machine of nfscluster and lustrecluster. The calling script first sets `guest` to a
# directory with an unpacked kernel package, whose modules are indexed.
#
# The machine sees this one's files and environment, and its changes are dropped. It has no network
# device. It is emulated, so it shows right bytes and counts of calls, and says nothing of speed.

# shellcheck source=test/support/cluster.sh
. "$(dirname "${BASH_SOURCE[0]}")/cluster.sh"

busybox=$cache/servers/busybox

load() {
    modprobe --all --dirname "${guest:?}" "$@"
}

# What the script does first in the machine.
prepare_guest() {
    export CLUSTER_DIR=/run/cluster
    mkdir -p $CLUSTER_DIR /dev/shm
    mount -t tmpfs shm /dev/shm
    hostname guest
    load bridge veth
}

# The first process lays a scratch layer over this machine's files, and runs the job there. The job's
# output goes to the second serial port and its status to the third, apart from the kernel's messages.
write_init() {
    cat <<'END'
#!/busybox sh
/busybox mkdir -p /bin /host /layer /root
/busybox --install -s /bin
for module in /*.ko; do insmod "$module"; done
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=524288 host /host
mount -t tmpfs layer /layer
mkdir /layer/files /layer/work
mount -t overlay -o lowerdir=/host,upperdir=/layer/files,workdir=/layer/work root /root
mount -t proc proc /root/proc
mount -t sysfs sys /root/sys
mount -t devtmpfs dev /root/dev
mount -t tmpfs run /root/run
ln -s /proc/self/fd /root/dev/fd
cp /job /busybox /root/run
exec switch_root /root /bin/sh -c 'exec >/dev/ttyS1 2>&1; stty -onlcr <&1
    bash /run/job </dev/null; echo $? >/dev/ttyS2; stty -onlcr <&1; /run/busybox poweroff -f'
END
}

# write_initrd DIRECTORY KERNEL_VERSION ARG...
write_initrd() {
    local module count=100
    mkdir "$1"
    cp "$(find "$busybox" -type f -path '*/bin/busybox')" "$1"
    for module in $(load --set-version "$2" --show-depends virtio_pci 9pnet_virtio 9p overlay |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
        cp "$module" "$1/$((count++)).ko"
    done
    write_init >"$1/init"
    chmod +x "$1/init"
    { export -p && echo "cd ${PWD@Q} && exec ${0@Q} --guest $(printf '%q ' "${@:3}")"; } >"$1/job"
    (cd "$1" && find . | cpio --quiet --create --format newc)
}

# run_machine ARG...: boots it, and runs the calling script there with --guest ARG...
run_machine() {
    local kernel status
    install_packages qemu-system-x86 cpio kmod iproute2 netbase >&2
    unpack_packages "$busybox" busybox-static >&2
    kernel=$(echo "$guest"/boot/vmlinuz-*)
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    write_initrd "$work/boot" "${kernel##*/vmlinuz-}" "$@" >"$work/initrd"
    qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 3G -nodefaults -nic none -display none \
        -no-reboot -kernel "$kernel" -initrd "$work/initrd" \
        -append 'console=ttyS0 quiet panic=-1 mitigations=off secretmem.enable=1' \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
        -serial "file:$work/console" -serial stdio -serial "file:$work/status" </dev/null
    status=$(tr -dc 0-9 <"$work/status")
    [ -n "$status" ] || tail -n 40 "$work/console" >&2
    return "${status:-125}"
}
