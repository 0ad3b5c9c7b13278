#include "spy.hpp"

#include <dlfcn.h>
#include <ucp/api/ucp.h>

std::atomic<unsigned> ucg::test::ucp_endpoints_made;

[[gnu::visibility("default")]] ucs_status_t ucp_ep_create(ucp_worker_h worker,
                                                          const ucp_ep_params_t* params,
                                                          ucp_ep_h* ep_p) {
  ++ucg::test::ucp_endpoints_made;
  return reinterpret_cast<decltype(&ucp_ep_create)>(dlsym(RTLD_NEXT, __func__))(worker, params,
                                                                                ep_p);
}
