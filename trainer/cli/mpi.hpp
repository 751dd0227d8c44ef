#pragma once

#include <memory>

#include "trainer/cluster.hpp"

namespace hlorank::cli {

// The processes that mpirun started, or else this one alone.
std::unique_ptr<Cluster> join_cluster();

}  // namespace hlorank::cli
