#include "datapool/client/shipment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool {
namespace {

Error unreadable(const fs::path& path, const std::string& why) {
  return {ErrorCode::invalid, fmt::format("cannot read {}: {}", printable(path.string()), why)};
}

}  // namespace

void Shipment::add(const fs::path& source, const std::string& as) {
  std::error_code error;
  const fs::file_status status = fs::status(source, error);
  if (error) throw unreadable(source, error.message());
  if (fs::is_directory(status)) return add_folder(source, as);
  if (!fs::is_regular_file(status)) throw unreadable(source, "it is neither a file nor a folder");
  const bool executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  add_file({Blob::of_file(source), source}, as, executable);
}

void Shipment::add_bytes(std::string_view bytes, const std::string& as) {
  add_file({Blob::of(bytes), bytes}, as, false);
}

void Shipment::add_folder(const fs::path& source, const std::string& as) {
  const fs::path real = fs::canonical(source);
  if (std::ranges::find(folders_above_, real) != folders_above_.end()) {
    throw unreadable(source, "it is a link to a folder that holds it");
  }
  const auto earlier = paths_.find(as);
  const bool listed =
      earlier != paths_.end() && files_[earlier->second].kind() == wire::File::FOLDER;
  if (!as.empty() && !listed) add_entry(as)->set_kind(wire::File::FOLDER);

  std::error_code error;
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(source, error))
    names.push_back(entry.path().filename());
  if (error) throw unreadable(source, error.message());
  std::ranges::sort(names);
  folders_above_.push_back(real);
  for (const std::string& name : names) add(source / name, fs::path(as) / name);
  folders_above_.pop_back();
}

void Shipment::add_file(transfer::Outgoing content, const std::string& as, bool executable) {
  if (const auto earlier = paths_.find(as); earlier != paths_.end()) {
    if (files_[earlier->second].blob().digest() == content.blob.digest.bytes()) return;
    throw Error(ErrorCode::invalid, "two different inputs would both be named " + in_quotes(as));
  }
  wire::File& file = *add_entry(as);
  file.set_kind(executable ? wire::File::EXECUTABLE : wire::File::REGULAR);
  *file.mutable_blob() = to_wire(content.blob);
  if (digests_.insert(content.blob.digest).second) outgoing_.push_back(std::move(content));
}

wire::File* Shipment::add_entry(const std::string& as) {
  if (paths_.size() > limits::files_per_listing) check_files(files_);  // which throws
  paths_.emplace(as, files_.size());
  wire::File* const file = files_.Add();
  file->set_path(as);
  return file;
}

}  // namespace p2hp::datapool
