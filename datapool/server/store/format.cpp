#include "datapool/server/store/format.hpp"

#include <fmt/format.h>

#include "fdtp/values/text.hpp"

namespace p2hp::datapool {

void check_format(const fs::path& folder) {
  const fs::path marker = folder / format_marker;
  if (!fs::exists(marker)) return;
  const std::string text = read_file(marker);
  const auto version = parse_number<unsigned>(text.substr(0, text.find_first_of("\r\n")));
  if (!version)
    throw Error(ErrorCode::corrupt, marker.string() + " does not hold a version number");
  if (*version != format_version) {
    throw Error(ErrorCode::failed,
                fmt::format("the store in {} has format version {}, and this P2HP reads version "
                            "{}; nothing was changed; run the newer P2HP that wrote it",
                            folder.string(), *version, format_version));
  }
}

void claim_format(const fs::path& folder) {
  check_format(folder);
  if (fs::exists(folder / format_marker)) return;
  make_private_folder(folder);
  write_file_durably(folder / format_marker, fmt::format("{}\n", format_version));
  sync_folder(folder.parent_path());
}

}  // namespace p2hp::datapool
