#include "dispatcher/dated_warrants.hpp"

#include "fdtp/identity/warrants.hpp"
#include "fdtp/values/frames.hpp"

namespace p2hp::dispatcher {
namespace {

constexpr std::size_t date_size = 8;

}  // namespace

wire::Warrant make_dated_warrant(const std::string& secret, const std::string& worker,
                                 const Errand& errand) {
  std::string date;
  append_big_endian<date_size>(date, static_cast<std::uint64_t>(errand.given));
  wire::Warrant warrant = make_warrant(date + secret, worker, errand.tasks);
  warrant.set_seal(date + warrant.seal());
  return warrant;
}

std::optional<Errand> read_dated_warrant(const std::string& secret, const std::string& worker,
                                         const wire::Warrant& warrant) {
  if (warrant.seal().size() < date_size) return std::nullopt;
  const std::string date = warrant.seal().substr(0, date_size);
  google::protobuf::RepeatedPtrField<wire::Warrant> undated;
  (*undated.Add() = warrant).mutable_seal()->erase(0, date_size);
  RangeSet tasks = warranted_tasks(undated, date + secret, worker);
  if (tasks.empty()) return std::nullopt;
  return Errand{std::move(tasks), static_cast<std::int64_t>(read_big_endian<date_size>(date))};
}

}  // namespace p2hp::dispatcher
