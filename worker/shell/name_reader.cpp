#include "worker/shell/name_reader.hpp"

#include "fdtp/messages/backoff.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/rest.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::worker {

NameReader::NameReader(const Site& site, const wire::JobDescription& job, const Orders& orders)
    : site_(site),
      access_{job.job(), job.ticket()},
      orders_(orders),
      datapool_(site.dial(stop_.get_token())) {}

void NameReader::begin(std::string name, fs::path link) {
  const auto promise = std::make_shared<std::promise<std::optional<wire::Failure>>>();
  outcome_ = promise->get_future();
  thread_.add([this, promise, name = std::move(name), link = std::move(link)](std::size_t) {
    promise->set_value(failure_in([&] { read(name, link); }));
    orders_.ring();
  });
}

void NameReader::end() {
  if (const std::optional<wire::Failure> failure = outcome_.get()) throw from_wire(*failure);
}

void NameReader::read(const std::string& name, const fs::path& link) {
  for (Backoff backoff(random_seed());;) {
    try {
      const WantedFile wanted{datapool_->look_up(access_, name), link};
      if (wanted.blob.size > limits::subtask_value) {
        throw Error(ErrorCode::invalid, in_quotes(name) + " is longer than the limit of 1 GiB");
      }
      return site_.cache.provide({&wanted, 1}, *datapool_, access_);
    } catch (const Error& error) {
      if (!error.retryable() || stop_.stop_requested()) throw;
    }
    rest_for(backoff.next(), stop_.get_token());
  }
}

}  // namespace p2hp::worker
