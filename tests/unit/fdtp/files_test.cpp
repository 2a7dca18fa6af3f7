#include "fdtp/posix/files.hpp"

#include <catch2/catch.hpp>
#include <future>
#include <set>

namespace p2hp::test {
namespace {

TEST_CASE("a file that several write durably at once is always one of theirs, whole") {
  const TemporaryFolder folder;
  const std::set<std::string> contents = {"short", std::string(5000, 'a'), std::string(90000, 'b')};
  std::vector<std::future<int>> mixtures;
  mixtures.reserve(contents.size());
  for (const std::string& content : contents) {
    mixtures.push_back(std::async(std::launch::async, [&] {
      int seen = 0;
      for (int round = 0; round < 30; ++round) {
        write_file_durably(folder / "file", content);
        seen += contents.contains(read_file(folder / "file")) ? 0 : 1;
      }
      return seen;
    }));
  }
  for (std::future<int>& seen : mixtures) CHECK(seen.get() == 0);
}

}  // namespace
}  // namespace p2hp::test
