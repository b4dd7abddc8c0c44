"""The CPU quota of a container, read from either version of Linux's control groups."""

import math

import pytest

from w2v.threads import cpu_quota


def write_line(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(line + "\n")


@pytest.mark.parametrize(
    ("group", "files", "quota"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 1.5),
        ("0::/outside", {"cpu.max": "300000 100000"}, 3),
        ("3:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 0.5),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_container_quotas(group, files, quota, tmp_path):
    write_line(tmp_path / "proc/self/cgroup", group)
    for name, line in files.items():
        write_line(tmp_path / "sys/fs/cgroup" / name, line)
    assert cpu_quota(tmp_path) == quota
