#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/output/table.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "apps/p2hp/usage.hpp"
#include "datapool/client/control_calls.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

struct Flags {
  std::optional<std::string> file;
  bool list = false;
  bool schema = false;
  bool json = false;
};

/// Of a file that is too long, only enough to tell so.
std::string read_message(const std::string& file) {
  if (fs::is_directory(file)) throw Error(ErrorCode::invalid, in_quotes(file) + " is a folder");
  const Descriptor opened = file == "-" ? Descriptor() : open_file(file, O_RDONLY);
  return read_up_to(opened ? opened.get() : STDIN_FILENO, control::most_text_bytes);
}

int list_messages(bool json) {
  std::vector<Row> rows = {{"MESSAGE", "REPLY", "EFFECT", "FIELDS"}};
  std::vector<std::string> objects;
  for (const control::Call& call : control::catalogue()) {
    std::vector<std::string> fields;
    for (int i = 0; i < call.request->field_count(); ++i)
      fields.push_back(call.request->field(i)->name());
    rows.push_back({call.request->name(), call.reply->name(), call.reads_only ? "reads" : "changes",
                    fmt::to_string(fmt::join(fields, " "))});
    objects.push_back(fmt::format(R"(  {{"message": "{}", "reply": "{}", "reads_only": {}}})",
                                  call.request->name(), call.reply->name(), call.reads_only));
  }
  if (json) fmt::print("[\n{}\n]\n", fmt::join(objects, ",\n"));
  if (!json) print_table(std::move(rows));
  return 0;
}

int call(const Flags& flags) {
  if (int(flags.file.has_value()) + int(flags.list) + int(flags.schema) != 1) {
    throw Error(ErrorCode::invalid,
                "say `p2hp call FILE`, `p2hp call --list` or `p2hp call --schema`");
  }
  if (flags.list) return list_messages(flags.json);
  if (flags.schema) {
    fmt::print("{}", control::xml_schema());
    return 0;
  }
  const std::string text = read_message(*flags.file);
  const control::Encoding encoding = control::encoding_of(text);
  std::unique_ptr<control::Message> request;
  try {
    request = control::read_request(text, encoding);
  } catch (const Error& error) {
    const std::string source = *flags.file == "-" ? "standard input" : printable(*flags.file);
    throw Error(error.code(), source + ": " + error.what());
  }
  datapool::Session session = connect_briefly();
  const auto reply = datapool::control_calls::call(session, *request);
  fmt::print("{}",
             control::to_text(*request, *reply, flags.json ? control::Encoding::json : encoding,
                              control::Layout::indented));
  return 0;
}

}  // namespace

void add_call_commands(Command& p2hp) {
  static Flags flags;
  p2hp.add(
          "call", "Send one control message, in JSON or XML, and print the reply",
          R"(echo '{"GetJobs": {"match": {"state": "failed"}, "fields": "id,name"}}' | p2hp call -)",
          [] { return call(flags); })
      .option("FILE", flags.file, "The message, or - to read it from standard input")
      .flag("--list", flags.list, "List the messages")
      .flag("--schema", flags.schema, "Print the XML Schema of all messages and replies")
      .json_flag(flags.json);
}

}  // namespace p2hp::cli
