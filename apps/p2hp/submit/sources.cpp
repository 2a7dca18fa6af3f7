#include "apps/p2hp/submit/sources.hpp"

#include <fcntl.h>
#include <google/protobuf/stubs/strutil.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "datapool/client/paths.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/pattern.hpp"
#include "fdtp/values/text.hpp"
#include "monitor/job_file/fasta.hpp"
#include "monitor/job_file/spelling.hpp"

namespace p2hp::cli {
namespace {

using monitor::invalid;
using monitor::TextReader;

/// A file's path as an argument, which no program takes for an option.
std::string as_argument(const std::string& path) {
  return path.starts_with('-') ? "./" + path : path;
}

/// Text that is read twice: to be checked, and to be sent. A pipe's is kept in a temporary file.
class Text {
 public:
  Text(const fs::path& base, const std::string& given)
      : name_(given == "-" ? "standard input" : printable(given)),
        file_(given == "-" ? Descriptor(checked(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                                                "cannot read standard input"))
                           : open_file(datapool::locate(base, given), O_RDONLY)) {
    struct stat status{};
    checked(::fstat(file_.get(), &status), "cannot read " + name_);
    if (S_ISDIR(status.st_mode)) throw invalid("{} is a folder", name_);
    is_named_file_ = S_ISREG(status.st_mode) && given != "-";
    if (S_ISREG(status.st_mode)) {
      start_ = ::lseek(file_.get(), 0, SEEK_CUR);
    } else {
      keep_copy();
    }
  }

  const std::string& name() const { return name_; }
  bool is_named_file() const { return is_named_file_; }

  TextReader from_start() const {
    checked(::lseek(file_.get(), start_, SEEK_SET), "cannot read " + name_);
    return {[this](std::span<char> buffer) { return read_some(file_.get(), buffer); }, name_};
  }

  Error changed() const { return invalid("{} changed while it was read; try again", name_); }

 private:
  void keep_copy() {
    // The folder goes at once, and the file lives on without a name.
    Descriptor copy = open_file(TemporaryFolder() / "copy", O_RDWR | O_CREAT);
    std::vector<char> buffer(64 * limits::kibibyte);
    while (const std::size_t size = read_some(file_.get(), buffer)) {
      write_all(copy.get(), {buffer.data(), size});
    }
    file_ = std::move(copy);
  }

  std::string name_;
  Descriptor file_;
  off_t start_ = 0;
  bool is_named_file_ = false;
};

class Numbers : public Source {
 public:
  explicit Numbers(Array array) : array_(std::move(array)) {
    for (const wire::Progression& part : array_) size_ += part.count();
  }

  std::uint64_t size() const override { return size_; }

  void read(const RangeSet& wanted, Sink& sink) override {
    wanted.for_each(
        [&](TaskIndex place) { sink.add({std::to_string(array_value(array_, place))}); });
  }

 private:
  Array array_;
  std::uint64_t size_ = 0;
};

class Repeats : public Source {
 public:
  Repeats(std::string input, std::uint64_t size) : input_(std::move(input)), size_(size) {}

  std::uint64_t size() const override { return size_; }

  void read(const RangeSet& wanted, Sink& sink) override {
    wanted.for_each([&](TaskIndex) { sink.add({input_}); });
  }

 private:
  std::string input_;
  std::uint64_t size_;
};

class MatchingFiles : public Source {
 public:
  MatchingFiles(fs::path base, const std::vector<std::string>& patterns) : base_(std::move(base)) {
    for (const std::string& pattern : patterns) add_matches(pattern);
    std::ranges::sort(paths_, {}, &Path::plain);
    const auto repeats = std::ranges::unique(paths_, {}, &Path::plain);
    paths_.erase(repeats.begin(), repeats.end());
  }

  std::uint64_t size() const override { return paths_.size(); }

  void read(const RangeSet& wanted, Sink& sink) override {
    wanted.for_each([&](TaskIndex place) {
      const std::string name = datapool::place_in_task(base_, paths_[place].given);
      Item item{as_argument(name)};
      item.files.add(datapool::locate(base_, paths_[place].given), name);
      sink.add(std::move(item));
    });
  }

 private:
  struct Path {
    std::string plain;
    std::string given;  // "link/../a" is not "a"
  };

  void add_matches(const std::string& pattern) {
    const bool names_folder = fs::is_directory(datapool::locate(base_, pattern));
    const bool wants_folders = !names_folder && pattern.ends_with('/');
    const std::size_t before = paths_.size();
    bool saw_folder = false;
    for (const std::string& path :
         datapool::glob(base_, names_folder ? as_pattern(pattern) + "/**" : pattern)) {
      const fs::file_status status = fs::status(datapool::locate(base_, path));
      saw_folder = saw_folder || fs::is_directory(status);
      if (wants_folders ? fs::is_directory(status) : fs::is_regular_file(status)) {
        paths_.push_back({fs::path(path).lexically_normal(), path});
      }
    }
    if (paths_.size() > before) return;
    if (names_folder) throw invalid("the folder {} holds no file", in_quotes(pattern));
    throw invalid("no file matches {}{}", in_quotes(pattern),
                  saw_folder ? "; for a task for each folder, end it with /" : "");
  }

  fs::path base_;
  std::vector<Path> paths_;
};

class Lines : public Source {
 public:
  enum class Kind { arguments, base64 };

  Lines(Text text, Kind kind) : text_(std::move(text)), kind_(kind) {
    for (TextReader reader = text_.from_start(); const auto input = next(reader); ++size_) {
      if (kind == Kind::arguments && doubts_.empty() &&
          (input->ends_with(' ') || input->ends_with('\t'))) {
        doubts_.push_back(reader.place() + ": the line ends in white space, which {} keeps");
      }
    }
    if (size_ == 0 && kind == Kind::arguments) throw invalid("{} has no lines", text_.name());
  }

  std::uint64_t size() const override { return size_; }

  std::vector<std::string> doubts() const override { return doubts_; }

  void read(const RangeSet& wanted, Sink& sink) override {
    TextReader reader = text_.from_start();
    for (std::uint64_t place = 0; place < size_; ++place) {
      std::optional<std::string> input = next(reader);
      if (!input) throw text_.changed();
      if (wanted.contains(place)) sink.add({std::move(*input)});
    }
  }

 private:
  std::optional<std::string> next(TextReader& reader) const {
    if (kind_ == Kind::base64) return next_decoded(reader);
    std::optional<std::string> line;
    do line = reader.next_line(limits::argument_bytes);
    while (line && trimmed(*line).empty());
    return line;
  }

  static std::optional<std::string> next_decoded(TextReader& reader) {
    const auto line = reader.next_line((limits::subtask_value + 2) / 3 * 4);
    if (!line) return std::nullopt;
    std::string input;
    if (google::protobuf::Base64Unescape(*line, &input)) return input;
    throw invalid("{}: {} is not base64", reader.place(), in_quotes(*line));
  }

  Text text_;
  Kind kind_;
  std::vector<std::string> doubts_;
  std::uint64_t size_ = 0;
};

/// Each item is a file of whole records, with plain line ends and no blank lines.
class FastaPieces : public Source {
 public:
  FastaPieces(Text text, const fs::path& name, std::uint64_t records_each)
      : text_(std::move(text)),
        name_(text_.is_named_file() ? name.filename() : "records.fa"),
        records_each_(records_each),
        size_(split([](std::uint64_t, std::string_view) {})) {
    if (size_ == 0) throw invalid("{} has no FASTA records", text_.name());
  }

  std::uint64_t size() const override { return size_; }

  void read(const RangeSet& wanted, Sink& sink) override {
    std::optional<std::uint64_t> current;
    fs::path path;
    std::ofstream file;
    const auto finish_piece = [&] {
      if (!file.is_open()) return;
      file.close();
      if (!file) throw os_error("cannot write " + path.string());
      Item item{as_argument(name_of(*current))};
      item.files.add(path, name_of(*current));
      sink.add(std::move(item));
    };
    const std::uint64_t pieces = split([&](std::uint64_t piece, std::string_view text) {
      if (piece != current) {
        finish_piece();
        current = piece;
        if (wanted.contains(piece)) file.open(path = sink.new_file());
        if (!file) throw os_error("cannot create " + path.string());
      }
      if (file.is_open()) file << text;
    });
    finish_piece();
    if (pieces != size_) throw text_.changed();
  }

 private:
  /// The numbers have one width, so that the names of pieces and of their outputs sort in order.
  std::string name_of(std::uint64_t piece) const {
    return fmt::format("{}-{:0{}}{}", name_.stem().native(), piece + 1,
                       std::to_string(size_).size(), name_.extension().native());
  }

  /// Gives all text with the piece that it is in, and returns how many pieces there are.
  std::uint64_t split(const std::function<void(std::uint64_t, std::string_view)>& take) const {
    const std::uint64_t records = monitor::read_fasta(
        text_.from_start(),
        [&](std::uint64_t record, std::string_view text) { take(record / records_each_, text); });
    return records == 0 ? 0 : (records - 1) / records_each_ + 1;
  }

  Text text_;
  fs::path name_;
  std::uint64_t records_each_;
  std::uint64_t size_;
};

}  // namespace

std::unique_ptr<Source> open_source(const monitor::Step& step, const fs::path& base) {
  using Opened = std::unique_ptr<Source>;
  if (!step.array.empty()) return std::make_unique<Numbers>(step.array);
  if (step.subtask_count) return std::make_unique<Repeats>("", *step.subtask_count);
  if (!step.each.empty()) {
    return monitor::blaming(step.origins.at("each"), [&]() -> Opened {
      return std::make_unique<MatchingFiles>(base, step.each);
    });
  }
  if (!step.each_line.empty()) {
    return monitor::blaming(step.origins.at("each_line"), [&]() -> Opened {
      return std::make_unique<Lines>(Text(base, step.each_line), Lines::Kind::arguments);
    });
  }
  if (!step.subtask_inputs.empty()) {
    return monitor::blaming(step.origins.at("subtasks"), [&]() -> Opened {
      return std::make_unique<Lines>(Text(base, step.subtask_inputs), Lines::Kind::base64);
    });
  }
  if (!step.fasta.empty()) {
    return monitor::blaming(step.origins.at("split_fasta"), [&]() -> Opened {
      return std::make_unique<FastaPieces>(Text(base, step.fasta), step.fasta,
                                           step.records_per_task);
    });
  }
  // Where {} stands for nothing, it stays as it is.
  const bool has_braces = std::ranges::any_of(
      step.spec.command(), [](const std::string& word) { return word.find("{}") != word.npos; });
  return std::make_unique<Repeats>(has_braces ? "{}" : "", 1);
}

}  // namespace p2hp::cli
