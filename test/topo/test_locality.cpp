// What a process finds out about its place, and the oversubscription that follows.
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "topo/cpu_quota.hpp"
#include "topo/locality.hpp"

namespace ucg {
namespace {

namespace fs = std::filesystem;

class Detect : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(sched_getaffinity(0, sizeof original_, &original_), 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
      if (CPU_ISSET(cpu, &original_)) cpus_.push_back(cpu);
  }

  void TearDown() override {
    bind_process(original_);
    unsetenv("HWLOC_SYNTHETIC");
    unsetenv("HWLOC_THISSYSTEM");
  }

  static Locality when_bound_to(std::initializer_list<int> cpus) {
    cpu_set_t binding;
    CPU_ZERO(&binding);
    for (const int cpu : cpus) CPU_SET(cpu, &binding);
    bind_process(binding);
    return detect_locality();
  }

  const std::vector<int>& cpus() const { return cpus_; }

 private:
  // An emulator has threads of its own, and they count.
  static void bind_process(const cpu_set_t& binding) {
    for (const fs::directory_entry& thread : fs::directory_iterator("/proc/self/task"))
      EXPECT_EQ(sched_setaffinity(std::stoi(thread.path().filename()), sizeof binding, &binding),
                0);
  }

  cpu_set_t original_{};
  std::vector<int> cpus_;
};

TEST_F(Detect, SeesTheBindingButTheSameHost) {
  const Locality loose = detect_locality();
  const Locality bound = when_bound_to({cpus().back()});
  EXPECT_EQ(loose.bound_cpus, cpus().size());
  EXPECT_EQ(bound.bound_cpus, 1);
  EXPECT_EQ(bound.first_cpu, cpus().back());
  EXPECT_NE(bound.socket, Place::unbound);
  EXPECT_EQ(bound.host, loose.host);
  EXPECT_EQ(bound.machine, loose.machine);
  EXPECT_EQ(bound.pool, loose.pool);
  EXPECT_EQ(bound.machine_cpus, loose.machine_cpus);
}

TEST_F(Detect, ABindingAcrossSocketsIsUnbound) {
  if (cpus().size() < 2) GTEST_SKIP() << "needs two CPUs";
  setenv("HWLOC_SYNTHETIC", ("pack:" + std::to_string(cpus()[1] + 1) + " core:1 pu:1").c_str(), 1);
  setenv("HWLOC_THISSYSTEM", "1", 1);
  EXPECT_EQ(when_bound_to({cpus()[0]}).socket, cpus()[0]);
  EXPECT_EQ(when_bound_to({cpus()[1]}).socket, cpus()[1]);
  EXPECT_EQ(when_bound_to({cpus()[0], cpus()[1]}).socket, Place::unbound);
}

TEST_F(Detect, TellsCachesAndNumaDomainsApart) {
  if (cpus().size() < 2) GTEST_SKIP() << "needs two CPUs";
  const std::string many = std::to_string(cpus()[1] + 1);
  setenv("HWLOC_THISSYSTEM", "1", 1);
  setenv("HWLOC_SYNTHETIC", ("pack:1 l3:" + many + "(size=4MiB) pu:1").c_str(), 1);
  const Locality second = when_bound_to({cpus()[1]});
  EXPECT_EQ(second.cache, cpus()[1]);
  EXPECT_EQ(second.cache_bytes, 4 << 20);
  EXPECT_EQ(second.numa, 0);
  EXPECT_EQ(when_bound_to({cpus()[0], cpus()[1]}).cache, Place::unbound);

  setenv("HWLOC_SYNTHETIC", ("pack:1 l3:1 numa:" + many + " pu:1").c_str(), 1);
  EXPECT_EQ(when_bound_to({cpus()[1]}).numa, cpus()[1]);
  EXPECT_EQ(when_bound_to({cpus()[1]}).cache, 0);
}

TEST_F(Detect, AMachineWithoutSocketsCountsAsOne) {
  setenv("HWLOC_SYNTHETIC", "core:1024 pu:1", 1);
  const Locality here = detect_locality();
  EXPECT_EQ(here.socket, 0);
  EXPECT_LE(here.machine_cpus, sysconf(_SC_NPROCESSORS_ONLN));
}

std::uint32_t oversubscription_of(std::initializer_list<std::pair<int, Locality>> groups) {
  std::vector<Locality> all;
  for (const auto& [count, process] : groups) all.insert(all.end(), count, process);
  return oversubscription(all);
}

TEST(Crowding, IsThatOfTheFullestMachine) {
  const Locality one{.machine = 1, .bound_cpus = 4, .machine_cpus = 4};
  const Locality other{.machine = 2, .bound_cpus = 4, .machine_cpus = 4};
  EXPECT_EQ(oversubscription_of({}), 1);
  EXPECT_EQ(oversubscription_of({{4, one}, {4, other}}), 1);
  EXPECT_EQ(oversubscription_of({{9, one}, {4, other}}), 3);
}

TEST(Crowding, CountsRanksBoundToOneCpu) {
  EXPECT_EQ(oversubscription_of({{2, {.first_cpu = 3, .machine_cpus = 64}}}), 2);
  EXPECT_EQ(
      oversubscription_of({{1, {.first_cpu = 3, .machine_cpus = 64}}, {1, {.machine_cpus = 64}}}),
      1);
}

TEST(Crowding, TellsASharedQuotaFromSeparateOnes) {
  const Locality one{.pool = 1, .bound_cpus = 64, .machine_cpus = 2};
  const Locality other{.pool = 2, .bound_cpus = 64, .machine_cpus = 2};
  EXPECT_EQ(oversubscription_of({{4, one}}), 2);
  EXPECT_EQ(oversubscription_of({{2, one}, {2, other}}), 1);
}

class Quota : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(top_); }

  void write(const fs::path& file, std::string_view text) const {
    fs::create_directories((top_ / file).parent_path());
    std::ofstream(top_ / file) << text;
  }

  // 0 if there is no quota.
  double cpus_of(std::string_view membership) const {
    write("membership", membership);
    return read_cpu_quota(top_ / "membership", top_).value_or(CpuQuota{}).cpus;
  }

 private:
  fs::path top_ = fs::path(testing::TempDir()) / ("ucg-quota-" + std::to_string(getpid()));
};

TEST_F(Quota, V2TakesTheTightestAncestor) {
  write("job/cpu.max", "250000 100000\n");
  write("job/step/cpu.max", "800000 100000\n");
  write("job/step/task/cpu.max", "max 100000\n");
  write("idle/cpu.max", "max 100000\n");
  EXPECT_EQ(cpus_of("0::/job/step/task\n"), 2.5);
  EXPECT_EQ(cpus_of("0::/idle\n"), 0);
}

TEST_F(Quota, V1ReadsOnlyTheCpuController) {
  write("cpu/job/cpu.cfs_quota_us", "50000\n");
  write("cpu/job/cpu.cfs_period_us", "100000\n");
  write("cpu/cpu.cfs_quota_us", "-1\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpus_of("3:cpuset:/\n2:cpu,cpuacct:/job\n0::/\n"), 0.5);
  EXPECT_EQ(cpus_of("3:cpuset:/job\n2:cpu,cpuacct:/\n0::/\n"), 0);
}

TEST_F(Quota, AContainerSeesItsGroupAtTheTop) {
  write("cpu.max", "300000 100000\n");
  EXPECT_EQ(cpus_of("0::/docker/0123abcd\n"), 3);
}

}  // namespace
}  // namespace ucg
