#include "fdtp/control/xml_names.hpp"

#include "fdtp/values/text.hpp"

namespace p2hp::control {
namespace {

std::string capitalised(std::string_view name) {
  std::string words;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, name.find('_'));
    const bool initials = word == "id" || word == "pid" || word == "pgid" || word == "cpu";
    words += in_upper_case(word.substr(0, initials ? word.size() : 1));
    if (!initials && !word.empty()) words += word.substr(1);
    name.remove_prefix(std::min(word.size() + 1, name.size()));
  }
  return words;
}

std::string singular(std::string name) {
  if (name.ends_with("ies")) return name.substr(0, name.size() - 3) + "y";
  if (name.ends_with("sses")) return name.substr(0, name.size() - 2);
  if (name.ends_with('s') && !name.ends_with("ss")) name.pop_back();
  return name;
}

std::string preferred_name(const Field& field) {
  if (field.name() == "match" && holds_messages(field)) return field.message_type()->name();
  return capitalised(field.is_repeated() ? singular(field.name()) : field.name());
}

}  // namespace

std::string element_name(const Field& field) {
  std::string name = preferred_name(field);
  const Type& type = *field.containing_type();
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i) != &field && preferred_name(*type.field(i)) == name)
      return capitalised(field.name());
  }
  return name;
}

}  // namespace p2hp::control
