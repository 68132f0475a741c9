"""Three hosts in namespaces, joined only to each other."""
import contextlib
import os
import pathlib
import re
import signal

NAMES = ("a", "b", "c")
AGENT = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
holder=$(cat "{path}/$1.pid")
shift
exec nsenter -t "$holder" -n -m -u -r env -i HOME="{path}" PATH="$PATH" sh -c "$*"
"""


@contextlib.contextmanager
def namespaces(work, kinds, setup):
    """Gives the pid of a process in new namespaces, and ends all that shares its network afterwards."""
    holder = work.start("unshare", "--net", *kinds, "sh", "-ec", f"ip link set lo up; {setup}; echo up; exec cat")
    assert holder.stdout.readline() == "up\n", holder.stderr.read()
    try:
        yield holder.pid
    finally:
        for process in processes_beside(holder.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        holder.communicate()


def processes_beside(holder):
    network = os.readlink(f"/proc/{holder}/ns/net")
    assert network != os.readlink("/proc/self/ns/net")
    found = []
    for folder in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found += [int(folder.name)] * (os.readlink(folder / "ns/net") == network)
    return found


class Hosts(contextlib.ExitStack):
    """They share all files but those in `local`, where each has its `disk`. A login brings no variables along."""

    def __init__(self, work):
        super().__init__()
        self.work, self.local, self.holders = work, work / "local", {}

    def __enter__(self):
        with contextlib.ExitStack() as made:
            self.local.mkdir()
            addresses = {name: f"10.0.0.{number}" for number, name in enumerate(NAMES, 1)}
            (self.work / "hosts").write_text("".join(f"{address} {name}\n" for name, address in addresses.items()))
            for name in NAMES:
                self.disk(name).mkdir()
                self.holders[name] = made.enter_context(namespaces(
                    self.work, ("--mount", "--uts"),
                    f"hostname {name}; mount --bind {self.disk(name)} local; mount --bind hosts /etc/hosts;"
                    "mount -t sysfs none /sys"))
                (self.work / f"{name}.pid").write_text(str(self.holders[name]))
            self.configure("a", "link add net type bridge")
            for name in NAMES[1:]:
                self.configure("a", f"link add to-{name} type veth peer name net netns {self.holders[name]}",
                               f"link set to-{name} master net up")
            for name in NAMES:
                self.configure(name, f"address add {addresses[name]}/24 dev net", "link set net up")
            (self.work / "agent").write_text(AGENT.format(path=self.work.path))
            (self.work / "agent").chmod(0o755)
            self.push(made.pop_all())
        return self

    def configure(self, name, *lines):
        self.work.run(*self.on(name, self.work.path), "ip", "-batch", "-", stdin="\n".join(lines) + "\n")

    def end_all(self):
        """Ends all that runs on the hosts."""
        for holder in self.holders.values():
            for process in set(processes_beside(holder)) - {holder}:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)

    def disk(self, name):
        return self.work / f"disk-{name}"

    def on(self, name, directory):
        """The start of a command that runs on a host."""
        return ("nsenter", "-t", self.holders[name], "-n", "-m", "-u", "-r", "env", "-C", directory)

    def fetch(self, text, *sources):
        """Runs on the first host the command that `text` advises, for each of the other hosts."""
        command = re.search(r"scp (-r '.*')", text)[1]
        for source in sources:
            self.work.run(*self.on("a", self.work.path), "sh", "-c",
                          f"scp -O -S ./agent {command.replace('HOST', source)}")

    def launcher(self, mpi, directory):
        """Ranks go to the hosts in turn. MPICH's use shared memory: over TCP even a plain job may hang at its end."""
        agent, command = self.work / "agent", self.work.mpi(mpi).launcher
        if mpi == "mpich":
            return (*self.on("a", directory), command, "-launcher", "ssh", "-launcher-exec", agent, "-hosts", "a,b,c",
                    "-genv", "UCX_TLS", "sysv,self")
        (self.work / "hostfile").write_text("".join(f"{name} slots=1\n" for name in NAMES))
        parameters = {"plm_rsh_agent": agent, "plm_rsh_no_tree_spawn": 1, "pml": "ob1", "btl": "self,tcp",
                      "rtc": "^hwloc", "mpi_yield_when_idle": 1, "odls_base_sigkill_timeout": 0,
                      "orte_tmpdir_base": self.work.path}
        return (*self.on("a", directory), command, "--hostfile", self.work / "hostfile", "--bind-to", "none",
                *(word for pair in parameters.items() for word in ("--mca", *pair)))
