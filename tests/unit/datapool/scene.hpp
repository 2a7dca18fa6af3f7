#pragma once

#include <google/protobuf/text_format.h>

#include "fdtp/identity/warrants.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "tests/unit/datapool/real_ledger.hpp"

namespace p2hp::datapool {

/// From Protocol Buffers' text format.
template <typename Message>
Message parsed(const std::string& text) {
  Message message;
  if (google::protobuf::TextFormat::ParseFromString(text, &message)) return message;
  throw Error(ErrorCode::invalid, "malformed: " + text);
}

using Outputs = std::vector<std::string>;

inline bool is_refused(const wire::Message& answer, ErrorCode code) {
  return answer.has_failure() && from_wire(answer.failure()).code() == code;
}

inline wire::PutName naming(const std::string& name, const Blob& blob) {
  wire::PutName request;
  request.set_name(name);
  *request.mutable_listing()->add_files()->mutable_blob() = to_wire(blob);
  return request;
}

inline wire::RemoveName removal(const std::string& name) {
  wire::RemoveName request;
  request.set_name(name);
  return request;
}

inline wire::Syn reading(const Blob& blob, wire::Syn syn = {}) {
  *syn.add_blobs() = to_wire(blob);
  return syn;
}

inline wire::Commit result_of(std::uint64_t epoch, std::uint64_t job, TaskIndex index,
                              const std::string& output) {
  wire::Commit request;
  request.set_epoch(epoch);
  request.add_jobs()->set_job(job);
  wire::Result& result = *request.mutable_jobs(0)->add_results();
  result.set_index(index);
  result.set_output(output);
  return request;
}

inline wire::Commit large_result_of(std::uint64_t epoch, std::uint64_t job, const Blob& output) {
  wire::Commit request = result_of(epoch, job, 0, "");
  *request.mutable_jobs(0)->mutable_results(0)->mutable_large_output() = to_wire(output);
  return request;
}

/// A ledger with a leading monitor, an enrolled dispatcher and two users.
struct Scene : RealLedger {
  std::uint64_t lead() {
    monitor = connect(wire::MONITOR, "monitor");
    return call<wire::Leadership>(monitor, wire::Lead()).lease();
  }

  wire::Registered enrol(std::uint64_t under_lease, const std::string& name = "dispatcher") {
    wire::Enrol request;
    request.set_lease(under_lease);
    request.set_dispatcher(name);
    return call<wire::Registered>(monitor, request);
  }

  /// Alice's job of four tasks, or an open one of none.
  std::uint64_t submit(bool warm = false) {
    return submit(parsed<wire::JobSpec>(warm ? "warm: true" : "array { count: 4 step: 1 }"));
  }

  /// Alice's. The command is "true" unless it has one.
  std::uint64_t submit(wire::JobSpec spec) {
    if (spec.command().empty()) spec.add_command("true");
    wire::SubmitJob request;
    request.set_key(random_secret());
    *request.mutable_spec() = std::move(spec);
    return unwrap<wire::JobStatus>(ask(monitor, on_behalf_of(alice.peer, wrap(request)))).id();
  }

  /// Alice's request about a job.
  template <typename Answer, typename Request>
  Answer about(std::uint64_t job, Request request = {}) {
    request.set_job(job);
    return call<Answer>(alice, std::move(request));
  }
  wire::JobStatus status(std::uint64_t job) { return about<wire::JobStatus, wire::GetJob>(job); }

  RangeSet grant(std::uint64_t job, std::uint64_t count) {
    wire::MakeGrants request;
    request.set_lease(lease);
    wire::MakeGrants::Offer& offer = *request.add_offers();
    offer.set_dispatcher(dispatcher.peer.name);
    offer.set_epoch(epoch);
    offer.set_job(job);
    offer.set_count(count);
    return from_wire(call<wire::GrantsMade>(monitor, request).grants(0).tasks());
  }

  wire::Inputs inputs(std::uint64_t job, const RangeSet& tasks) {
    wire::ReadInputs request;
    *request.mutable_tasks() = job_tasks(JobId{job}, tasks);
    return call<wire::Inputs>(alice, request);
  }

  void commit(std::uint64_t job, wire::JobResults batch) {
    wire::Commit request;
    request.set_epoch(epoch);
    batch.set_job(job);
    *request.add_jobs() = std::move(batch);
    call<wire::Committed>(dispatcher, request);
  }

  wire::Syn access_to(std::uint64_t job) {
    wire::DescribeJob request;
    request.set_job(job);
    wire::Syn syn;
    syn.set_job(job);
    syn.set_ticket(
        make_ticket(call<wire::JobDescription>(dispatcher, request).ticket(), worker.name));
    return syn;
  }

  Outputs outputs(const Link& reader, std::uint64_t job, std::uint64_t cursor = 0) {
    wire::ReadResults request;
    request.set_job(job);
    request.set_cursor(cursor);
    const auto page = call<wire::ResultPage>(reader, request);
    Outputs found;
    for (const wire::Result& result : page.results()) found.push_back(result.output());
    return found;
  }

  const Peer worker{wire::WORKER, "pc1"};
  const Link alice = connect(wire::USER, "alice");
  const Link bob = connect(wire::USER, "bob");
  const Link dispatcher = connect(wire::DISPATCHER, "dispatcher");
  Link monitor;
  std::uint64_t lease = lead();
  std::uint64_t epoch = enrol(lease).epoch();
};

}  // namespace p2hp::datapool
