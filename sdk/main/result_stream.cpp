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
    case wire::Result::DISPUTED:
      return Result::Cause::disputed;
    default:
      return Result::Cause::fault;
  }
}

/// A result that is ready is in memory twice, so not a whole batch is made ready at once.
constexpr std::size_t most_ready = 2048;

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
                           Workpile& workpile, const JobOptions& options, std::uint64_t position)
    : session_(std::move(session)),
      job_{job.id()},
      workpile_(workpile),
      order_(options.order),
      policy_(options.withdrawn),
      cursor_(results_recorded(job)),
      superseded_(job.superseded()),
      redone_(job.redone()),
      withdrawals_(*session_, job_, order_ == Order::by_index && position > 0 ? cursor_ : position),
      position_(position) {
  const bool in_order = order_ == Order::by_index;
  if (const std::uint64_t most = in_order ? job.tasks() : cursor_; position > most) {
    throw Error(ErrorCode::invalid, fmt::format("job {} has only {} {}, not {}", job.id(), most,
                                                in_order ? "subtasks" : "results", position));
  }
  read_again();
}

void ResultStream::start_over() {
  read_again();
  if (order_ == Order::by_index) position_ = 0;
}

void ResultStream::read_again() {
  if (order_ == Order::by_index) {
    // Any recorded result may be the next in order, so all are read again.
    earlier_rounds_.push_back({cursor_, position_});
    waiting_.emplace([this] { return session_->scratch(); });
  }
  cursor_ = waiting_ ? 0 : position_.load();
  reader_.emplace(*session_, job_, cursor_).deliver_anew();
  unfetched_ = {};
  ready_.clear();
  has_read_all_ = false;
  is_done_ = false;
}

std::optional<Result> ResultStream::next(Instant limit) {
  while (ready_.empty()) {
    refuse_if_misled();
    // The last batch goes before the next is read, or both would be in memory.
    if (unfetched_.empty())
      unfetched_ = batch_ = waiting_ ? waiting_->take() : std::vector<wire::Result>();
    if (!unfetched_.empty()) {
      make_ready();
    } else if (has_read_all_) {
      if (finish()) return std::nullopt;
    } else if (!read_page(limit)) {
      return std::nullopt;
    }
  }
  Ready first = std::move(ready_.front());
  ready_.pop_front();
  position_ = first.position;
  return std::move(first.result);
}

/// Says whether nothing is left to deliver.
bool ResultStream::finish() {
  if (reader_->resume_if_redone()) {
    has_read_all_ = false;
  } else if (!owed_.empty()) {
    ready_.push_back(
        {{.index = owed_.take_lowest(1).lowest(),
          .error = "its result was withdrawn: " + datapool::liars_text(reader_->status()),
          .cause = Result::Cause::withdrawn,
          .replaces = true},
         position_});
  }
  is_done_ = has_read_all_ && ready_.empty();
  if (is_done_) workpile_.note(reader_->status(), true);
  return is_done_;
}

void ResultStream::refuse_if_misled() const {
  if (owed_.empty() || policy_ == Withdrawn::replace) return;
  throw Error(
      ErrorCode::corrupt,
      fmt::format("{0}, so the delivered result of subtask {1}{2} of job {3} may be wrong; read "
                  "all again after `attach({3})`, or take corrections with `Withdrawn::replace`",
                  datapool::liars_text(reader_->status()), owed_.lowest(),
                  owed_.size() > 1 ? fmt::format(" (and of {} more)", owed_.size() - 1) : "",
                  number(job_)));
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
    owed_.add(withdrawals_.turn_page(job, cursor_, page));
    cursor_ += page.size();
    unfetched_ = batch_ = std::move(page);
  } else if (job.superseded() != superseded_) {
    const bool was_retried = job.superseded() - job.redone() != superseded_ - redone_;
    superseded_ = job.superseded();
    redone_ = job.redone();
    read_again();
    if (was_retried) position_ = 0;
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
    if (withdrawals_.note(reader_->status(), cursor_++, result) && delivered)
      owed_.add(result.index());
    if (result.superseded()) continue;
    waiting_->add(delivered && !owed_.contains(result.index()) ? stand_in_for(result.index())
                                                               : std::move(result));
  }
}

void ResultStream::make_ready() {
  const std::span some = unfetched_.first(std::min(unfetched_.size(), most_ready));
  // If a transfer throws, what was made ready before it stays delivered once.
  reader_->deliver_some(some, [this](wire::Result& result, const fs::path& large_output) {
    const std::uint64_t position =
        waiting_ ? result.index() + 1 : cursor_ - (unfetched_.size() - 1);
    if (!result.superseded() && result.tries() != stand_in_tries) {
      ready_.push_back({convert(result, large_output), position});
      if (owed_.contains(result.index())) {
        ready_.back().result.replaces = true;
        ready_.back().position = std::max(position, position_.load());
        owed_.remove(result.index());
      }
    }
    unfetched_ = unfetched_.subspan(1);
  });
}

Result ResultStream::convert(wire::Result& recorded, const fs::path& large_output) const {
  Result result{.index = recorded.index(),
                .error = recorded.failure(),
                .cause = cause_of(recorded),
                .from_trusted = recorded.from_trusted()};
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
