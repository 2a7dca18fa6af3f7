#pragma once

#include "datapool/server/ledger/handlers.hpp"
#include "fdtp/control/job_view.hpp"
#include "fdtp/control/selection.hpp"

/// The control messages about jobs and their results.
namespace p2hp::datapool::job_control {

using Patterns = google::protobuf::RepeatedPtrField<control::Job>;

/// The jobs that a request matches among those that the user may see, and the reply about them.
class Matches {
 public:
  /// Any request whose `match` is of jobs, and whose reply is a `JobList`.
  template <typename Request>
  Matches(Books& books, const Peer& user, Request request)
      : books_(books), page_(with_whole_chains(books, user, request)) {
    find(user, request.match());
  }

  /// As they were when they matched, by their ids.
  const std::vector<Chain>& chains() const { return chains_; }

  control::Job view_of(const Chain& chain) const;
  control::Job view_as_it_is_now(const Chain& chain) const;

  void add(control::Job&& job) { page_.add(std::move(job)); }
  control::JobList reply() { return page_.reply(); }

 private:
  /// A step's id stands for its chain's.
  static void name_last_steps(Books& books, const Peer& user, Patterns& patterns);
  static const control::Message& with_whole_chains(Books& books, const Peer& user, auto& request) {
    name_last_steps(books, user, *request.mutable_match());
    return request;
  }

  void find(const Peer& user, const Patterns& patterns);

  Books& books_;
  control::Page<control::JobList> page_;
  std::vector<Chain> chains_;
};

Handlers handlers();

}  // namespace p2hp::datapool::job_control
