#include "sdk/main/output_files.hpp"

#include "datapool/client/delivery.hpp"
#include "fdtp/values/text.hpp"
#include "sdk/main/fetch.hpp"

namespace p2hp {

std::vector<OutputFiles::Entry> OutputFiles::list() const {
  std::vector<Entry> entries;
  if (!source_) return entries;
  for (const wire::File& file : source_->files)
    entries.push_back({file.path(), file.blob().size()});
  return entries;
}

std::string OutputFiles::read(const std::string& name) const {
  for (int place = 0; source_ && place < source_->files.size(); ++place) {
    const wire::File& file = source_->files[place];
    if (file.path() == name) return sdk::fetch(*source_->session, source_->job, file.blob());
  }
  throw Error(ErrorCode::not_found, "the result has no file named " + in_quotes(name));
}

void OutputFiles::save(const fs::path& folder) const {
  if (!source_) return;
  datapool::deliver_files(*source_->session, source_->job, source_->files, folder,
                          datapool::Overwrite::no);
}

}  // namespace p2hp
