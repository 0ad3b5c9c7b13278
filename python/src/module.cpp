// The extension module, and all else that touches Python.
#include <pybind11/chrono.h>
#include <pybind11/pybind11.h>
#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include "backend.hpp"
#include "callback_threads.hpp"
#include "interpreter.hpp"

namespace py = pybind11;

PYBIND11_DECLARE_HOLDER_TYPE(T, c10::intrusive_ptr<T>, true)

namespace ucg_torch {
namespace {

// Under the GIL.
struct Registry {
  pid_t process = getpid();
  std::vector<c10::weak_intrusive_ptr<Backend>> backends;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

c10::intrusive_ptr<c10d::Backend> make_backend(std::uint32_t rank, std::uint32_t size,
                                               std::string name, std::chrono::milliseconds timeout,
                                               const py::function& allgather,
                                               std::uint32_t world_rank, std::uint32_t world_size,
                                               std::uint32_t ranks_on_node, bool is_default) {
  const auto gather = [&allgather](const std::string& mine) {
    const py::gil_scoped_acquire gil;
    return allgather(py::bytes(mine)).cast<std::string>();
  };
  const GroupOptions options{rank,       size,       std::move(name), gather,
                             world_rank, world_size, ranks_on_node,   is_default};
  c10::intrusive_ptr<Backend> backend;
  {
    const py::gil_scoped_release no_gil;
    backend = c10::make_intrusive<Backend>(options, timeout);
  }
  registry().process = getpid();
  std::erase_if(registry().backends, [](const auto& each) { return each.expired(); });
  registry().backends.emplace_back(backend);
  return backend;
}

// Before Python ends, since callbacks and tensors need it. Other ranks may not be ending, so this
// waits only briefly, and for no summary.
void close_backends(bool has_failed) {
  if (registry().process != getpid()) return;
  const auto backends = std::exchange(registry().backends, {});
  const py::gil_scoped_release no_gil;
  for (const auto& each : backends)
    if (const c10::intrusive_ptr<Backend> backend = each.lock())
      backend->close(has_failed ? Backend::no_wait : std::chrono::seconds(10));
  wait_for_callback_threads();
}

}  // namespace

void check_signals() {
  if (gettid() != getpid()) return;  // only the main thread runs handlers
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

bool is_handling_exception() {
  const py::gil_scoped_acquire gil;
  return !py::module_::import("sys").attr("exc_info")().cast<py::tuple>()[0].is_none();
}

}  // namespace ucg_torch

PYBIND11_MODULE(_C, module) {
  using namespace py::literals;
  module.def("make_backend", ucg_torch::make_backend, "rank"_a, "size"_a, "name"_a, "timeout"_a,
             "allgather"_a, "world_rank"_a, "world_size"_a, "ranks_on_node"_a, "is_default"_a);
  module.def("close_backends", ucg_torch::close_backends, "has_failed"_a);
}
