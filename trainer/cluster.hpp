#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hlorank {

// The processes that train one model together. This base class is a process on its own.
class Cluster {
 public:
  virtual ~Cluster() = default;

  virtual size_t rank() const { return 0; }
  virtual size_t size() const { return 1; }
  bool leads() const { return rank() == 0; }

  // Every process must make these calls, in the same order.
  virtual void sum(std::span<float> /*values*/) const {}
  virtual void sum(std::span<double> /*values*/) const {}
  virtual std::vector<std::string> gather(std::string bytes) const { return {std::move(bytes)}; }  // To the leader.
};

}  // namespace hlorank
