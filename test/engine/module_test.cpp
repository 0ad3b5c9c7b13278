// libucg_builtin as UCX sees it. This program does not link libucg.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <ucs/type/init_once.h>

#include <cstdlib>

#include "transport/ucp/worker.hpp"

extern "C" void ucs_load_modules(const char* framework, const char* modules, ucs_init_once_t* once,
                                 unsigned flags);

namespace {

bool module_is_loaded() {
  return dlopen("libucg_builtin.so.0", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

TEST(Module, LoadsWithTheLoaderOfUcxAndClaimsItsVariables) {
  setenv("UCX_BUILTIN_BCAST_ALGORITHM", "2", 1);
  setenv("UCX_BUILTIN_MISSPELT", "2", 1);  // UCG names this itself, once
  setenv("UCX_NO_SUCH_THING", "2", 1);
  ASSERT_FALSE(module_is_loaded());
  ucs_init_once_t once = UCS_INIT_ONCE_INITIALIZER;
  ucs_load_modules("ucg", ":builtin", &once, 0);
  ASSERT_TRUE(module_is_loaded());

  testing::internal::CaptureStdout();
  const ucg::Worker first_worker;
  const std::string warnings = testing::internal::GetCapturedStdout();
  EXPECT_NE(warnings.find("UCX_NO_SUCH_THING"), std::string::npos) << warnings;
  EXPECT_EQ(warnings.find("UCX_BUILTIN_"), std::string::npos) << warnings;
}

}  // namespace
