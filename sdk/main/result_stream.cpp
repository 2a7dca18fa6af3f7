#include "sdk/main/result_stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fdtp/schema/job_spec.hpp"
#include "sdk/main/output_files.hpp"

namespace p2hp::sdk {
namespace {

Result::Cause cause_of(const wire::Result& result) {
  if (result.failure().empty()) return Result::Cause::none;
  switch (result.cause()) {
    case wire::Result::PERMANENT:
      return Result::Cause::permanent;
    case wire::Result::OUT_OF_MEMORY:
      return Result::Cause::out_of_memory;
    case wire::Result::OUT_OF_DISK:
      return Result::Cause::out_of_disk;
    case wire::Result::OUT_OF_TIME:
      return Result::Cause::out_of_time;
    case wire::Result::EXPIRED:
      return Result::Cause::expired;
    default:
      return Result::Cause::fault;
  }
}

/// No real result has so many.
constexpr std::uint32_t stand_in_tries = UINT32_MAX;

/// Takes a delivered result's turn, and is not delivered itself.
wire::Result stand_in_for(TaskIndex index) {
  wire::Result result;
  result.set_index(index);
  result.set_tries(stand_in_tries);
  return result;
}

}  // namespace

ResultStream::ResultStream(std::shared_ptr<datapool::Session> session, const wire::JobStatus& job,
                           Workpile& workpile, Order order, std::uint64_t position)
    : session_(std::move(session)),
      job_{job.id()},
      workpile_(workpile),
      order_(order),
      cursor_(results_recorded(job)),
      superseded_(job.superseded()),
      position_(position) {
  const bool in_order = order == Order::by_index;
  if (const std::uint64_t most = in_order ? job.tasks() : cursor_; position > most) {
    throw Error(ErrorCode::invalid, fmt::format("job {} has only {} {}, not {}", job.id(), most,
                                                in_order ? "subtasks" : "results", position));
  }
  start_over();
  position_ = position;
}

void ResultStream::start_over() {
  if (order_ == Order::by_index) {
    // Any recorded result may be the next in order, so all are read again.
    earlier_rounds_.push_back({cursor_, position_.exchange(0)});
    waiting_.emplace([this] { return session_->scratch(); });
  }
  cursor_ = position_;
  reader_.emplace(*session_, job_, cursor_);
  unfetched_ = {};
  ready_.clear();
  has_read_all_ = false;
  is_done_ = false;
}

std::optional<Result> ResultStream::next(Instant limit) {
  while (ready_.empty()) {
    if (unfetched_.empty() && waiting_) unfetched_ = batch_ = waiting_->take();
    if (!unfetched_.empty()) {
      make_ready();
    } else if (has_read_all_) {
      is_done_ = true;
      workpile_.note(reader_->status(), true);
      return std::nullopt;
    } else if (!read_page(limit)) {
      return std::nullopt;
    }
  }
  Ready first = std::move(ready_.front());
  ready_.pop_front();
  position_ = first.position;
  return std::move(first.result);
}

bool ResultStream::read_page(Instant limit) {
  while (!reader_->is_ready(std::clamp<Duration>(limit - Clock::now(), 0s, 250ms))) {
    workpile_.check();
    if (Clock::now() >= limit) return false;
  }
  std::vector<wire::Result> page = reader_->read();
  const wire::JobStatus& job = reader_->status();
  workpile_.note(job, false);
  has_read_all_ = page.empty();
  if (!waiting_) {
    cursor_ += page.size();
    unfetched_ = batch_ = std::move(page);
  } else if (std::exchange(superseded_, job.superseded()) != job.superseded()) {
    start_over();  // someone has retried the job
  } else {
    sort_in(std::move(page));
  }
  return true;
}

void ResultStream::sort_in(std::vector<wire::Result> page) {
  if (page.empty()) waiting_->skip_gaps();
  for (wire::Result& result : page) {
    const bool delivered = std::ranges::any_of(earlier_rounds_, [&](const Delivered& round) {
      return cursor_ < round.cursor && result.index() < round.index;
    });
    ++cursor_;
    if (result.superseded()) continue;
    waiting_->add(delivered ? stand_in_for(result.index()) : std::move(result));
  }
}

void ResultStream::make_ready() {
  // If a transfer throws, what was made ready before it stays delivered once.
  reader_->deliver_some(unfetched_, [this](wire::Result& result, const fs::path& large_output) {
    const std::uint64_t position =
        waiting_ ? result.index() + 1 : cursor_ - (unfetched_.size() - 1);
    if (!result.superseded() && result.tries() != stand_in_tries) {
      ready_.push_back({convert(result, large_output), position});
    }
    unfetched_ = unfetched_.subspan(1);
  });
}

Result ResultStream::convert(wire::Result& recorded, const fs::path& large_output) const {
  Result result{
      .index = recorded.index(), .error = recorded.failure(), .cause = cause_of(recorded)};
  result.output =
      large_output.empty() ? std::move(*recorded.mutable_output()) : read_file(large_output);
  if (!result.ok() && !recorded.error_tail().empty()) result.error += "\n" + recorded.error_tail();
  if (!recorded.files().empty()) {
    result.files = OutputFiles(std::make_shared<OutputFiles::Source>(
        OutputFiles::Source{session_, job_, std::move(*recorded.mutable_files())}));
  }
  return result;
}

}  // namespace p2hp::sdk
