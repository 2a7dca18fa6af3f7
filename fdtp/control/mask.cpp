#include "fdtp/control/mask.hpp"

#include <p2hp/error.hpp>

#include <algorithm>

#include "fdtp/control/text.hpp"
#include "fdtp/control/xml_names.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::control {
namespace {

constexpr std::size_t longest_path = 8;
constexpr std::size_t most_names = 256;

/// Takes what comes before the first of the separators off the text.
std::string_view take_word(std::string_view& text, const char* separators) {
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

std::vector<std::string_view> names_in(const Message& request) {
  std::vector<std::string_view> names;
  const Field* fields = request.GetDescriptor()->FindFieldByName("fields");
  for (int i = 0; fields != nullptr && i < count_of(request, *fields); ++i) {
    for (std::string_view text = string_at(request, *fields, i); !text.empty();) {
      if (const auto name = take_word(text, ", \t\r\n"); !name.empty()) names.push_back(name);
      if (names.size() <= most_names) continue;
      throw Error(ErrorCode::invalid,
                  "`fields` has more than " + std::to_string(most_names) + " names");
    }
  }
  return names;
}

/// A field goes by its own name and by its XML element's, in any case of letters.
const Field& field_called(const Type& type, std::string_view name) {
  if (const Field* field = type.FindFieldByName(std::string(name))) return *field;
  const std::string wanted = in_lower_case(name);
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    if (wanted == field.name() || wanted == in_lower_case(field.camelcase_name()) ||
        wanted == in_lower_case(element_name(field))) {
      return field;
    }
  }
  return field_named(type, name);
}

void mend(Message& message, const Field& field, int index) {
  if (is_text(string_at(message, field, index))) return;
  std::string text = as_text(string_at(message, field, index));
  if (!field.is_repeated()) return message.GetReflection()->SetString(&message, &field, text);
  message.GetReflection()->SetRepeatedString(&message, &field, index, std::move(text));
}

}  // namespace

const Field* list_in(const Type& reply) {
  const Field* first = reply.FindFieldByNumber(1);
  return first != nullptr && first->is_repeated() && holds_messages(*first) ? first : nullptr;
}

std::vector<const Field*> path_in(const Type& type, std::string_view path) {
  std::string_view rest = path;
  std::vector<const Field*> fields = {&field_called(type, take_word(rest, "."))};
  while (!rest.empty()) {
    if (!holds_messages(*fields.back()) || fields.size() == longest_path)
      throw Error(ErrorCode::invalid, type.name() + " has no field " + in_quotes(path));
    fields.push_back(&field_called(*fields.back()->message_type(), take_word(rest, ".")));
  }
  return fields;
}

Mask::Mask(const Message& request, const Type& reply) {
  const Field* list = list_in(reply);
  for (const std::string_view name : names_in(request)) {
    std::vector<const Field*> path = path_in(list != nullptr ? *list->message_type() : reply, name);
    if (list != nullptr) path.insert(path.begin(), list);
    add(path, 0);
  }
  for (int i = 0; list != nullptr && !is_whole() && i < reply.field_count(); ++i) {
    if (reply.field(i) != list) add({reply.field(i)}, 0);
  }
}

void Mask::add(const std::vector<const Field*>& path, std::size_t depth) {
  if (depth == path.size()) return parts_.clear();
  const auto known = std::ranges::find(parts_, path[depth], &Mask::field_);
  if (known != parts_.end()) return known->is_whole() ? void() : known->add(path, depth + 1);
  parts_.emplace_back().field_ = path[depth];
  parts_.back().add(path, depth + 1);
}

const Mask* Mask::of(const Field& field) const {
  if (is_whole()) return this;
  const auto part = std::ranges::find(parts_, &field, &Mask::field_);
  return part == parts_.end() ? nullptr : &*part;
}

void Mask::apply(Message& message) const {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const Field*> fields;
  fields.reserve(message.GetDescriptor()->field_count());
  reflection.ListFields(message, &fields);
  for (const Field* field : fields) {
    const Mask* part = of(*field);
    if (part == nullptr) {
      reflection.ClearField(&message, field);
    } else if (field->type() == Field::TYPE_STRING) {
      for (int i = count_of(message, *field); i-- > 0;) mend(message, *field, i);
    } else if (holds_messages(*field)) {
      for (int i = count_of(message, *field); i-- > 0;) {
        part->apply(field->is_repeated() ? *reflection.MutableRepeatedMessage(&message, field, i)
                                         : *reflection.MutableMessage(&message, field));
      }
    }
  }
}

}  // namespace p2hp::control
