#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct sd_bus;
struct sd_bus_message;

namespace p2hp::worker {

/// A connection to a D-Bus, through sd-bus. It starts no service. Calls throw
/// `ErrorCode::not_found` if the bus or the service is not there, and `ErrorCode::unavailable` if
/// one does not answer in time.
class Bus {
 public:
  struct Object {
    const char* service;
    const char* path;
    const char* interface;
  };

  /// Numbers are in decimal, and truth is "1" or "0".
  using Properties = std::map<std::string, std::string, std::less<>>;

  /// `name` is for messages.
  Bus(const std::string& address, std::string name);

  static std::string address_of_socket(const std::string& path);

  /// For a method without arguments that returns one unsigned number.
  std::uint64_t call_for_number(const Object& object, const char* method);

  /// For one that returns an array of structures: the object path in each.
  std::vector<std::string> call_for_paths(const Object& object, const char* method);

  /// Those that are texts or numbers; of a structure, its first member.
  Properties properties_of(const Object& object);

  void listen_to(const char* service);

  /// Whether anything has come unasked since the last call. It does not wait.
  bool has_news();

 private:
  struct Release {
    void operator()(sd_bus* bus) const;
    void operator()(sd_bus_message* message) const;
  };
  using Message = std::unique_ptr<sd_bus_message, Release>;

  Message call(const Object& object, const char* method, const char* argument = nullptr);
  std::string read_value(sd_bus_message* message, std::string_view wanted);

  std::string name_;
  std::unique_ptr<sd_bus, Release> bus_;
};

}  // namespace p2hp::worker
