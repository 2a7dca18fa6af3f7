#include "datapool/client/delivery.hpp"

#include <catch2/catch.hpp>

#include <map>
#include <set>

#include "fdtp/schema/conversions.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::datapool {
namespace {

using test::write_file;
using Contents = std::map<std::string, std::string>;
using Paths = std::vector<std::string>;

/// A destination, a folder beside it, and a Datapool that counts what it sends.
class Deliveries {
 public:
  Paths deliver(const Contents& contents, Overwrite overwrite = Overwrite::no) {
    Delivery delivery(to, overwrite, [this](const auto& files) { fetch(files); });
    for (const auto& [path, content] : contents) {
      blobs_[Blob::of(content)] = content;
      Files files;
      files.Add()->set_path(path);
      files[0].set_kind(kind);
      *files[0].mutable_blob() = to_wire(Blob::of(content));
      delivery.add(files);
    }
    refusals = delivery.place();
    Paths refused;
    for (const Delivery::Refusal& refusal : refusals) refused.push_back(refusal.path);
    return refused;
  }

  /// All plain files, also those beside the destination.
  Contents everything() const {
    Contents found;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
      if (!fs::is_regular_file(entry.symlink_status())) continue;
      found[entry.path().lexically_relative(folder.path())] = read_file(entry);
    }
    return found;
  }

  TemporaryFolder folder;
  fs::path to = folder / "to";
  wire::File::Kind kind = wire::File::REGULAR;
  std::function<void(const std::string& content)> on_sending = [](const std::string&) {};
  std::vector<Delivery::Refusal> refusals;
  int transfers = 0;
  std::uint64_t bytes_sent = 0;

 private:
  void fetch(const std::vector<transfer::Incoming>& files) {
    ++transfers;
    transfer::Landing landing(files, transfer::Durability::unsynced);
    for (std::size_t position = 0; position < files.size(); ++position) {
      const std::string& content = blobs_.at(files[position].blob);
      const std::string_view rest = std::string_view(content).substr(landing.offset(position));
      landing.begin(position);
      landing.append(rest.substr(0, rest.size() / 2));
      on_sending(content);
      landing.append(rest.substr(rest.size() / 2));
      landing.finish();
      bytes_sent += rest.size();
    }
    landing.settle();
  }

  std::map<Blob, std::string> blobs_;
};

TEST_CASE_METHOD(Deliveries, "many files share a transfer, and a repeat fetches only the missing") {
  Contents contents = {{"deep/er/empty", ""}, {"-a b\n", "odd"}};
  for (int file = 0; file < 100; ++file) contents["same-" + std::to_string(file)] = "same";
  CHECK(deliver(contents).empty());
  CHECK(transfers == 1);
  CHECK(everything().size() == contents.size());
  CHECK(read_file(to / "-a b\n") == "odd");
  CHECK_FALSE(fs::exists(to / Delivery::staging_name));

  fs::remove(to / "same-7");
  bytes_sent = 0;
  CHECK(deliver(contents).empty());
  CHECK(bytes_sent == 4);
}

TEST_CASE_METHOD(Deliveries, "another's file is overwritten only if that is allowed") {
  write_file(to / "a", "mine");
  write_file(to / "folder/kept", "mine");
  const Contents contents = {{"a", "ours"}, {"b", "new"}, {"folder", "x"}};
  CHECK(deliver(contents) == Paths{"a", "folder"});
  CHECK(refusals[0].overwriting_helps);
  CHECK_FALSE(refusals[1].overwriting_helps);
  CHECK(everything() == Contents{{"to/a", "mine"}, {"to/b", "new"}, {"to/folder/kept", "mine"}});
  CHECK(deliver(contents, Overwrite::yes) == Paths{"folder"});
  CHECK(read_file(to / "a") == "ours");
}

TEST_CASE_METHOD(Deliveries, "nothing lands outside the folder, whatever is allowed") {
  write_file(folder / "outside/file", "precious");
  fs::create_directories(to);
  fs::create_directory_symlink(folder / "outside", to / "door");
  fs::create_symlink(folder / "outside/file", to / "link");
  fs::create_symlink(folder / "outside/none", to / "dangling");
  const Contents contents = {
      {"../up", "x"}, {folder / "absolute", "x"}, {"door/file", "x"},      {"door/a/b", "x"},
      {"link", "x"},  {"dangling", "x"},          {".p2hp-partial/x", "x"}};
  CHECK(deliver(contents).size() == contents.size());
  CHECK(deliver(contents, Overwrite::yes).size() == contents.size() - 2);
  CHECK(everything() ==
        Contents{{"outside/file", "precious"}, {"to/link", "x"}, {"to/dangling", "x"}});
}

TEST_CASE_METHOD(Deliveries, "a file or link that appears during the transfer is respected") {
  fs::create_directories(folder / "outside");
  on_sending = [this](const std::string& content) {
    if (content == "1") write_file(to / "a", "came first");
    if (content == "2") fs::create_directory_symlink(folder / "outside", to / "door");
  };
  CHECK(deliver({{"a", "1"}, {"door/b", "2"}}) == Paths{"a", "door/b"});
  CHECK(everything() == Contents{{"to/a", "came first"}});
}

TEST_CASE_METHOD(Deliveries, "a link in place of the folder for partial files is not followed") {
  write_file(folder / "outside/kept.txt", "precious");
  fs::create_directories(to);
  fs::create_directory_symlink(folder / "outside", to / Delivery::staging_name);
  CHECK_THROWS_WITH(deliver({{"a", "x"}}), Catch::Contains("cannot write to"));
  CHECK(everything() == Contents{{"outside/kept.txt", "precious"}});
}

TEST_CASE_METHOD(Deliveries, "a large file that was cut has no name yet, and is resumed") {
  const Contents large = {{"large", test::random_bytes(4'000'000, 1)}};
  on_sending = [](const std::string&) { throw Error(ErrorCode::unavailable, "cut"); };
  CHECK_THROWS(deliver(large));
  CHECK_FALSE(fs::exists(to / "large"));
  write_file(to / Delivery::staging_name / "left.1", "by a delivery that was killed");

  on_sending = [](const std::string&) {};
  CHECK(deliver(large).empty());
  CHECK(bytes_sent == 2'000'000);
  CHECK((everything() == Contents{{"to/large", large.at("large")}}));
}

TEST_CASE_METHOD(Deliveries, "a damaged file is refused, and the others come") {
  on_sending = [](const std::string& content) {
    if (content == "bad") throw Error(ErrorCode::corrupt, "damaged");
  };
  CHECK(deliver({{"a", "good"}, {"b", "bad"}, {"c", "fine"}}) == Paths{"b"});
  CHECK(everything() == Contents{{"to/a", "good"}, {"to/c", "fine"}});
}

TEST_CASE_METHOD(Deliveries, "a program can be run, also if its content was there") {
  write_file(to / "program", "#!/bin/sh\n");
  kind = wire::File::EXECUTABLE;
  CHECK(deliver({{"program", "#!/bin/sh\n"}}).empty());
  CHECK((fs::status(to / "program").permissions() & fs::perms::owner_exec) != fs::perms::none);
}

}  // namespace
}  // namespace p2hp::datapool
