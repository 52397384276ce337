#!/usr/bin/env bash
# Each way of installing the service, under a real systemd. It changes the whole system, so only
# .ci/systemd runs it, in a throwaway one.
set -euxo pipefail
trap 'journalctl --no-pager --lines 30 _COMM=dacd + UNIT=dacd.service' ERR
[ "$(systemd-detect-virt --container)" = systemd-nspawn ]
cd /tmp

as() { runuser --login "$1" --command "XDG_RUNTIME_DIR=/run/user/$(id -u "$1") ${*:2}"; }
fails() { if "$@"; then return 1; fi; }
soon() { for _ in $(seq 100); do "$@" && return || sleep 0.2; done; false; }
has() { output=$("${@:2}") && grep -q "$1" <<<"$output"; }
pid() { systemctl show --value --property MainPID dacd; }
cat >study.toml <<END
name = "lab"
runs = 24
steps = 1500
space.q_lower = { low = 0.5, high = 0.9, dynamic = true }
END

# The package starts a service that its group can use, and nobody else.
dpkg --install /test/dacd_*.deb
systemctl is-enabled dacd
systemctl is-active dacd
test -f /usr/share/man/man1/dacd.1.gz -a -f /usr/share/bash-completion/completions/dacd
systemd-analyze security --threshold=20 dacd | tail -n 1
useradd --create-home --groups dacd member
useradd --create-home stranger
as member dacd create /tmp/study.toml
as member dacd train --task u --study lab
has 24/24 dacd studies
has "no studies" as stranger dacd studies
fails as stranger dacd studies --endpoint ipc:///run/dacd/dacd.sock
fails as member ls /var/lib/dacd

# TCP and metrics work inside the sandbox, and a reload keeps the process.
sed -i 's/^#listen.*/listen = ["tcp:\/\/127.0.0.1:5555"]/; s/^#metrics/metrics/' /etc/dacd/dacd.toml
systemctl restart dacd
as member dacd keys add lab
has lab as member dacd studies --endpoint tcp://127.0.0.1:5555 --key lab.key
has :9464 dacd status
before=$(pid)
systemctl reload dacd
soon has reloaded journalctl --unit dacd
[ "$(pid)" = "$before" ]

# It comes back after a kill, and after a freeze that the watchdog notices.
kill -KILL "$(pid)"
soon dacd status
mkdir /etc/systemd/system/dacd.service.d
printf '[Service]\nWatchdogSec=2\nTimeoutAbortSec=1\nLimitCORE=0\n' >/etc/systemd/system/dacd.service.d/quick.conf
systemctl daemon-reload
systemctl restart dacd
before=$(pid)
sleep 5
[ "$(pid)" = "$before" ]
kill -STOP "$before"
soon fails test -d "/proc/$before"
soon dacd status
rm -r /etc/systemd/system/dacd.service.d
systemctl daemon-reload

# A backup restores as the manual says, and root cannot spoil the folder by mistake.
dacd backup /tmp/lab.backup
dacd delete lab --yes
systemctl stop dacd
fails dacd studies
fails dacd studies --data /var/lib/dacd
chown dacd /tmp/lab.backup
runuser -u dacd -- dacd restore /tmp/lab.backup --data /var/lib/dacd --replace
systemctl start dacd
has 24/24 dacd studies

# An upgrade and a purge keep the history.
dpkg --install /test/dacd_*.deb
has 24/24 dacd studies
install -D /usr/bin/dacd /home/stranger/bin/dacd
dpkg --purge dacd
test ! -e /run/dacd -a ! -e /etc/dacd/dacd.toml

# `dacd service install`, from a home folder that the service cannot see.
dacd=/home/stranger/bin/dacd
$dacd service install
has 24/24 $dacd studies
$dacd service install --data "/srv/a 100% \$lab"
has "/srv/a 100% .lab" $dacd status
$dacd service uninstall
fails systemctl is-active dacd
test ! -e /run/dacd -a -d /var/lib/dacd/history

# And without root.
fails as stranger $dacd service install
loginctl enable-linger stranger
soon test -S "/run/user/$(id -u stranger)/bus"
as stranger $dacd service install --user --data /home/stranger/elsewhere
has /home/stranger/elsewhere as stranger $dacd status
as stranger systemctl --user reload dacd
as stranger $dacd service uninstall --user
fails as stranger $dacd status
set +x
echo passed
