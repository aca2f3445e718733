// The limits of control groups, read from a made-up /proc and /sys.
#include "platform/linux/kernel_files.hpp"

#include "unit/scratch_directory.hpp"

namespace cpabe::testing {
namespace {

TEST_CASE("the tightest limit of a control group and its ancestors holds, in version 2") {
  const ScratchDirectory root;
  CHECK(os::control_group_allowance(root.path()).processors == os::Allowance::unlimited);
  root.write("proc/self/cgroup", "0::/pod/app\n");
  root.write("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/pod/app/memory.max", "1000000\n");
  root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/pod/memory.max", "max\n");
  CHECK(os::control_group_allowance(root.path()).processors == 3);
  CHECK(os::control_group_allowance(root.path()).memory == 1000000);
}

TEST_CASE("a container's own control group is found at the top, in version 1") {
  const ScratchDirectory root;
  root.write("proc/self/cgroup", "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n3:pids:/\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
  CHECK(os::control_group_allowance(root.path()).processors == os::Allowance::unlimited);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  CHECK(os::control_group_allowance(root.path()).processors == 1);
  CHECK(os::control_group_allowance(root.path()).memory == 4096);
}

}  // namespace
}  // namespace cpabe::testing
