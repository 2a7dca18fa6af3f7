#include "datapool/client/reorder_buffer.hpp"

#include <catch2/catch.hpp>

#include <numeric>
#include <random>

#include "fdtp/values/limits.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::datapool {
namespace {

using Indexes = std::vector<TaskIndex>;

class Reordering {
 public:
  explicit Reordering(std::size_t memory_bytes, std::size_t output_bytes = 100)
      : output_bytes_(output_bytes), buffer_([this] { return scratch(); }, memory_bytes) {}

  ReorderBuffer& buffer() { return buffer_; }
  int files_made() const { return files_made_; }
  bool left_files() const { return !fs::is_empty(folder_.path()); }

  void add(TaskIndex index) {
    wire::Result result;
    result.set_index(index);
    result.set_output(test::random_bytes(output_bytes_, index));
    buffer_.add(std::move(result));
  }

  Indexes take() {
    Indexes indexes;
    for (const wire::Result& result : buffer_.take()) {
      REQUIRE(result.output() == test::random_bytes(output_bytes_, result.index()));
      indexes.push_back(result.index());
    }
    return indexes;
  }

 private:
  fs::path scratch() {
    ++files_made_;
    return folder_.path();
  }

  TemporaryFolder folder_;
  int files_made_ = 0;
  std::size_t output_bytes_;
  ReorderBuffer buffer_;
};

TEST_CASE("results come out whole and in order, from memory, from disk or from both") {
  const std::size_t memory = GENERATE(std::size_t{0}, std::size_t{5000}, limits::mebibyte);
  Reordering reordering(memory);
  Indexes in_order(1000);
  std::iota(in_order.begin(), in_order.end(), 0);
  Indexes shuffled = in_order;
  std::mt19937 random(1);
  for (auto part = shuffled.begin(); part != shuffled.end(); part += 200) {
    std::shuffle(part, part + 200, random);
  }

  Indexes taken;
  for (const TaskIndex index : shuffled) {
    reordering.add(index);
    std::ranges::copy(reordering.take(), std::back_inserter(taken));
  }
  CHECK(taken == in_order);
  CHECK(reordering.files_made() == (memory == limits::mebibyte ? 0 : 1));
  CHECK_FALSE(reordering.left_files());
}

TEST_CASE("a result that is taken gives its memory back") {
  Reordering reordering(300 + sizeof(wire::Result));  // room for one
  for (TaskIndex index = 0; index < 10; ++index) {
    reordering.add(index);
    CHECK(reordering.take() == Indexes{index});
  }
  CHECK(reordering.files_made() == 0);
}

TEST_CASE("a missing result holds up the rest until gaps are skipped") {
  Reordering reordering(GENERATE(0, 5000));
  for (const TaskIndex index : {5, 0, 2}) reordering.add(index);
  CHECK(reordering.take() == Indexes{0});
  CHECK(reordering.take().empty());
  reordering.buffer().skip_gaps();
  CHECK(reordering.take() == Indexes{2, 5});
}

TEST_CASE("a superseded result neither shows nor takes its task's turn") {
  Reordering reordering(5000);
  wire::Result withdrawn;
  withdrawn.set_superseded(true);
  reordering.buffer().add(std::move(withdrawn));
  reordering.add(1);
  CHECK(reordering.take().empty());
  reordering.add(0);
  CHECK(reordering.take() == Indexes{0, 1});
}

TEST_CASE("a retried task's result replaces one that waits, and follows one that was taken") {
  Reordering reordering(GENERATE(0, 5000));
  wire::Result failure;
  failure.set_index(2);
  failure.set_failure("exit status 1");
  reordering.buffer().add(std::move(failure));
  for (const TaskIndex index : {2, 0, 1}) reordering.add(index);
  CHECK(reordering.take() == Indexes{0, 1, 2});
  for (const TaskIndex index : {1, 3}) reordering.add(index);
  CHECK(reordering.take() == Indexes{1, 3});
}

TEST_CASE("results come back from the disk one batch at a time") {
  Reordering reordering(0, limits::batch_bytes / 2);
  for (const TaskIndex index : {2, 1, 0}) reordering.add(index);
  CHECK(reordering.take() == Indexes{0, 1});
  CHECK(reordering.take() == Indexes{2});
}

}  // namespace
}  // namespace p2hp::datapool
