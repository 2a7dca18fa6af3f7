#include "sdk/main/output_files.hpp"

#include "datapool/client/delivery.hpp"
#include "fdtp/values/text.hpp"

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
    if (source_->files[place].path() != name) continue;
    const TemporaryFolder folder(source_->session->scratch());
    const Blob blob = from_wire(source_->files[place].blob());
    source_->session->get_files({{blob, folder / "partial", folder / "file"}}, source_->job);
    return read_file(folder / "file");
  }
  throw Error(ErrorCode::not_found, "the result has no file named " + in_quotes(name));
}

void OutputFiles::save(const fs::path& folder) const {
  if (!source_) return;
  datapool::deliver_files(*source_->session, source_->job, source_->files, folder,
                          datapool::Overwrite::no);
}

}  // namespace p2hp
