#pragma once

#include <functional>
#include <memory>

#include "datapool/client/shipment.hpp"
#include "monitor/job_file/job_file.hpp"

namespace p2hp::cli {

/// What `{}` stands for in one task.
struct Item {
  std::string input;
  datapool::Shipment files{};
};

/// The numbers, files, lines or groups of records that a step has tasks for. Opening one counts
/// and checks them all; none but the names of files is kept in memory.
class Source {
 public:
  /// Takes the items as they are read.
  class Sink {
   public:
    virtual ~Sink() = default;
    /// A path for a file of the next item. The sink removes it.
    virtual fs::path new_file() = 0;
    virtual void add(Item item) = 0;
  };

  virtual ~Source() = default;
  virtual std::uint64_t size() const = 0;

  /// What is allowed but looks like a mistake.
  virtual std::vector<std::string> doubts() const { return {}; }

  /// Gives those at the wanted places, in order.
  virtual void read(const RangeSet& wanted, Sink& sink) = 0;
};

/// A step that names none has one item.
std::unique_ptr<Source> open_source(const monitor::Step& step, const fs::path& base);

}  // namespace p2hp::cli
