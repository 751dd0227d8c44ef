#include "trainer/cli/mpi.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <string_view>

#include "base/error.hpp"

#ifdef HLORANK_MPI
#include <mpi.h>
#endif

namespace hlorank::cli {
namespace {

bool launched_with_others() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(variable)) return std::string_view(size) != "1";
  }
  return false;
}

#ifdef HLORANK_MPI
class MpiCluster final : public Cluster {
 public:
  MpiCluster() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;

  // After a failure the others may be waiting for this process. Leaving without a word makes mpirun end them.
  ~MpiCluster() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  size_t rank() const override { return rank_; }
  size_t size() const override { return size_; }

  void sum(std::span<float> values) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
  void sum(std::span<double> values) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }

  // In pieces, since MPI counts in int.
  std::vector<std::string> gather(std::string bytes) const override {
    constexpr size_t kPiece = size_t{1} << 30;
    const auto piece = [&](const std::string& all, size_t at) {
      return static_cast<int>(std::min(kPiece, all.size() - at));
    };
    const uint64_t length = bytes.size();
    std::vector<uint64_t> lengths(size_);
    MPI_Gather(&length, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (!leads()) {
      for (size_t at = 0; at < length; at += kPiece)
        MPI_Send(&bytes[at], piece(bytes, at), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
      return {};
    }
    std::vector<std::string> all(size_);
    all[0] = std::move(bytes);
    for (int from = 1; from < size_; ++from) {
      all[from].resize(lengths[from]);
      for (size_t at = 0; at < lengths[from]; at += kPiece) {
        MPI_Recv(&all[from][at], piece(all[from], at), MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
    }
    return all;
  }

 private:
  int rank_ = 0;
  int size_ = 1;
};
#endif

}  // namespace

std::unique_ptr<Cluster> join_cluster() {
  if (!launched_with_others()) return std::make_unique<Cluster>();
#ifdef HLORANK_MPI
  return std::make_unique<MpiCluster>();
#else
  throw Error(ErrorCode::kUsage, "This build has no MPI. Run it without mpirun, or build it with Open MPI installed.");
#endif
}

}  // namespace hlorank::cli
