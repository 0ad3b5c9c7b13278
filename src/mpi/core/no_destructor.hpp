// A global that is never destroyed, since programs call MPI from their own exit handlers.
#pragma once

namespace ucg::mpi {

template <class T>
class NoDestructor {
 public:
  constexpr NoDestructor() : value() {}
  ~NoDestructor() {}  // NOLINT(modernize-use-equals-default): a union's default would be deleted

  T* operator->() { return &value; }
  T& operator*() { return value; }

 private:
  union {
    T value;
  };
};

}  // namespace ucg::mpi
