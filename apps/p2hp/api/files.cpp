#include "apps/p2hp/api/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "apps/p2hp/api/pool.hpp"
#include "datapool/client/named_data.hpp"
#include "fdtp/control/jobs.pb.h"
#include "fdtp/posix/offsets.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli::api {
namespace {

constexpr std::size_t piece_bytes = 512 * limits::kibibyte;
/// Other uploads take room too, so it is looked at again after so much.
constexpr std::uint64_t bytes_per_look = 64 * limits::mebibyte;

/// The body goes to a file, and from there to the Datapool as any user's file does.
class Upload : public std::enable_shared_from_this<Upload> {
 public:
  Upload(Visit& visit, std::string name)
      : visit_(visit.shared_from_this()),
        name_(std::move(name)),
        folder_(visit.session().scratch()),
        file_(open_file(folder_ / "body", O_WRONLY | O_CREAT, is_executable() ? 0700 : 0600)) {}

  void read_on() {
    visit_->check_token();
    if (size_ >= next_look_) check_room();
    visit_->exchange().read_piece([self = shared_from_this()](std::string piece) {
      Backend& backend = self->visit_->backend();
      Crew& crew = piece.empty() ? backend.slow : backend.quick;
      self->visit_->run_on(crew, [self, piece = std::move(piece)](Visit&) { self->add(piece); });
    });
  }

 private:
  bool is_executable() const {
    const auto& query = visit_->request().query;
    const auto flag = query.find("executable");
    return flag != query.end() && flag->second != "false" && flag->second != "0";
  }

  /// For a moment the server has the file twice.
  void check_room() {
    next_look_ = size_ + bytes_per_look;
    const std::uint64_t whole = visit_->request().length.value_or(next_look_);
    const std::uint64_t most = (free_disk_bytes(visit_->session()) + size_) / 2;
    if (whole > most)
      throw http::Refusal(413, "the Datapool has room for a file of " + size_text(most));
  }

  void add(const std::string& piece) {
    if (piece.empty()) return finish();
    write_all(file_.get(), piece);
    size_ += piece.size();
    read_on();
  }

  void finish() {
    visit_->check_token();
    const datapool::Shipment content = datapool::named_data::pack(folder_ / "body");
    datapool::named_data::put(visit_->session(), content, name_);
    control::StoredFile stored;
    stored.set_path(name_);
    stored.set_size(size_);
    stored.set_sha256(to_hex(content.files()[0].blob().digest()));
    stored.set_executable(is_executable());
    visit_->respond({.content_type = "application/json", .body = control::to_json(stored)});
  }

  std::shared_ptr<Visit> visit_;
  std::string name_;
  TemporaryFolder folder_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t next_look_ = 0;
};

/// Reads a piece only when the last has been sent.
class Download : public std::enable_shared_from_this<Download> {
 public:
  Download(Visit& visit, Descriptor file, std::uint64_t offset, std::uint64_t size)
      : visit_(visit.shared_from_this()), file_(std::move(file)), offset_(offset), rest_(size) {}

  void begin() {
    visit_->respond({.content_type = "application/octet-stream", .rest = rest_}, then_send());
  }

 private:
  std::function<void()> then_send() {
    if (rest_ == 0) return {};
    return [self = shared_from_this()] {
      self->visit_->run_on(self->visit_->backend().quick, [self](Visit&) { self->send(); });
    };
  }

  void send() {
    visit_->check_token();
    std::string piece(std::min<std::uint64_t>(rest_, piece_bytes), '\0');
    if (read_at(file_.get(), offset_, piece) != piece.size())
      throw Error(ErrorCode::corrupt, "the Datapool cannot read its file");
    offset_ += piece.size();
    rest_ -= piece.size();
    visit_->exchange().send(std::move(piece), then_send());
  }

  std::shared_ptr<Visit> visit_;
  Descriptor file_;
  std::uint64_t offset_;
  std::uint64_t rest_;
};

void download(Visit& visit, JobId job, const wire::File& file) {
  Descriptor content = visit.backend().server.open(visit.member(), job, stored_blob(file));
  std::make_shared<Download>(visit, std::move(content), file.offset(), file.blob().size())->begin();
}

std::string bytes_in(std::string_view hex) {
  std::string bytes;
  for (unsigned char byte = 0;
       hex.size() >= 2 &&
       std::from_chars(hex.data(), hex.data() + 2, byte, 16).ptr == hex.data() + 2;
       hex.remove_prefix(2)) {
    bytes += char(byte);
  }
  return hex.empty() ? bytes : "";
}

}  // namespace

void put_data(Visit& visit, const std::string& name) {
  visit.require_right_to_change("store data");
  check_data_name(name);
  std::make_shared<Upload>(visit, name)->read_on();
}

void get_data(Visit& visit, const std::string& name) {
  wire::GetName question;
  question.set_name(name);
  const auto listing = visit.session().call<wire::Listing>(wire::DATAPOOL, question);
  const auto& query = visit.request().query;
  const std::string path = query.contains("path") ? query.at("path") : "";
  const auto file = std::ranges::find(listing.files(), path, &wire::File::path);
  if (file != listing.files().end() && has_content(*file)) return download(visit, {}, *file);
  if (!path.empty())
    throw Error(ErrorCode::not_found, in_quotes(name) + " has no file " + in_quotes(path));
  throw Error(ErrorCode::invalid, in_quotes(name) + " is a folder; name a file of it with ?path=");
}

void remove_data(Visit& visit, const std::string& name) {
  visit.require_right_to_change("remove data");
  datapool::named_data::remove(visit.session(), name);
  visit.respond({.content_type = "application/json", .body = "{}\n"});
}

void get_job_file(Visit& visit, const std::string& rest) {
  constexpr std::string_view middle = "/files/";
  const std::size_t end_of_job = std::min(rest.find(middle), rest.size());
  const std::string name = rest.substr(std::min(end_of_job + middle.size(), rest.size()));
  const auto job = parse_number<std::uint64_t>(rest.substr(0, end_of_job));
  const auto size = parse_number<std::uint64_t>(name.substr(name.find('-') + 1));
  wire::File file;
  file.mutable_blob()->set_digest(bytes_in(name.substr(0, name.find('-'))));
  if (job.value_or(0) == 0 || !size || file.blob().digest().size() != Digest::size)
    throw Error(ErrorCode::not_found, "this is not the `url` of a file in a reply to GetResults");
  file.mutable_blob()->set_size(*size);
  download(visit, JobId{*job}, file);
}

}  // namespace p2hp::cli::api
