#include "datapool/server/ledger/jobs/feeds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/files/references.hpp"
#include "datapool/server/ledger/jobs/inputs.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/schema/outputs.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::feeds {
namespace {

/// In the order of their tasks, and under paths that do not depend on which finished first. It
/// stops soon after there are more than a listing may hold.
Files outputs_of(Books& books, JobId id) {
  JobBook source = *JobBook::find(books, id);
  OutputPaths paths(source.outline(), source.status());
  std::multimap<TaskIndex, wire::File> by_task;
  std::set<std::string> seen;
  for (std::uint64_t cursor = 0;
       cursor < results_recorded(source.status()) && by_task.size() <= limits::files_per_listing;) {
    wire::ResultPage page = results::read(books, source, cursor);
    cursor += page.results_size();
    for (wire::Result& result : *page.mutable_results()) {
      for (wire::File& file : *result.mutable_files()) {
        if (!seen.insert(file.path()).second) paths.set_apart(file.path());
        by_task.emplace(result.index(), std::move(file));
      }
    }
  }
  results::note_delivery(books, source, results_recorded(source.status()));
  Files files;
  for (auto& [task, file] : by_task) {
    file.set_path(paths.add(task, file.path()));
    *files.Add() = std::move(file);
  }
  return files;
}

std::optional<std::string> objection_to(const Files& files) {
  try {
    check_files(files);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

std::vector<wire::Task> one_task_each(const Files& files) {
  std::vector<wire::Task> tasks;
  for (const wire::File& file : files) {
    wire::Task& task = tasks.emplace_back();
    task.set_index(tasks.size() - 1);
    task.set_input(file.path().starts_with('-') ? "./" + file.path() : file.path());
    *task.add_files() = file;
  }
  return tasks;
}

}  // namespace

std::optional<std::string> give(Books& books, JobBook& step) {
  if (step.outline().feeds().empty()) return std::nullopt;
  Files shared;
  Files each;
  for (const wire::Feed& feed : step.outline().feeds()) {
    const Files outputs = outputs_of(books, JobId{feed.job()});
    if (outputs.empty()) {
      return fmt::format("no task of job {} wrote a file that its \"output\" matches", feed.job());
    }
    (feed.each() ? each : shared).MergeFrom(outputs);
    if (auto objection = objection_to(feed.each() ? each : shared)) return objection;
  }
  const Key key(Table::job_files, step.id());
  wire::JobSpec files = *books.records.get<wire::JobSpec>(key);
  files.mutable_files()->MergeFrom(shared);
  files.set_fed_files(shared.size());
  if (auto objection = objection_to(files.files())) return objection;
  if (files.ByteSizeLong() > limits::listing_bytes) return "too many files with its software";

  books.records.put(key, files);
  for (const Files* given : {&shared, &each}) {
    for (const wire::File& file : *given) {
      references::share_with_job(books, step.status().owner(), step.id(),
                                 from_wire(file.blob()).digest);
    }
  }
  wire::JobTerms& terms = *step.record().mutable_terms();
  for (const wire::File& file : shared) {
    terms.set_shared_bytes(terms.shared_bytes() + file.blob().size());
  }
  if (step.record().filled_by_feed()) {
    inputs::append(books, step, one_task_each(each));
    step.status().set_state(wire::JobStatus::CLOSED);
  }
  return std::nullopt;
}

}  // namespace p2hp::datapool::feeds
