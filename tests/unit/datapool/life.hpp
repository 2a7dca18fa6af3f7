#pragma once

#include <fmt/format.h>

#include "tests/unit/datapool/scene.hpp"

namespace p2hp::datapool {

/// A scene whose messages are written in Protocol Buffers' text format.
struct Life : Scene {
  std::uint64_t submit(const std::string& spec) {
    return Scene::submit(parsed<wire::JobSpec>(spec));
  }
  void add(std::uint64_t job, const std::string& tasks) {
    about<wire::Done>(job, parsed<wire::AddTasks>(tasks));
  }
  void finish(std::uint64_t job, const std::string& results) {
    commit(job, parsed<wire::JobResults>(results));
  }
  std::uint64_t retry(std::uint64_t job, const std::string& key = random_secret()) {
    wire::RetryJob request;
    request.set_key(key);
    return about<wire::Retried>(job, request).tasks();
  }

  wire::File uploaded(std::uint64_t job, const std::string& path, const std::string& content) {
    wire::File file;
    file.set_path(path);
    *file.mutable_blob() = to_wire(upload(worker, content, access_to(job)));
    return file;
  }

  /// The file's content is its task's index.
  void finish_with_file(std::uint64_t job, TaskIndex index, const std::string& path) {
    wire::JobResults batch;
    batch.add_results()->set_index(index);
    *batch.mutable_results(0)->add_files() = uploaded(job, path, std::to_string(index));
    commit(job, batch);
  }

  void save_checkpoint(std::uint64_t job, TaskIndex index, const std::string& content) {
    wire::JobResults batch;
    batch.add_checkpoints()->set_index(index);
    *batch.mutable_checkpoints(0)->add_files() = uploaded(job, "state", content);
    commit(job, batch);
    settle();
  }

  std::optional<wire::Result> result(std::uint64_t job, TaskIndex index) {
    wire::FindResult request;
    request.set_index(index);
    const auto page = about<wire::ResultPage>(job, request);
    return page.results().empty() ? std::nullopt : std::optional(page.results(0));
  }

  std::string due_in(std::int64_t millis, bool hard) {
    const std::int64_t clock = call<wire::Directory>(alice, wire::Locate()).clock();
    return fmt::format("deadline {{ due: {} hard: {} }}", clock + millis, hard);
  }
};

}  // namespace p2hp::datapool
